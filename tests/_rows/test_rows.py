"""One contract for every design and follow-up, held to plain loops over the single cases."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from calibridge._inference.drift import log_evidence
from calibridge._numerics.buckets import bucket_scores
from calibridge._numerics.margin import Margin
from calibridge._rows.censoring import Censoring
from calibridge._rows.follow_up import followed
from calibridge._rows.sampling import Sampling
from calibridge._rows.splits import FOLDS, draw_split

SIZE, HORIZON = 120, 6
DRAW = np.random.default_rng(0)
SCORES = DRAW.uniform(0.1, 0.9, SIZE)
EVENTS = (DRAW.random(SIZE) < SCORES).astype(np.int8)
PARTS = [
    {
        "": {},
        "cases": {"weight": DRAW.integers(1, 4, SIZE).astype(float)},
        "fractions": {"weight": DRAW.uniform(0.5, 4, SIZE)},
        "shares": {"weight": DRAW.dirichlet(np.full(SIZE, 3))},
    },
    {"": {}, "sampled": {"sampling_weight": DRAW.uniform(1, 9, SIZE)}},
    {"": {}, "clustered": {"clusters": DRAW.integers(25, size=SIZE)}},
    {"": {}, "censored": {"follow_up": DRAW.integers(1, 12, SIZE) * 1.0, "horizon": HORIZON}},
]
TIMES = PARTS[-1]["censored"]["follow_up"]
PARTS[-1]["grouped"] = PARTS[-1]["censored"] | {"groups": np.arange(SIZE) % 3}
SUBSET = np.flatnonzero(DRAW.random(SIZE) < 0.6)


@pytest.fixture(params=product(*PARTS), ids=lambda names: "-".join(filter(None, names)) or "plain")
def given(request):
    chosen = (part[name] for part, name in zip(PARTS, request.param, strict=True))
    return {role: column for columns in chosen for role, column in columns.items()}


@pytest.fixture
def rows(given):
    return Sampling(EVENTS, **given).rows(SCORES)


def drawn_weights(given):
    return given.get("weight", np.ones(SIZE)) * given.get("sampling_weight", 1)


def cases_of(given):
    weight = given.get("weight", np.ones(SIZE))
    return np.ones(SIZE, dtype=int) if (weight % 1).any() else weight.astype(int)


def shares_by_hand(given, which, drawn):
    """A lost row hands its weight on to those of its group still followed (Efron, 1967)."""
    weights, times = drawn.copy(), given.get("follow_up", np.full(SIZE, HORIZON))[which]
    is_censored = (times < HORIZON) & (EVENTS[which] == 0)
    groups = given.get("groups", np.zeros(SIZE))[which]
    for time, group in sorted({*zip(times[is_censored], groups[is_censored], strict=True)}):
        leaving, later = (of & (groups == group) for of in (times == time, times > time))
        leaving &= is_censored
        weights[later] *= 1 + weights[leaving].sum() / weights[later].sum()
        weights[leaving] = 0
    return weights / weights.sum()


def shares(rows):
    return (np.ones(len(rows)) if rows.weights is None else rows.weights) / rows.total


@pytest.mark.parametrize("which", [slice(None), SUBSET, EVENTS == 1], ids=["all", "some", "events"])
def test_any_subset_derives_its_own_weights(given, rows, which):
    expected = shares_by_hand(given, which, drawn_weights(given)[which])
    assert_allclose(shares(rows.take(which)), expected)
    assert_allclose(shares(rows.take(which).counted), expected[expected > 0])


@pytest.mark.slow
def test_a_means_error_is_the_infinitesimal_jackknifes(given, rows):
    values, drawn, cases = (rows.outcomes - SCORES) ** 2, drawn_weights(given), cases_of(given)

    def mean(weights):
        return shares_by_hand(given, slice(None), weights) @ values

    # How far the mean moves as one case of each row gains weight.
    steps = 1e-6 * np.diag(drawn / cases)
    moves = np.repeat([(mean(drawn + step) - mean(drawn - step)) / 2e-6 for step in steps], cases)
    if "clusters" in given:
        codes = np.unique(given["clusters"], return_inverse=True)[1]
        moves = np.bincount(codes.repeat(cases), moves)
    found, spread = rows.mean(values)
    assert found == pytest.approx(mean(drawn), rel=1e-12)
    assert spread.error == pytest.approx(np.sqrt(len(moves) * moves.var(ddof=1)), rel=1e-6)


def test_a_model_of_loss_has_the_jackknifes_errors_too():
    """Its weights are held to R's in test_losses.py, so here they are refitted."""
    drawn, events = PARTS[0]["fractions"]["weight"], EVENTS * (TIMES <= HORIZON) * 1.0
    losses = Censoring.of(HORIZON, TIMES, EVENTS > 0, SCORES[None])
    chosen, way = SCORES > 0.5, np.sin(np.arange(SIZE))

    def estimates(weights):
        follow_up = followed(losses, weights)
        completed = follow_up.completed(events * SCORES), follow_up.events_among(chosen, events)
        return np.array(completed), np.average(completed, axis=1, weights=weights)

    (completed, means), step = estimates(drawn), 1e-6 * way * drawn
    moves = (estimates(drawn + step)[1] - estimates(drawn - step)[1]) / 2
    assert_allclose((completed - means[:, None]) @ step / drawn.sum(), moves, rtol=1e-5)


def test_effective_units_are_kishs(given, rows):
    cases = cases_of(given)
    each = np.repeat(shares_by_hand(given, slice(None), drawn_weights(given)) / cases, cases)
    totals = np.bincount(given["clusters"].repeat(cases), each) if "clusters" in given else each
    assert rows.effective_units() == pytest.approx(1 / (totals @ totals))


def test_folds_hold_every_case_once_and_keep_clusters_whole(given, rows):
    pieces, folds, source = rows.in_folds(np.random.default_rng(0))
    assert set(folds) == set(range(FOLDS))
    assert_array_equal(pieces.scores, SCORES[source])
    assert_allclose(np.bincount(source, shares(pieces)), shares(rows))
    assert pieces.headcount() == pytest.approx(rows.headcount())
    assert pieces.mean(pieces.scores)[1] == pytest.approx(rows.mean(SCORES)[1])
    units = given.get("clusters", np.arange(SIZE))[source]
    are_whole = len({*zip(units, folds, strict=True)}) == len({*units})
    assert are_whole == ("clusters" in given or cases_of(given).max() == 1)


def test_splits_hold_every_row_once_and_keep_clusters_whole(given, rows):
    parts = draw_split(rows.design, rows.outcomes, (0.5, 0.3, 0.2), seed=0)
    assert_array_equal(np.sort(np.concatenate(parts)), np.arange(SIZE))
    assert_allclose([len(part) / SIZE for part in parts], [0.5, 0.3, 0.2], atol=0.06)
    assert all(rows.outcomes[part].any() for part in parts)
    units = given.get("clusters", np.arange(SIZE))
    assert sum(len({*units[part]}) for part in parts) == len({*units})


def test_merged_rows_keep_a_mean_and_its_error(rows, monkeypatch):
    monkeypatch.setattr("calibridge._rows.design.MANY_ROWS", 0)
    codes = 2 * (SCORES * 5).astype(int) + rows.outcomes
    values = rows.follow_up.completed(np.sin(codes))
    which, units = rows.merged(codes)
    assert len(values[which]) == (10 if rows.follow_up.weights is None else SIZE)
    assert units.mean(values[which])[0] == pytest.approx(rows.design.mean(values)[0])
    centred = values - rows.design.mean(values)[0]
    assert units.sum_of_squares(centred[which]) == pytest.approx(
        rows.design.sum_of_squares(centred)
    )


def test_the_order_by_content_forgets_the_order_of_the_table(given):
    def ordered(order):
        columns = {role: c if role == "horizon" else c[order] for role, c in given.items()}
        rows = Sampling(EVENTS[order], **columns).rows(SCORES[order].round(1))
        found = order[rows.order_by_content()]
        by_row = [c for role, c in given.items() if role != "horizon"]
        return [
            column[found] for column in (SCORES.round(1), rows.outcomes[order.argsort()], *by_row)
        ]

    assert_array_equal(ordered(np.arange(SIZE)), ordered(np.arange(SIZE)[::-1]))


def test_bootstrap_draws_centre_on_the_probabilities_with_the_covariance_that_they_state(
    given, rows
):
    buckets = bucket_scores(rows.view, 6)
    bootstrap = rows.variance.bootstrap(buckets)
    events = bootstrap.rates(buckets.scores, 4000, np.random.default_rng(0)) @ buckets.rows
    variance = bootstrap.covariance(np.ones((1, len(buckets))), buckets.scores)[0, 0]
    assert events.mean() == pytest.approx(buckets.scores @ buckets.rows, abs=0.06 * variance**0.5)
    assert events.var() == pytest.approx(variance, rel=0.08)
    is_counted = given.keys() == {"weight"} and cases_of(given).max() > 1
    assert rows.variance.is_binomial == (is_counted or not given)


def test_no_rate_is_more_precise_than_its_cases_allow(given, rows):
    is_high = SCORES >= 0.5
    events, totals = (
        np.bincount(is_high, shares(rows) * x) * rows.total for x in (rows.outcomes, 1)
    )
    hits, cases = rows.variance.binomial_counts(np.array([0.5]), events, totals)
    assert_allclose(hits / cases, events / totals)
    assert (cases <= np.bincount(is_high, cases_of(given)) + 1e-9).all()


def test_those_lost_are_stood_for_by_their_own_group(given, rows):
    groups, drawn = np.arange(SIZE) % 2, drawn_weights(given)
    found = shares(rows.weighted_within(groups))
    for members in (groups == 0, groups == 1):
        own = shares_by_hand(given, members, drawn[members])
        assert_allclose(found[members], own * drawn[members].sum() / drawn.sum())


@pytest.mark.parametrize("given", [*product(["cases"], *PARTS[1:3], [""])], indirect=True, ids=str)
def test_the_evidence_of_drift_is_that_of_the_single_cases(given):
    cases, periods = cases_of(given), np.arange(SIZE) % 3
    single = {role: column.repeat(cases) for role, column in given.items() if role != "weight"}
    whole = Sampling(EVENTS, **given).rows(SCORES / 2)
    repeated = Sampling(EVENTS.repeat(cases), **single).rows(SCORES.repeat(cases) / 2)
    assert_allclose(
        log_evidence(whole, periods, Margin(0, 0.5)),
        log_evidence(repeated, periods.repeat(cases), Margin(0, 0.5)),
    )

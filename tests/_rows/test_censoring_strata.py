"""Censoring that differs between groups."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import calibridge as cb
from benchmarks.follow_up import HOSPITALS, hospital_data, hospital_rates, hospital_truth
from calibridge._rows.censoring import Censoring
from calibridge._rows.follow_up import Borrowed, followed
from calibridge._rows.sampling import Sampling
from tests.helpers.design_answers import assert_agree, each_design, ours, theirs
from tests.helpers.rates import at_least, at_most

TIMING = {"outcome": "y", "score": "p", "follow_up": "t", "horizon": 5, "group": "g"}
COLUMNS = ["g", "p", "y", "t", "cases"]
#: The old hospital's risk is 0.2. The new one loses 80% at once, and the others' risk is 0.5.
TWO = pd.DataFrame(
    [
        *[("old", 0.2, 1, 2, 1400), ("old", 0.2, 0, 9, 5600)],
        *[("new", 0.2, 0, 1, 2400), ("new", 0.2, 1, 2, 300), ("new", 0.2, 0, 9, 300)],
    ],
    columns=COLUMNS,
)


def rows_of(table, censoring="auto"):
    groups = np.unique(table["hospital"], return_inverse=True)[1]
    sampling = Sampling(table["y"].astype(np.int8), follow_up=table["t"], horizon=1, groups=groups)
    return sampling.for_rivals([table["p"]], censoring).rows(table["p"])


@each_design
@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
@pytest.mark.parametrize(("censoring", "peer"), [("independent", "competing"), ("score", "score")])
def test_metrics_of_all_rows_equal_the_jackknife_of_rs_stratified_weights(design, censoring, peer):
    assert_agree(ours(design, 5, censoring, "region"), theirs(design, f"{peer}_by_group"))


@pytest.mark.parametrize("censoring", ["auto", "independent", "score"])
def test_each_hospital_stands_for_its_own_lost_patients(censoring):
    given, risk = TIMING | {"weight": "cases", "censoring": censoring}, 0.7 * 0.2 + 0.3 * 0.5
    found = cb.diagnose(TWO, metrics="observed_expected", thresholds=0.1, **given)
    assert found.follow_up.observed.item() == pytest.approx(risk)
    assert found.net_benefit.value[0] == pytest.approx(risk - (1 - risk) / 9)
    assert "within each group allow for the 2,400 rows lost" in " ".join(str(found).split())
    rule = cb.fit_rule(TWO, method="isotonic", **given)
    assert rule.predict([0.2], group=["elsewhere"], unseen_group="pooled") == pytest.approx(risk)


def test_each_horizon_has_its_own_curves():
    rows = pd.concat([TWO, pd.DataFrame([("new", 0.2, 1, 0.5, 1000)], columns=COLUMNS)])
    given = TIMING | {"score": ["p", "q"], "horizon": {"p": 5, "q": 1.5}, "weight": "cases"}
    found = cb.diagnose(rows.assign(q=0.1), metrics="brier", **given).follow_up
    assert_allclose(found.observed, [(1400 + 1000 + 1500) / 11_000, 1000 / 11_000])


def test_a_hospitals_mix_of_scores_is_not_taken_for_loss_that_follows_them():
    rows, given = TWO.assign(p=np.where(TWO.g == "new", 0.5, 0.2)), TIMING | {"weight": "cases"}
    for group, used in [("g", "independent"), (None, "score")]:
        found = cb.diagnose(rows, metrics="brier", **given | {"group": group})
        assert found.follow_up.censoring.item() == used


@pytest.mark.parametrize("censoring", ["auto", "independent", "score"])
@pytest.mark.parametrize("last", [0, 1], ids=["lost", "event"])
def test_a_group_that_stops_short_of_the_horizon_gives_no_pass(censoring, last):
    new = pd.DataFrame([("new", 0.2, 0, 1, 2999), ("new", 0.2, last, 1.5, 1)], columns=COLUMNS)
    given = TIMING | {"weight": "cases", "censoring": censoring, "margin": 0.1}
    with pytest.warns(cb.CalibrationWarning, match="Group 'new' is left out"):
        found = cb.diagnose(pd.concat([TWO[:2], new]), metrics="brier", **given)
    assert found.follow_up.unreached.item() == pytest.approx((3000 - last) / 10_000)
    assert found.tests.smallest_margin[0] > 0.3
    # 1,400 of 10,000 are seen to have the event, and so may none of the 3,000, or all of them.
    assert found.follow_up.lower.item() < 0.14 < 0.44 < found.follow_up.upper.item()
    assert not found.passed
    assert "No known row stands for 30% of the rows" in " ".join(str(found).split())


def test_small_groups_that_stop_short_are_unreached_too():
    draw = np.random.default_rng(0)
    table, _ = hospital_data(draw, 0.1, 0.1, rows=10_000, hospitals=1000, longest=0.5)
    lost = np.mean((table["hospital"] < 300) & (table["y"] == 0))
    assert rows_of(table).follow_up.positivity_violation == pytest.approx(lost, rel=0.01)


@pytest.mark.parametrize("size", [1, 2, 10])
def test_a_thousand_small_groups_that_are_lost_alike_share_one_curve(size):
    draw = np.random.default_rng(0)
    table, _ = hospital_data(draw, 0.6, 0.6, rows=1000 * size, hospitals=1000, excess=1)
    rows = rows_of(table)
    assert rows.follow_up.positivity_violation == 0
    pooled = cb.decision_curve(
        table["y"], table["p"], thresholds=0, follow_up=table["t"], horizon=1
    )
    assert rows.risk == pytest.approx(pooled.act_on_all[0])


def test_all_rows_stand_for_one_whose_group_has_no_more():
    # In the second group, the row lost at 1 leaves half its weight to each of the others. When the
    # last is lost at 3, its 1.5 goes to the two rows of the first group that are still followed.
    times, groups = np.array([2, 4, 9, 1, 2, 3.0]), np.array([0, 0, 0, 1, 1, 1])
    events = np.array([1, 1, 0, 0, 1, 0], dtype=np.int8)
    rows = Sampling(events, follow_up=times, horizon=5, groups=groups).rows(np.full(6, 0.5))
    assert_allclose(rows.weights, [1, 1.75, 1.75, 0, 1.5, 0])


@pytest.mark.parametrize("predictors", [0, 1])
def test_borrowed_weights_have_the_jackknifes_errors(predictors):
    draw = np.random.default_rng(1)
    table, _ = hospital_data(draw, 0.5, 0.9, rows=600, hospitals=10, longest=0.5, rise=0.5)
    events, scores = (table["y"] > 0) & (table["t"] <= 1), table["p"]
    columns = table["t"], table["y"] > 0, scores[None][:predictors], table["hospital"]
    censoring, drawn = Censoring.of(1, *columns), draw.uniform(0.5, 1.5, 600)
    assert isinstance(followed(censoring, drawn), Borrowed)

    def estimates(weights):
        follow_up = followed(censoring, weights)
        values = follow_up.completed(events * scores), follow_up.events_among(scores > 0.1, events)
        means = np.average(values, axis=1, weights=weights)
        assert means[0] == pytest.approx(
            follow_up.weights * weights @ (events * scores) / weights.sum()
        )
        return np.array(values), means

    (completed, means), step = estimates(drawn), 1e-6 * np.sin(np.arange(600)) * drawn
    moves = (estimates(drawn + step)[1] - estimates(drawn - step)[1]) / 2
    assert_allclose((completed - means[:, None]) @ step / drawn.sum(), moves, rtol=1e-5)


def test_parts_of_the_rows_keep_their_groups():
    codes, columns = (TWO.g == "new").to_numpy(np.intp), TWO[["cases", "t"]].to_numpy(float).T
    drawn = {"weight": np.tile(columns[0], 2), "follow_up": np.tile(columns[1], 2), "horizon": 5}
    sampling = Sampling(np.tile(TWO.y, 2).astype(np.int8), groups=np.tile(codes, 2), **drawn)
    rows, parts = sampling.rows(np.repeat([0.2, 0.4], 5)), np.repeat([0, 1], 5)
    assert rows.take(parts == 1).risk == pytest.approx(0.29)
    assert_allclose(np.bincount(parts, rows.completed_within(parts) * drawn["weight"]), 2900)


@pytest.mark.simulation
@pytest.mark.parametrize("case", HOSPITALS)
@pytest.mark.parametrize("group", ["hospital", None])
def test_a_newer_hospital_with_higher_risks(case, group):
    rates = hospital_rates(case, group, 300)
    assert rates["wrongly equivalent"] <= at_most(0.05, 300)
    if "longest" in HOSPITALS[case][2]:  # no data tell its risk by the horizon
        assert rates["wrongly equivalent"] == 0
    assert rates["risk"] >= at_least(0.93, 300)


@pytest.mark.simulation
@pytest.mark.filterwarnings("ignore:A few rows carry the weight")
@pytest.mark.parametrize(
    ("newer", "older", "rise", "most_unreached"),
    [(0.6, 0.6, 0, 0.005), (2.5, 0.1, 0, 0.01), (1.2, 0.2, 0.6, 0.005)],
)
def test_a_thousand_hospitals_of_ten(newer, older, rise, most_unreached):
    """At a hazard of 2.5, the ten or so that lose their patients soonest form a stratum of their
    own. Nobody in it reaches the horizon, so it cannot be told from ten that opened late.
    """
    draw, found = np.random.default_rng(0), []
    for _ in range(300):
        rows = rows_of(hospital_data(draw, newer, older, rows=10_000, hospitals=1000, rise=rise)[0])
        risk, spread = rows.mean(rows.outcomes.astype(float))
        error = risk - hospital_truth()[0]
        found.append((error, abs(error) < spread.half_width(), rows.follow_up.positivity_violation))
    bias, held, unreached = np.mean(found, axis=0)
    assert abs(bias) < 0.004
    assert held >= at_least(0.92, 300)
    assert unreached < most_unreached


@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
@pytest.mark.parametrize(("early", "unreached"), [(3, 0.2997), (300, 0)])
def test_a_few_early_patients_cannot_stand_for_a_late_hospital(early, unreached):
    new = [("new", 0.2, 0, 1, 3000 - early), ("new", 0.2, 0, 9, early)]
    rows, given = pd.concat([TWO[:2], pd.DataFrame(new, columns=COLUMNS)]), {"weight": "cases"}
    found = cb.diagnose(rows, **TIMING | given).follow_up
    assert found.unreached.item() == pytest.approx(unreached)
    assert found.observed.item() == pytest.approx(1400 / (7003 if unreached else 10_000))


@pytest.mark.simulation
@pytest.mark.parametrize("early", [1, 3, 10, 30, 100])
@pytest.mark.parametrize("group", ["hospital", None])
def test_the_risks_interval_holds_however_few_those_patients_are(early, group):
    draw, held = np.random.default_rng(early), []
    for _ in range(200):
        table, options = hospital_data(draw, 0.1, 0.1, excess=1)
        is_cut = table["hospital"] & (table["t"] > 0.4) & (np.arange(4000) >= early)
        table |= {"y": table["y"] * ~is_cut, "t": np.where(is_cut, 0.4, table["t"])}
        with warnings.catch_warnings(action="ignore"):
            found = cb.diagnose(table, outcome="y", score="p", group=group, **options).follow_up
        held.append(found.lower[0] <= hospital_truth(1)[0] <= found.upper[0])
    assert np.mean(held) >= at_least(0.94, 200)

"""Competing events, and loss that follows the scores."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import logit

import calibridge as cb
from benchmarks.follow_up import data_set
from calibridge._rows.censoring import Censoring
from calibridge._rows.censoring_model import dependence
from calibridge._rows.design import Design
from tests.helpers.design_answers import (
    COHORT,
    COMPETING,
    DESIGNS,
    assert_agree,
    each_design,
    ours,
    theirs,
    with_surveys_factor,
)
from tests.helpers.design_variants import ROWS, SMOOTH, assert_same, diagnose, fitted
from tests.helpers.rates import at_most

BY_SCORE = COMPETING | {"horizon": 5, "censoring": "score"}
UNTIED = COHORT.assign(years=COHORT.years + 0.1 * (COHORT.status == 0) + (COHORT.index + 1) / 1e4)
#: Of 100 rows scored 0.8, 60 are lost at once; of 100 scored 0.2, 20 are. Then come the events.
TWO_SCORES = pd.DataFrame(
    {
        "p": [0.8] * 4 + [0.2] * 3,
        "status": [0, 1, 2, 0, 0, 1, 0],
        "years": [1, 2, 2, 9, 1, 2, 9],
        "cases": [60, 30, 4, 6, 20, 20, 60],
    }
)


def of_arrays(function, rows, **options):
    timing = {"follow_up": rows.years, "horizon": 5, "competing": 2}
    return function(rows.status, rows.p, **timing | options)


def test_aalen_and_johansens_risk_by_hand():
    # Of six, one has the event at 1, and one a competing event at 2, when another is lost. Of the
    # three left, one has the event.
    rows = pd.DataFrame({"status": [1, 2, 0, 1, 0, 2], "years": [1, 2, 2, 3, 9, 9], "p": 0.5})
    risk = 1 / 6 + (5 / 6) * (4 / 5) / 3
    found = of_arrays(cb.calibration_metrics, rows, metrics="observed_expected")
    assert found.item() == pytest.approx(risk / 0.5)
    assert of_arrays(cb.decision_curve, rows, thresholds=0).net_benefit[0] == pytest.approx(risk)


@each_design
def test_the_risk_and_median_follow_up_equal_survfits(design):
    options = COMPETING | DESIGNS[design] | {"horizon": 5, "censoring": "independent"}
    found = diagnose(COHORT, n_resamples=0, **options).follow_up.iloc[0]
    expected = with_surveys_factor(theirs(design, "aalen_johansen"), design)
    assert found.observed == pytest.approx(expected.estimate["risk"], rel=1e-12)
    assert found.standard_error == pytest.approx(expected.standard_error["risk"], rel=1e-10)
    assert found.median_follow_up == expected.estimate["median_follow_up"]


@each_design
@pytest.mark.parametrize(("censoring", "peer"), [("independent", "competing"), ("score", "score")])
def test_metrics_equal_the_jackknife_of_rs_weights(design, censoring, peer):
    """Events, competing events and losses are tied at every time. The two models share weights."""
    assert_agree(ours(design, 5, censoring), theirs(design, peer))


def test_brier_and_auc_with_competing_events_equal_risk_regressions():
    """As without them, its errors are compared with ties broken."""
    found, tied = ours("independent", 5.5, "independent"), "riskRegression_competing"
    expected = theirs("independent", tied).estimate
    assert_allclose(found.estimate[expected.index], expected, rtol=1e-10)
    assert_agree(found, theirs("independent", f"{tied}_untied"), 1 / len(COHORT) ** 2)


def test_without_ties_the_model_of_loss_is_nearly_risk_regressions_cox_model():
    """The two likelihoods differ by terms of the order of one row."""
    options = BY_SCORE | {"horizon": 5.5, "score": ["p", "q"], "metrics": ["auc", "uncertainty"]}
    found, order = diagnose(UNTIED, **options).metrics.iloc[0], 1 / len(COHORT)
    expected = theirs("independent", "riskRegression_cox").loc["auc"]
    assert found.value == pytest.approx(expected.estimate, rel=order)
    assert found.standard_error == pytest.approx(expected.standard_error, rel=order)
    assert ours("independent", 5.5, "independent").estimate["auc"] < expected.estimate - 2 * order


def test_with_two_scores_each_has_its_own_chance_of_loss():
    given = {"sample_weight": TWO_SCORES.cases, "censoring": "score"}
    found = of_arrays(cb.calibration_metrics, TWO_SCORES, metrics=["brier", "auc"], **given)
    assert found["brier"] == pytest.approx((75 * 0.04 + 25 * 0.64 + 25 * 0.64 + 75 * 0.04) / 200)
    assert found["auc"] == pytest.approx(0.75)
    curve = of_arrays(cb.calibration_curve, TWO_SCORES, method="uniform", **given)
    assert_allclose(curve.observed, [0.25, 0.75])
    benefit = of_arrays(cb.decision_curve, TWO_SCORES, thresholds=[0.1, 0.5, 0.9], **given)
    assert_allclose(benefit.net_benefit, [0.5 - 0.5 / 9, (75 - 25) / 200, 0], atol=1e-12)


@pytest.mark.parametrize(
    ("censoring", "used", "risk"),
    [("auto", "score", 0.5), ("score", "score", 0.5), ("independent", "independent", 50 / 120)],
)
@pytest.mark.filterwarnings("ignore:Loss to follow-up before 5 follows")
def test_tables_and_arrays_default_to_auto(censoring, used, risk):
    options = COMPETING | {"score": "p", "horizon": 5, "weight": "cases"}
    options |= {} if censoring == "auto" else {"censoring": censoring}
    found = cb.diagnose(TWO_SCORES, metrics="auc", **options).follow_up.iloc[0]
    assert (found.censoring, found.observed) == (used, pytest.approx(risk))
    rule = cb.fit_rule(TWO_SCORES, cost_fp=1, cost_fn=1, method="isotonic", **options)
    assert f"competing '2' and censoring '{used}'" in " ".join(str(rule).split())
    given = {"sample_weight": TWO_SCORES.cases, "thresholds": 0}
    given |= {} if censoring == "auto" else {"censoring": censoring}
    assert of_arrays(cb.decision_curve, TWO_SCORES, **given).act_on_all[0] == pytest.approx(risk)


@pytest.mark.parametrize(
    ("lost", "used", "p_values"), [(18, "score", (0.001, 0.01)), (13, "independent", (0.01, 0.05))]
)
def test_auto_models_loss_from_a_p_value_of_one_in_a_hundred(lost, used, p_values):
    rows = TWO_SCORES.assign(cases=[lost, 10, 2, 4, 5, 5, 20])
    options = COMPETING | {"horizon": 5, "weight": "cases", "metrics": SMOOTH}
    found = diagnose(rows, **options)
    assert p_values[0] < found.follow_up.loss_p_value[0] < p_values[1]
    assert_same(found, diagnose(rows, censoring=used, **options))


def test_frequencies_are_repeated_rows_and_their_order_plays_no_part():
    repeated = ROWS.loc[ROWS.index.repeat(ROWS.cases)].sample(frac=1, random_state=0)
    given = BY_SCORE | {"cluster": False}
    found, expected = diagnose(ROWS, weight="cases", **given), diagnose(repeated, **given)
    columns = ["value", "standard_error"]
    assert_allclose(found.metrics[columns], expected.metrics[columns], rtol=1e-8)
    pd.testing.assert_frame_equal(found.follow_up, expected.follow_up, rtol=1e-8)
    assert_allclose(fitted(ROWS, weight="cases", **given), fitted(repeated, **given))


def test_each_group_has_its_own_model_of_loss():
    given = BY_SCORE | {"metrics": SMOOTH, "cluster": "site"}
    found, columns = diagnose(ROWS, group="cases", **given).metrics, ["value", "standard_error"]
    for label, rows in ROWS.groupby("cases"):
        alone = diagnose(rows, **given).metrics
        assert_allclose(found[found.group == str(label)][columns], alone[columns])


@pytest.mark.filterwarnings("ignore:A few rows carry")  # nine of each row make jumps of chance ones
def test_a_constant_score_gives_kaplan_meier_and_a_copy_of_a_model_adds_nothing():
    rows, given = ROWS.assign(flat=0.3, copy=ROWS.p, weight=9), {"metrics": ["brier"]}
    flat = diagnose(rows, score="flat", **given, **BY_SCORE)
    plain = diagnose(rows, score="flat", **given, **BY_SCORE | {"censoring": "independent"})
    assert_same(flat, plain, ["metrics"])
    one = diagnose(rows, weight="weight", **given, **BY_SCORE).metrics.value[0]
    two = diagnose(rows, score=["p", "copy"], weight="weight", **given, **BY_SCORE).metrics.value
    assert_allclose(two, one)


def test_scores_that_only_rank_can_model_loss():
    ranks = ROWS.assign(p=logit(ROWS.p))
    found, expected = (
        of_arrays(cb.calibration_metrics, rows, metrics="auc", censoring="score").item()
        for rows in (ranks, ROWS)
    )
    assert found == pytest.approx(expected)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
@pytest.mark.parametrize("seed", range(40))
def test_a_handful_of_rows_get_finite_weights_though_the_model_has_no_maximum(seed):
    draw = np.random.default_rng(seed)
    rows = ROWS.sample(draw.integers(3, 25), random_state=seed).assign(q=lambda r: r.q.round())
    rows.iloc[0, [rows.columns.get_loc("years")]] = 9
    options = BY_SCORE | {"score": ["p", "q"], "metrics": ["brier"], "n_resamples": 0}
    found = diagnose(rows, **options)
    assert found.metrics.value.between(0, 1).all()
    assert found.follow_up.observed.between(0, 1).all()


def test_rows_that_nobody_stands_for_cannot_be_called_calibrated():
    # The scores of 0.2 are right. Every row scored 0.8, a fifth of all, is lost at once.
    rows = pd.DataFrame(
        [(0.8, 0, 1, 20_000), (0.2, 1, 2, 16_000), (0.2, 0, 9, 64_000)], columns=TWO_SCORES.columns
    )
    options = {"outcome": "status", "follow_up": "years", "horizon": 5, "weight": "cases"}
    with pytest.warns(cb.CalibrationWarning, match="20% of rows have scores at which over 95%"):
        found = diagnose(rows, metrics="brier", margin=0.1, **options)
    assert found.tests.smallest_margin[0] == pytest.approx(0.2, abs=0.005)
    assert not found.passed
    words = " ".join(str(found).split())
    assert "No known row stands for 20% of the rows" in words
    assert "such rows" not in words
    with pytest.warns(cb.CalibrationWarning, match="as independent biases the results"):
        forced = diagnose(rows, metrics="brier", margin=0.1, censoring="independent", **options)
    assert (forced.tests.verdict[0], forced.passed) == ("equivalent", False)
    assert "The check fails: loss follows the scores" in str(forced)


@pytest.mark.parametrize("seed", range(6))
def test_no_loss_over_part_of_the_scores(seed):
    """The model's hazard there runs off to 0, so those rows keep a weight of 1."""
    draw, p = np.random.default_rng(seed), np.linspace(0.05, 0.5, 500)
    event = draw.exponential(-5 / np.log1p(-p))
    loss = np.where((p > 0.3) & (draw.random(500) < 0.5), 1, 5)
    rows = {"y": event <= loss, "p": p, "t": np.minimum(event, loss)}
    found = diagnose(rows, follow_up="t", horizon=5, metrics=SMOOTH, thresholds=0.2)
    assert found.metrics.standard_error.between(0.001, 0.2).all()
    assert found.net_benefit[["value", "lower"]].notna().all(axis=None)
    low = found.curves.query("curve == 'uniform'").observed.iloc[0]
    assert low == pytest.approx(rows["y"][p < 0.1].mean(), abs=1e-6)


def test_a_few_heavy_rows_get_a_warning():
    rows = pd.DataFrame({"status": 0, "years": [1] * 95 + [9] * 5, "p": 0.1})
    with pytest.warns(cb.CalibrationWarning, match="all 100 rows are worth only 5 ") as caught:
        of_arrays(cb.calibration_metrics, rows, metrics="brier", competing=None)
    assert caught[0].message.code == "heavy_weights"


@pytest.mark.parametrize("case", ["rising", "falling, competing", "high at both ends"])
def test_auto_sees_loss_that_follows_the_score(case):
    table, options, _ = data_set(case, "right", seed=0)
    found = cb.diagnose(table, outcome="y", score="p", metrics="auc", **options).follow_up
    assert found.censoring[0] == "score"


@pytest.mark.simulation
@pytest.mark.parametrize(
    ("rows", "hazard", "clusters"),
    [(50, 0.5, 0), (2000, 0.005, 0), (2000, 0.5, 0), (1000, 0.5, 12)],
)
def test_auto_seldom_moves_results_when_loss_is_independent(rows, hazard, clusters):
    draw, p_values = np.random.default_rng(0), []
    for _ in range(5000):
        # Centres differ in their scores and in their losses, but not in step.
        centre = draw.integers(clusters, size=rows) if clusters else None
        level, rate = draw.normal(size=(2, clusters))[:, centre] / 2 if clusters else (0, 0)
        z = draw.gamma(2, size=rows) + level
        event, loss = (
            draw.exponential(8 * np.exp(-z)),
            draw.exponential(np.exp(rate), rows) / hazard,
        )
        times = np.append(2, np.minimum(event, loss)[1:])
        losses = Censoring.of(1, times, event <= loss, z[None])
        p_values.append(dependence(losses, Design(clusters=centre)))
    for level in (0.001, 0.01, 0.05):
        assert np.mean(np.array(p_values) < level) <= at_most(level, 5000)


@pytest.mark.parametrize("horizon", [0.3, 0.4])
def test_times_that_differ_by_round_off_are_tied(horizon):
    # At 0.3, two of ten have the event before three are lost; then one of five has it at 0.4.
    start = np.array([50.3, 64.1, 50.1, 70.2, 60.7, 64.1, 40, 41, 42, 43])
    times = (start + np.repeat([0.3, 0.4, 1], [5, 1, 4])).round(1) - start
    assert times[2] < 0.3 < times[0]
    assert times[5] > 0.4
    table = {"y": [1, 1, 0, 0, 0, 1, 0, 0, 0, 0], "p": [0.3] * 10, "t": times}
    with pytest.warns(cb.CalibrationWarning):
        found = cb.diagnose(table, outcome="y", score="p", follow_up="t", horizon=horizon)
    assert found.follow_up.observed[0] == pytest.approx(0.2 + (horizon > 0.3) * 0.8 / 5)


@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
def test_low_scores_that_nobody_follows_widen_the_risks_interval_and_give_no_rule():
    draw = np.random.default_rng(0)
    p = draw.uniform(0.05, 0.5, 4000)
    onset, leaves = draw.exponential(-5 / np.log1p(-p)), np.where(p < 0.23, 1, 9)
    rows = {"p": p, "y": onset < leaves, "t": np.minimum(onset, leaves)}
    given = {"outcome": "y", "score": "p", "follow_up": "t", "horizon": 5}
    found = cb.diagnose(rows, **given).follow_up.iloc[0]
    seen, lost = np.mean(rows["y"] & (onset < 5)), np.mean(rows["t"] == 1)
    assert found.lower < seen < 0.275 < seen + lost / 2 < found.upper
    with pytest.raises(cb.InputError, match="nobody was followed up to the horizon"):
        cb.fit_rule(rows, **given)

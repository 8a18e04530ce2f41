import numpy as np
import pytest
from numpy.testing import assert_allclose

import calibridge as cb
from tests.helpers.design_answers import (
    COHORT,
    DESIGNS,
    METRICS,
    assert_agree,
    each_design,
    ours,
    theirs,
    with_surveys_factor,
)
from tests.helpers.design_variants import CENSORED, ROWS, SMOOTH, assert_same, diagnose, fitted


@pytest.mark.parametrize("design", [{}, {"cluster": "site"}])
def test_follow_up_with_no_loss_is_a_plain_outcome(design):
    rows = ROWS.assign(time=np.where(ROWS.y, 3, 5 + ROWS.event), event=ROWS.y | ROWS.event)
    assert_same(diagnose(rows, **CENSORED, **design), diagnose(rows, **design))
    assert_allclose(fitted(rows, **CENSORED, **design), fitted(rows, **design))


def test_kaplan_meier_by_hand():
    # One of five fails at 1. At 2, one of four fails and another is lost. Then one of two fails.
    found = cb.calibration_metrics(
        [1, 1, 0, 1, 1],
        [0.2, 0.4, 0.9, 0.6, 0.4],
        follow_up=[1, 2, 2, 3, 9],
        horizon=4,
        metrics=["observed_expected", "brier"],
    )
    assert found["observed_expected"] == pytest.approx((1 - 4 / 5 * 3 / 4 * 1 / 2) / 0.5)
    assert found["brier"] == pytest.approx((0.64 + 0.36 + 1.5 * 0.16 + 1.5 * 0.16) / 5)


def test_each_group_has_its_own_censoring_curve():
    given = CENSORED | {"metrics": SMOOTH, "cluster": "site", "sampling_weight": "chance"}
    found, columns = diagnose(ROWS, group="cases", **given).metrics, ["value", "standard_error"]
    for label, rows in ROWS.groupby("cases"):
        alone = diagnose(rows, **given).metrics
        assert_allclose(found[found.group == str(label)][columns], alone[columns])


@each_design
def test_censored_metrics_equal_the_jackknife_of_survivals_weights(design):
    """Events and losses are tied at every time, the horizon included."""
    assert_agree(ours(design, 5), theirs(design, "censored"))


@each_design
def test_observed_expected_is_the_kaplan_meier_risk_over_all_rows_mean_score(design):
    risk = theirs(design, "kaplan_meier").estimate["risk"]
    weights = COHORT.chance if "sampling_weight" in DESIGNS[design] else None
    expected = risk / np.average(COHORT.p, weights=weights)
    assert ours(design, 5).estimate["observed_expected"] == pytest.approx(expected, rel=1e-12)


@each_design
def test_the_risk_has_survfits_standard_error(design):
    options = {"follow_up": "time", "horizon": 5, "metrics": "observed_expected"}
    found = cb.diagnose(
        COHORT.assign(p=0.5), outcome="event", score="p", **options, **DESIGNS[design]
    ).metrics.iloc[0]
    expected = with_surveys_factor(theirs(design, "kaplan_meier"), design).loc["risk"]
    assert found.standard_error / 2 == pytest.approx(expected.standard_error, rel=1e-10)


def test_censored_brier_and_auc_equal_risk_regressions():
    """Its errors change, by up to 0.8% here, when ties are broken with events still first.

    No estimate changes, and nor does the jackknife, so its errors are compared with ties broken.
    """
    found, tied = ours("independent", 5.5), theirs("independent", "riskRegression")
    assert_allclose(found.estimate[tied.index], tied.estimate, rtol=1e-10)
    # What remains is of the second order in the largest step of the censoring curve.
    assert_agree(found, theirs("independent", "riskRegression_untied"), 1 / len(COHORT) ** 2)


def test_breaking_tied_times_with_events_first_changes_nothing():
    untied = COHORT.assign(time=COHORT.time + 0.1 * (1 - COHORT.event) + COHORT.index / 1e4)
    options = {"follow_up": "time", "horizon": 5.5, "metrics": METRICS, "n_resamples": 1}
    found = cb.diagnose(untied, outcome="event", score="p", **options).metrics
    assert_agree(ours("independent", 5.5), found.assign(estimate=found.value).set_index("metric"))

"""Estimates and standard errors under each sampling design, against R's stored answers."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import calibridge as cb
from tests.reference import FOLDER

ROWS = pd.read_csv(FOLDER / "design_rows.csv")
ANSWERS = pd.read_csv(FOLDER / "design_answers.csv")
DESIGNS = {
    "independent": {},
    "cluster": {"cluster": "site"},
    "sampling_weight": {"sampling_weight": "chance"},
    "both": {"cluster": "site", "sampling_weight": "chance"},
}
METRICS = [
    *("brier", "log_loss", "auc", "uncertainty", "scaled_brier", "observed_expected"),
    *("calibration_intercept", "calibration_slope"),
]
#: R's glm takes its variance from the weights of the last step but one.
ERROR_TOLERANCE = 1e-7
each_design = pytest.mark.parametrize("design", DESIGNS)


@cache
def ours(design, horizon=None):
    timing = {"outcome": "event", "follow_up": "time"} if horizon else {"outcome": "y"}
    options = {"metrics": METRICS, "n_resamples": 1, "horizon": horizon, **DESIGNS[design]}
    found = cb.diagnose(ROWS, score=["p", "q"], **timing, **options)
    gaps = found.differences.assign(metric=found.differences.metric + "_difference")
    both = pd.concat([found.metrics.query("score == 'p'"), gaps])
    return both.set_index("metric").rename(columns={"value": "estimate"})


def theirs(design, peer):
    found = ANSWERS[(ANSWERS.design == design) & (ANSWERS.peer == peer)].set_index("quantity")
    assert len(found)
    return found


def assert_agree(found, expected, error_tolerance=ERROR_TOLERANCE):
    found = found.loc[expected.index]
    assert_allclose(found.estimate, expected.estimate, rtol=1e-10)
    assert_allclose(found.standard_error, expected.standard_error, rtol=error_tolerance)


def with_surveys_factor(expected, design):
    """survival leaves out the factor units / (units - 1), which survey and we apply."""
    units = ROWS.site.nunique() if "cluster" in DESIGNS[design] else len(ROWS)
    return expected.assign(standard_error=expected.standard_error * np.sqrt(units / (units - 1)))


@each_design
def test_metrics_and_differences_equal_surveys(design):
    expected = theirs(design, "survey")
    if design == "independent":  # whose coefficients have glm's errors, and not a sandwich's
        expected = expected.drop(["calibration_intercept", "calibration_slope"])
    assert_agree(ours(design), expected)


@each_design
def test_auc_equals_survivals_concordance(design):
    assert_agree(ours(design), with_surveys_factor(theirs(design, "concordance"), design))


@each_design
def test_calibrators_coefficients_equal_glm_with_sandwich(design):
    options = {"metrics": "brier", "compare_calibrators": True, **DESIGNS[design]}
    found = cb.diagnose(ROWS, outcome="y", score="p", **options).coefficients
    assert_agree(found.set_index(found.method + "_" + found.term), theirs(design, "sandwich"))


def test_calibrator_objects_have_glms_coefficients_and_errors():
    shift = cb.make_calibrator("intercept").fit(ROWS.p, ROWS.y)
    platt, expected = cb.PlattCalibrator().fit(ROWS.p, ROWS.y), theirs("independent", "sandwich")
    assert_allclose([shift.intercept_, platt.intercept_, platt.slope_], expected.estimate)
    errors = [*shift.standard_errors_, *platt.standard_errors_]
    assert_allclose(errors, expected.standard_error, rtol=ERROR_TOLERANCE)
    assert shift.predict(ROWS.p).mean() == pytest.approx(ROWS.y.mean())


@each_design
def test_censored_metrics_equal_the_jackknife_of_survivals_weights(design):
    """Events and losses are tied at every time, the horizon included."""
    assert_agree(ours(design, 5), theirs(design, "censored"))


@each_design
def test_observed_expected_is_the_kaplan_meier_risk_over_all_rows_mean_score(design):
    risk = theirs(design, "kaplan_meier").estimate["risk"]
    weights = ROWS.chance if "sampling_weight" in DESIGNS[design] else None
    expected = risk / np.average(ROWS.p, weights=weights)
    assert ours(design, 5).estimate["observed_expected"] == pytest.approx(expected, rel=1e-12)


@each_design
def test_the_risk_has_survfits_standard_error(design):
    options = {"follow_up": "time", "horizon": 5, "metrics": "observed_expected"}
    found = cb.diagnose(
        ROWS.assign(p=0.5), outcome="event", score="p", **options, **DESIGNS[design]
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
    assert_agree(found, theirs("independent", "riskRegression_untied"), 1 / len(ROWS) ** 2)


def test_breaking_tied_times_with_events_first_changes_nothing():
    untied = ROWS.assign(time=ROWS.time + 0.1 * (1 - ROWS.event) + ROWS.index / 1e4)
    options = {"follow_up": "time", "horizon": 5.5, "metrics": METRICS, "n_resamples": 1}
    found = cb.diagnose(untied, outcome="event", score="p", **options).metrics
    assert_agree(ours("independent", 5.5), found.assign(estimate=found.value).set_index("metric"))

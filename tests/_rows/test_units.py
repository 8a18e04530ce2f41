import pytest
from numpy.testing import assert_allclose

import calibridge as cb
from tests.helpers.design_answers import (
    COHORT,
    DESIGNS,
    ERROR_TOLERANCE,
    assert_agree,
    each_design,
    ours,
    theirs,
    with_surveys_factor,
)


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
    found = cb.diagnose(COHORT, outcome="y", score="p", **options).coefficients
    assert_agree(found.set_index(found.method + "_" + found.term), theirs(design, "sandwich"))


def test_calibrator_objects_have_glms_coefficients_and_errors():
    shift = cb.make_calibrator("intercept").fit(COHORT.p, COHORT.y)
    platt, expected = (
        cb.PlattCalibrator().fit(COHORT.p, COHORT.y),
        theirs("independent", "sandwich"),
    )
    assert_allclose([shift.intercept_, platt.intercept_, platt.slope_], expected.estimate)
    errors = [*shift.standard_errors_, *platt.standard_errors_]
    assert_allclose(errors, expected.standard_error, rtol=ERROR_TOLERANCE)
    assert shift.predict(COHORT.p).mean() == pytest.approx(COHORT.y.mean())

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import t

import calibridge as cb
from calibridge._rows.design import Design
from calibridge._rows.units import effective_cases, korn_graubard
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


def test_the_degrees_of_freedom_fall_when_one_unit_makes_most_of_the_variance():
    # The squares are 81 and nine 1s: they sum to 90, and their squares to 6,570.
    spread = Design().spread(np.array([9.0, *[-1] * 9]))
    df = 2 / (6570 / 90**2 - 1 / 10)
    assert spread == pytest.approx((10, df, 0))
    assert spread.half_width() == pytest.approx(10 * t.ppf(0.975, df))
    assert Design().spread(np.resize([1.0, -1], 10)).df == 9


def test_an_interval_uses_those_degrees_of_freedom():
    # Of 20 squared errors, one is 0.81 and the others 0.01.
    rows = {"y": [0] * 10 + [1] * 10, "p": [0.9] + [0.1] * 9 + [0.9] * 10}
    found = cb.diagnose(rows, outcome="y", score="p", metrics="brier", n_resamples=1).metrics
    df = 2 / ((19**4 + 19) / (19**2 + 19) ** 2 - 1 / 20)
    factor = np.exp(t.ppf(0.975, df) * 0.04 / 0.05)
    assert_allclose(found[["value", "lower", "upper"]], [[0.05, 0.05 / factor, 1]])  # not 1.003


def test_effective_cases_are_cut_by_the_design_effect_but_never_raised():
    found = effective_cases(np.full(3, 100.0), np.array([0.01, 0.001, 0]), np.full(3, 0.0025))
    assert found == pytest.approx([25, 100, 100])


def test_korn_and_graubards_divisor_is_from_the_tables_of_t():
    assert korn_graubard(10, 0.025) == pytest.approx((2.228139 / 1.959964) ** 2)

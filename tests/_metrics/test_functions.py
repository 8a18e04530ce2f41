import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from sklearn.calibration import calibration_curve

import calibridge as cb


def test_hand_values():
    assert cb.brier_score([1, 1, 1], [0.9] * 3) == pytest.approx(0.01)
    assert cb.ece([1, 1, 0], [0.9, 1, 1], n_bins=5) == pytest.approx(0.3)
    assert cb.qmse([0, 0, 0, 1], [0.8] * 4) == pytest.approx(0.3025)
    assert cb.ece([0, 1], [0.25, 0.3]) == pytest.approx((0.25 + 0.7) / 2)  # 0.3 opens a bin


@pytest.mark.parametrize("decimals", [2, 15])
def test_whole_weights_equal_repeated_rows(table, decimals):
    table["good"] = table.good.round(decimals)
    repeated = table.loc[table.index.repeat(table.w)]
    with pytest.warns(
        cb.CalibrationWarning, match="no weighted form: qmse, wmse, lcs, ece_chapter"
    ):
        found = cb.calibration_metrics(table.y, table.good, sample_weight=table.w)
    assert_allclose(
        found, cb.calibration_metrics(repeated.y, repeated.good)[found.index], atol=1e-10
    )
    for method in ("uniform", "isotonic"):
        weighted = cb.calibration_curve(table.y, table.good, method=method, sample_weight=table.w)
        pd.testing.assert_frame_equal(
            weighted, cb.calibration_curve(repeated.y, repeated.good, method=method)
        )


@pytest.mark.parametrize(
    ("y", "p", "message"),
    [
        ([0, 1], [0.5, np.nan], "1 missing value"),
        ([0, None], [0.5, 0.5], "1 missing value"),
        (pd.array([0, pd.NA]), [0.5, 0.5], "1 missing value"),
        ([0, 1], [-2.5, 1.5], "never meant as probabilities"),
        ([0, 1], [12, 85], "never meant as probabilities"),
        ([0, 1], [0.5, np.inf], "infinite"),
        ([0, 1, 1], [0.5, 0.5], "y has 3, p has 2"),
        ([0, 1, 0.5], [0.5] * 3, r"0.5 \(1 row\)"),
        ([1, 2], [0.5, 0.5], "pos_label"),
        ([0, 1], [[0.5, 0.5], [0.5, 0.5]], "predict_proba"),
        ([], [], "empty"),
    ],
)
def test_bad_input_names_its_cause(y, p, message):
    with pytest.raises(ValueError, match=message):
        cb.calibration_metrics(y, p)


@pytest.mark.parametrize(
    ("metric", "y", "p", "message"),
    [
        (cb.wmse, [0, 1], [0.2, 0.8], "Too few rows"),
        (cb.lcs, [0, 1] * 5, [0.2, 0.8] * 5, "Too few rows"),
        (cb.lcs, [0, 1] * 10, [0.005] * 20, "No grid point"),
    ],
)
def test_an_undefined_metric_is_nan_with_a_warning(metric, y, p, message):
    with pytest.warns(cb.CalibrationWarning, match=message):
        assert np.isnan(metric(y, p))


def test_bins_of_equal_counts(table):
    y, p = table.y, table.bold
    observed, expected = calibration_curve(y, p, n_bins=6, strategy="quantile")
    gaps, asked = abs(observed - expected), {"n_bins": 6, "strategy": "quantile"}
    assert cb.ece(y, p, **asked) == pytest.approx(gaps.mean())
    found = cb.diagnose(table, outcome="y", score="bold", metrics=["ece", "mce"], **asked)
    assert_allclose(found.metrics.value, [gaps.mean(), gaps.max()])
    repeated = table.loc[table.index.repeat(table.w)]
    weighted = cb.calibration_curve(y, p, sample_weight=table.w)
    assert_frame_equal(weighted, cb.calibration_curve(repeated.y, repeated.bold))

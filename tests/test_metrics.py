"""Metrics, curves and the checks at their door."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy.special import logit
from sklearn.metrics import log_loss, roc_auc_score

import calibridge as cb


def test_hand_values():
    assert cb.brier_score([1, 1, 1], [0.9] * 3) == pytest.approx(0.01)
    assert cb.ece([1, 1, 0], [0.9, 1, 1], n_bins=5) == pytest.approx(0.3)
    assert cb.qmse([0, 0, 0, 1], [0.8] * 4) == pytest.approx(0.3025)
    assert cb.ece([0, 1], [0.25, 0.3]) == pytest.approx((0.25 + 0.7) / 2)  # 0.3 opens a bin


def test_log_loss_keeps_the_digits_of_a_tiny_score():
    found = cb.calibration_metrics([1, 0], [1e-15, 0], metrics="log_loss")
    assert found["log_loss"] == pytest.approx(15 * np.log(10) / 2, rel=1e-14)


def test_weighted_metrics_equal_scikit_learns(table):
    found = cb.calibration_metrics(
        table.y, table.bold, metrics=["auc", "log_loss"], sample_weight=table.w / 3
    )
    peers = [f(table.y, table.bold, sample_weight=table.w / 3) for f in (roc_auc_score, log_loss)]
    assert_allclose(found, peers, rtol=1e-12)


def test_intercept_and_slope_intervals_equal_statsmodels(table):
    found = cb.diagnose(table, outcome="y", score="bold").metrics.set_index("metric")
    z, family = logit(table.bold.to_numpy()), sm.families.Binomial()
    fits = {
        "calibration_intercept": sm.GLM(table.y, np.ones(600), family, offset=z),
        "calibration_slope": sm.GLM(table.y, sm.add_constant(z), family),
    }
    for name, model in fits.items():
        expected = model.fit(tol=1e-12).conf_int().iloc[-1]
        assert_allclose(found.loc[name, ["lower", "upper"]].astype(float), expected, atol=1e-6)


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
    ("labels", "event"),
    [
        (["no", "Yes"], None),
        ([False, True], None),
        ([-1, 1], None),
        (["ham", "spam"], "spam"),
        ([1, 0], 0),
    ],
)
def test_labels(labels, event):
    assert cb.brier_score(labels, [0.5, 1], pos_label=event) == 0.125


@pytest.mark.parametrize(
    ("y", "p", "message"),
    [
        ([0, 1], [0.5, np.nan], "1 missing value"),
        ([0, None], [0.5, 0.5], "1 missing value"),
        (pd.array([0, pd.NA]), [0.5, 0.5], "1 missing value"),
        ([0, 1], [-2.5, 1.5], "into probabilities"),
        ([0, 1], [12, 85], "into probabilities"),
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


def test_curves(table):
    bins = cb.calibration_curve(table.y, table.good, method="uniform", n_bins=4)
    assert_allclose(bins.observed, table.groupby(table.good // 0.25).y.mean())
    local = cb.calibration_curve(table.y, table.good, method="local")
    assert ((local.lower <= local.score) & (local.score <= local.upper)).mean() > 0.7
    assert (local.upper - local.lower).between(0.02, 0.35).all()
    moving = cb.calibration_curve(table.y, table.good, method="moving_average")
    assert moving.observed[0] == table.nsmallest(90, "good").y.mean()
    with pytest.raises(ValueError, match="no weighted form"):
        cb.calibration_curve(table.y, table.good, sample_weight=table.w)


def test_the_chapters_stream_runs_on_from_call_to_call():
    rows = cb.chapter.sim_data(seed=3)
    cb.chapter.set_seed(1)
    first, second = (cb.chapter.local_calib_score(rows.d, rows.p) for _ in range(2))
    assert first == cb.lcs(rows.d, rows.p, seed=1) != second


def test_the_chapters_ece_heeds_its_threshold():
    assert cb.chapter.e_calib_error([0, 0, 0, 1], [0.25] * 4, threshold=0.1) == 0


def test_an_event_label_that_never_occurs_is_mentioned():
    with pytest.warns(cb.CalibrationWarning, match="'Daed' never occurs"):
        cb.brier_score(["Dead"] * 2, [0.1, 0.2], pos_label="Daed")

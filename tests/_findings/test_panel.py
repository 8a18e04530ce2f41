import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.isotonic import IsotonicRegression

import calibridge as cb
from tests.helpers.diagnoses import diagnose


def test_few_clusters_get_a_warning_and_no_test(table):
    with pytest.warns(cb.CalibrationWarning) as caught:
        found = cb.diagnose(table, outcome="y", score="bold", cluster="site", n_resamples=20)
    assert {warning.message.code for warning in caught} == {"few_units"}
    assert found.tests.verdict.tolist() == ["inconclusive"]
    assert found.metrics.lower.isna().all()


def test_a_group_with_one_event_gets_a_warning_and_no_auc_interval(table):
    table.loc[:29, ["site", "y"]] = "small", 0
    table.loc[3, "y"] = 1
    with pytest.warns(cb.CalibrationWarning, match="Group 'small'") as caught:
        found = cb.diagnose(
            table, outcome="y", score="good", group="site", metrics="auc", n_resamples=20
        ).metrics
    assert [warning.message.code for warning in caught] == ["few_events"]
    assert found.group[found.lower.isna()].tolist() == ["small"]


def test_the_band_holds_95_percent_of_calibrated_curves(table):
    curves = diagnose(table, score="good", metrics="brier", n_resamples=400).curves
    band, draw = curves.query("curve == 'band' and 0.2 < at < 0.8"), np.random.default_rng(1)
    fits = [
        IsotonicRegression().fit(table.good, draw.random(600) < table.good).predict(band["at"])
        for _ in range(200)
    ]
    inside = (band.lower.to_numpy() <= fits) & (fits <= band.upper.to_numpy())
    assert inside.mean() == pytest.approx(0.95, abs=0.02)


def test_what_a_calibrated_model_would_score():
    # With one bin, ece is the size of a normal error whose sd is sqrt(0.25 / 10,000).
    rows = {"y": np.arange(10_000) % 2, "p": np.full(10_000, 0.5)}
    row = diagnose(rows, score="p", metrics="ece", n_resamples=1000).metrics.iloc[0]
    expected = 0.005 * np.array([0.674, 1.96])
    assert_allclose([row.calibrated_median, row.calibrated_upper], expected, rtol=0.1)

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.isotonic import IsotonicRegression
from statsmodels.stats.multitest import multipletests

import calibridge as cb


def diagnose(table, **options):
    return cb.diagnose(table, **{"outcome": "y", "score": ["good", "bold"]} | options)


def test_it_tells_a_calibrated_model_from_one_that_is_not(table):
    found = diagnose(table, metrics=["brier", "ece"], n_resamples=199, compare_calibrators=True)
    good, bold = found.tests.p_value
    assert good > 0.05
    assert bold < 0.005
    changes = found.calibrators.set_index(["score", "method"])
    assert changes.upper["bold", "platt"] < 0 < changes.upper["good", "platt"]
    assert changes.brier["bold", "none"] == pytest.approx(((table.bold - table.y) ** 2).mean())


def test_brier_intervals_match_normal_theory(table):
    found = diagnose(table, metrics="brier", n_resamples=20)
    good, bold = (table.good - table.y) ** 2, (table.bold - table.y) ** 2
    for row, losses in [(found.metrics.iloc[0], good), (found.differences.iloc[0], good - bold)]:
        expected = losses.mean() + np.array([-1.96, 1.96]) * losses.sem()
        assert_allclose([row.lower, row.upper], expected, atol=0.3 * losses.sem())


def test_weights_count_as_frequencies():
    counts = {"y": [0, 1, 0, 1], "p": [0.2, 0.2, 0.7, 0.7], "w": [800, 200, 300, 700]}
    found = cb.diagnose(counts, outcome="y", score="p", weight="w", metrics="brier", n_resamples=20)
    losses = pd.Series([0.04, 0.64, 0.49, 0.09]).repeat(counts["w"])
    row = found.metrics.iloc[0]
    assert row.standard_error == pytest.approx(losses.sem())
    assert row.upper - row.lower == pytest.approx(2 * 1.96 * losses.sem(), rel=0.01)


def test_results_depend_on_the_seed_alone(table):
    options = {"metrics": ["auc", "lcs"], "n_resamples": 40}
    both = diagnose(table, **options).metrics
    pd.testing.assert_frame_equal(diagnose(table, **options, n_jobs=2).metrics, both)
    pd.testing.assert_frame_equal(diagnose(table, **options, score="good").metrics, both[:2])
    assert not diagnose(table, **options, random_state=1).metrics.equals(both)


def test_each_group_is_measured_alone(table):
    found = diagnose(table, score="bold", group="site").metrics
    for site, rows in table.groupby("site"):
        assert_allclose(found.value[found.group == site], cb.calibration_metrics(rows.y, rows.bold))


def test_every_fault_is_named_with_its_column_and_count(table):
    table.loc[:70, "good"], table.loc[:135, "bold"] = np.nan, -0.01
    with pytest.raises(ValueError, match=r"(?s)'good' has 71 missing.*'bold'.*136 values outside"):
        diagnose(table)
    with pytest.warns(cb.CalibrationWarning, match="Dropped 71 of 600 rows"):
        found = diagnose(table, score="good", drop_missing=True)
    assert found.metrics.value[0] == pytest.approx(((table.good - table.y) ** 2).mean())


def test_tests_are_holm_adjusted_among_models_and_among_groups(table):
    tests = diagnose(table, metrics="brier", group="site", n_resamples=99).tests
    for _, family in tests.groupby(tests.group == "(all)"):
        assert_allclose(family.holm_p, multipletests(family.p_value, method="holm")[1])


def test_the_band_holds_95_percent_of_calibrated_curves(table):
    curves = diagnose(table, score="good", metrics="brier", n_resamples=400).curves
    band, draw = curves.query("curve == 'band' and 0.2 < at < 0.8"), np.random.default_rng(1)
    fits = [
        IsotonicRegression().fit(table.good, draw.random(600) < table.good).predict(band["at"])
        for _ in range(200)
    ]
    inside = (band.lower.to_numpy() <= fits) & (fits <= band.upper.to_numpy())
    assert inside.mean() == pytest.approx(0.95, abs=0.02)


def test_the_comparisons_interval_is_that_of_row_wise_differences():
    # Isotonic regression on four huge cells finds their rates, 0.2 and 0.7, in every fold.
    counts = {"y": [0, 1, 0, 1], "p": [0.4, 0.4, 0.5, 0.5], "w": [8e7, 2e7, 3e7, 7e7]}
    options = {"score": "p", "weight": "w", "metrics": "brier", "compare_calibrators": True}
    row = diagnose(counts, **options).calibrators.set_index("method").loc["isotonic"]
    changes = np.array([0.04 - 0.16, 0.64 - 0.36, 0.49 - 0.25, 0.09 - 0.25])
    error = np.sqrt(np.cov(changes, aweights=counts["w"], ddof=0) / 2e8)
    assert row.brier_change == pytest.approx(-0.04, abs=1e-6)
    assert row.upper - row.lower == pytest.approx(2 * 1.96 * error, rel=1e-3)


def test_what_a_calibrated_model_would_score():
    # With one bin, ece is the size of a normal error whose sd is sqrt(0.25 / 10,000).
    rows = {"y": np.arange(10_000) % 2, "p": np.full(10_000, 0.5)}
    row = diagnose(rows, score="p", metrics="ece", n_resamples=1000).metrics.iloc[0]
    expected = 0.005 * np.array([0.674, 1.96])
    assert_allclose([row.calibrated_median, row.calibrated_upper], expected, rtol=0.1)

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy.special import expit, logit
from scipy.stats import beta

import calibridge as cb
from benchmarks.designs import CURVES, DESIGNS
from calibridge._inference.metric_intervals import Interval, combined_interval
from tests.helpers.diagnoses import diagnose
from tests.helpers.rates import at_most


def test_brier_intervals_match_normal_theory(table):
    found = diagnose(table, metrics="brier", n_resamples=20)
    good, bold = (table.good - table.y) ** 2, (table.bold - table.y) ** 2
    for row, losses in [(found.metrics.iloc[0], good), (found.differences.iloc[0], good - bold)]:
        expected = losses.mean() + np.array([-1.96, 1.96]) * losses.sem()
        assert_allclose([row.lower, row.upper], expected, atol=0.3 * losses.sem())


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


@pytest.mark.simulation
@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
@pytest.mark.parametrize("design", ["independent", "repeated", "survey", "censored"])
def test_two_models_that_are_equally_good_are_seldom_told_apart(design):
    names, holds = ["brier", "log_loss", "auc", "calibration_slope", "ece"], []
    for seed in range(40):
        draw = np.random.default_rng([5, seed])
        table, options = DESIGNS[design](draw, CURVES["calibrated"])
        distinct, which = np.unique(table["p"], return_inverse=True)
        for name in "ab":
            table[name] = expit(logit(distinct) + draw.normal(0, 0.7, len(distinct)))[which]
        gaps = cb.diagnose(
            table, outcome="y", score=["a", "b"], metrics=names, n_resamples=1, **options
        ).differences
        holds.append((gaps.lower <= 0) & (gaps.upper >= 0))
    assert np.mean(holds, axis=0).min() >= 1 - at_most(0.05, 40)


def test_two_limits_combine_across_a_difference():
    found = combined_interval(1, Interval(0.7, 2.2), 0.5, Interval(0, 0.9))
    assert found[:2] == pytest.approx((0.5 - np.hypot(0.3, 0.4), 0.5 + np.hypot(1.2, 0.5)))


def counted(scores, events, rows, **options):
    table = {"p": np.repeat(scores, 2), "y": [1, 0] * len(scores)}
    table["cases"] = np.column_stack([events, np.subtract(rows, events)]).ravel()
    return cb.diagnose(table, outcome="y", score="p", weight="cases", **options)


@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
def test_the_margin_of_one_score_is_near_the_exact_one_sided_limit():
    found = counted([0.3], [350], 1000).tests.smallest_margin[0]
    assert found == pytest.approx(beta.ppf(0.95, 351, 650) - 0.3, abs=0.003)


def test_the_margin_holds_a_wiggle_that_loess_smooths_away():
    # In each decile of the scores the gap is 6 points, up and down in turn.
    expected = np.arange(11, 31)
    found = counted(expected / 100, expected + np.tile([6, 6, -6, -6], 5), 100, metrics="ece")
    assert 0.06 < found.tests.smallest_margin[0] < 0.09


@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
def test_an_errors_interval_allows_for_another_samples_scores():
    # No outcome is in doubt, but half the rows have a gap of 0.999 and half have next to none.
    found = counted([0.001, 0.999], [200, 200], 200, metrics="ece", n_resamples=1).metrics.iloc[0]
    assert (found.upper - found.lower) / 2 == pytest.approx(1.96 * 0.499 / np.sqrt(400), rel=0.1)

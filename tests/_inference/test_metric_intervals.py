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


@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
@pytest.mark.parametrize("design", [{}, {"sampling_weight": "w"}, {"cluster": "c"}], ids=str)
@pytest.mark.parametrize("seed", range(3))
def test_every_limit_is_a_possible_value(design, seed):
    draw = np.random.default_rng(seed)
    y = np.arange(14) % 2
    wrong = (
        abs(1 - y - draw.uniform(0, 0.02, 14)) if seed else np.where(np.arange(14) < 2, y, 1 - y)
    )
    table = {
        "y": y,
        "a": wrong,
        "b": 1 - wrong,
        "w": draw.uniform(1, 2, 14),
        "c": np.arange(14) // 2,
    }
    table["a"] = np.where(np.arange(14) == 5, 0.9, table["a"])
    found = cb.diagnose(table, outcome="y", score=["a", "b"], n_resamples=50, **design)
    shares = ["brier", "auc", "ece", "mce", "miscalibration", "discrimination", "uncertainty"]
    own, pairs = (t[t.metric.isin(shares)] for t in (found.metrics, found.differences))
    for limits in (
        own[["lower", "upper", "calibrated_upper"]],
        pairs[["lower", "upper"]].abs(),
        found.tests[["gap_lower", "smallest_margin"]],
        found.curves[["lower", "upper"]],
    ):
        assert 0 <= np.nanmin(limits) <= np.nanmax(limits) <= 1


@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
def test_auc_and_brier_have_intervals_unasked(table):
    found = diagnose(table)
    for frame in (found.metrics, found.differences):
        has_interval = frame.set_index("metric").lower.notna()
        assert has_interval[["auc", "brier"]].all()
        assert not has_interval[["log_loss", "ece"]].any()


@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
def test_hosmer_and_lemeshows_test_is_given_on_request():
    table = {"p": [0.1, 0.5], "n": [100, 100], "y": [16, 45], "c": [1, 2]}
    given = {"outcome": "y", "score": "p", "trials": "n", "n_bins": 2}
    found = cb.diagnose(table, metrics="hosmer_lemeshow", **given).metrics.iloc[0]
    assert found.value == pytest.approx(6**2 / 9 + 5**2 / 25)
    assert found.p_value == pytest.approx(np.exp(-5 / 2))  # a chi-square on 2 degrees of freedom
    assert "hosmer_lemeshow" not in set(cb.diagnose(table, **given).metrics.metric)
    with pytest.raises(cb.InputError, match="hosmer_lemeshow needs independent"):
        cb.diagnose(table, metrics="hosmer_lemeshow", cluster="c", **given)

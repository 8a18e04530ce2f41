import numpy as np
import pytest
from scipy.stats import norm

from benchmarks import training_rows as benchmark
from calibridge._findings import training_rows
from tests.helpers.diagnoses import diagnosis


@pytest.mark.parametrize("error", [1e-1, 1e-2, 3e-3, 1e-4])
@pytest.mark.parametrize("true_slope", [0, 0.3, 3])
@pytest.mark.slow
def test_new_rows_fall_in_the_region_under_once_in_200(error, true_slope):
    """By the midpoint rule, over normal z-statistics of the level and the slope."""
    levels, slopes = np.arange(0.00005, 0.2, 0.0001), np.arange(-3.9995, 9, 0.001)
    inside = training_rows._in_region(levels[:, None], slopes, error)
    chance = 2e-7 * norm.pdf(levels) @ inside @ norm.pdf(slopes, true_slope)
    assert 0 < chance < 0.0041


@pytest.mark.parametrize(("rows", "features"), [(300, 6), (3000, 6), (3000, 30)])
def test_a_fit_is_noticed_on_its_own_rows_whatever_the_metrics_and_not_on_others(rows, features):
    assert benchmark.is_flagged("own rows", rows, features, 0)
    assert not benchmark.is_flagged("new rows", rows, features, 0)


def test_round_scores_that_are_met_exactly_were_not_fitted():
    counts = {"p": np.array([0.1, 0.25]), "n": [10_000] * 2, "y": [1000, 2500]}
    assert diagnosis(counts, trials="n", metrics="brier", margin=0.02).passed


@pytest.mark.simulation
def test_honest_rows_are_seldom_taken_for_training_rows():
    assert np.mean([benchmark.honest_rate(design, 2000) for design in benchmark.DESIGNS]) <= 0.005

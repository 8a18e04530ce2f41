import numpy as np
import pytest
from scipy.integrate import quad
from scipy.stats import norm

from benchmarks import training_rows as benchmark
from calibridge._findings import training_rows
from tests.helpers.diagnoses import diagnosis


def test_new_rows_fall_in_the_region_under_once_in_200():
    def density(slope):
        level = min(training_rows._LEVEL, training_rows._PRODUCT / max(slope, 1e-9))
        return norm.pdf(slope) * (2 * norm.cdf(level) - 1)

    assert 0.0035 < quad(density, *training_rows._SLOPES, points=[0.022])[0] < 0.004


@pytest.mark.parametrize("rows", [300, 3000])
def test_a_fit_is_noticed_on_its_own_rows_whatever_the_metrics_and_not_on_others(rows):
    assert benchmark.is_flagged("own rows", rows, 6, 0)
    assert not benchmark.is_flagged("new rows", rows, 6, 0)


def test_round_scores_that_are_met_exactly_were_not_fitted():
    counts = {"p": np.array([0.1, 0.25]), "n": [10_000] * 2, "y": [1000, 2500]}
    assert diagnosis(counts, trials="n", metrics="brier", margin=0.02).passed


@pytest.mark.simulation
def test_honest_rows_are_seldom_taken_for_training_rows():
    assert np.mean([benchmark.honest_rate(design, 2000) for design in benchmark.DESIGNS]) <= 0.005

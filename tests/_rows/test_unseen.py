import numpy as np
import pytest
from scipy.stats import norm, t

import calibridge as cb
from benchmarks import heavy_weights
from calibridge._rows.design import Design
from calibridge._rows.rows import Rows
from calibridge._rows.units import Spread
from tests.helpers.rates import at_least

OUTCOMES = np.array([0, 0, 1, 1], np.int8)


def unseen(weights, times=1.0):
    design = Design(np.full(4, times), np.array(weights, float))
    return Rows(np.full(4, 0.5), OUTCOMES, design).spread(OUTCOMES * 1.0).unseen


def test_events_that_happen_to_be_light_by_hand():
    # Both classes' weights have a geometric mean of 2. The usual one is (1 + 16 + 4 + 4) / 9.
    assert unseen([1, 4, 2, 2]) == pytest.approx(2 * 2 * (25 / 9 - 2))


def test_many_light_events_are_no_accident():
    assert unseen([1, 4, 2, 2], times=100.0) == pytest.approx(3.69 * 4**2)


@pytest.mark.parametrize("weights", [[20, 20, 1, 1], [2, 2, 1, 4]])
def test_downsampling_and_heavy_events_add_nothing(weights):
    assert unseen(weights) == pytest.approx(0, abs=1e-12)


def test_the_wider_interval_is_taken():
    assert Spread(3, 10, 16).half_width() == pytest.approx(5 * norm.ppf(0.975))
    assert Spread(3, 1, 16).half_width() == pytest.approx(3 * t.ppf(0.975, 1))


@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
@pytest.mark.parametrize("design", [{}, {"stream": True}, {"imputation": "copy"}])
def test_heavy_rows_with_no_event_leave_a_right_model_possible(design):
    # At a risk of 5%, 30 rows have no event in a fifth of samples.
    place, copies = np.arange(3030), 1 + ("imputation" in design)
    table = {"y": (place % 20 == 0) & (place >= 30), "w": np.where(place < 30, 60, 1)}
    table = {name: np.tile(own, copies) for name, own in table.items()}
    table |= {"p": np.full(3030 * copies, 0.05), "copy": np.arange(3030 * copies) // 3030}
    asked = {"sampling_weight": "w", "metrics": "observed_expected"}
    found = cb.diagnose(table, outcome="y", score="p", **asked, **design).metrics.iloc[0]
    assert found.value == pytest.approx(3000 / 4800)
    assert found.value + 3 * found.standard_error < 1 < found.upper


@pytest.mark.simulation
@pytest.mark.parametrize("weights", heavy_weights.WEIGHTS)
def test_the_intervals_hold(weights):
    assert heavy_weights.coverage(weights, 400).min() >= at_least(0.95, 400)

import numpy as np
import pytest
from scipy.stats import norm, t

import calibridge as cb
from benchmarks import heavy_weights
from calibridge._rows.design import Design
from calibridge._rows.rows import Rows
from calibridge._rows.units import Spread
from tests.helpers.rates import at_least, at_most

OUTCOMES = np.array([0, 0, 1, 1], np.int8)


def unseen(weights, times=1.0):
    design = Design(np.full(4, times), np.array(weights, float))
    return Rows(np.full(4, 0.5), OUTCOMES, design).spread(OUTCOMES * 1.0).unseen


def test_events_that_happen_to_be_light_by_hand():
    # Both classes' weights have a geometric mean of 2. The usual one is (1 + 16 + 4 + 4) / 9.
    assert unseen([1, 4, 2, 2]) == pytest.approx(2 * 2 * (25 / 9 - 2))


def test_many_light_events_are_no_accident():
    # Over the common level of 2, the events' usual weight is at most this, and the others' is 1.7.
    most = (200 + 3.69 * 2**2) / (200 + 3.69 * 2)
    light, heavy = 2 * (1 + (most - 1) / 0.7 * np.array([-0.5, 1]))
    usual = (100 * light + 400 * heavy + 400 * 2) / 900
    assert unseen([1, 4, 2, 2], times=100.0) == pytest.approx(400 * (usual - 2))


@pytest.mark.parametrize(("score", "cases"), [(0.02, 1), (0.4, 3.69)])
def test_heavy_rows_lack_the_events_that_they_expect_or_what_chance_could_hide(score, cases):
    outcomes, design = OUTCOMES[:3], Design(np.array([50.0, 10, 10]), np.array([100.0, 1, 1]))
    rows = Rows(np.array([score, 0.5, 0.5]), outcomes, design)
    assert rows.spread(outcomes * 1.0).unseen == pytest.approx(cases * 100**2)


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


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(("shift", "is_found"), [(0, False), (1.5, True)])
def test_a_segment_is_judged_by_its_events_and_not_its_rate_of_sampling(shift, is_found, stream):
    asked = {"outcome": "y", "score": "p", "sampling_weight": "w", "feature": "segment"}
    for seed in range(3):
        table = heavy_weights.drawn("20%, 2%, 0.2% of non-events", seed, shift=shift)
        found = cb.diagnose(table, **asked, metrics="brier", margin=0.02, stream=stream)
        assert (found.features.p_value[0] < 0.05) == is_found
        assert found.objections.reason.isin(["scores", "segment"]).any() == is_found
        assert stream or bool(cb.fit_rule(table, **asked).feature) == is_found


@pytest.mark.slow
def test_a_band_of_scores_whose_events_were_all_missed():
    rates = heavy_weights.rates("by bands of the score", 25)
    assert rates[heavy_weights.NAMES].min() >= at_least(0.95, 25)


@pytest.mark.simulation
@pytest.mark.parametrize("design", heavy_weights.DESIGNS)
def test_intervals_hold_and_false_alarms_are_few(design):
    rates = heavy_weights.rates(design, 300)
    print(design, (100 * rates).round(1).to_dict())
    assert rates[heavy_weights.NAMES].min() >= at_least(0.95, 300)
    assert rates.drop(heavy_weights.NAMES).max() <= at_most(0.05, 300)

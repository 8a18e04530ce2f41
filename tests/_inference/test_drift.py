import numpy as np
import pandas as pd
import pytest

from benchmarks.drift import DESIGNS, first_alarm
from tests.helpers.drift import dated, watched

pytestmark = pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")


@pytest.mark.slow
@pytest.mark.parametrize("design", DESIGNS)
def test_false_alarms_are_rare(design):
    assert sum(first_alarm(seed, design, "none") < 24 for seed in range(40)) <= 2


def test_a_late_shift_is_caught():
    assert sum(18 <= first_alarm(seed, "independent", "shift") < 24 for seed in range(40)) >= 36


@pytest.mark.parametrize("design", ["independent", "repeated", "survey"])
def test_new_rows_leave_finished_periods_as_they_were(design):
    table = dated(design, "none")
    table.loc[table.month >= 18, "p"] /= 2
    if design == "survey":
        table.loc[table.month > 21, "sampling_weight"] *= 1000
    whole, earlier = watched(table).periods, watched(table[:22_300]).periods
    assert whole.alarm[21]
    pd.testing.assert_frame_equal(whole[:22], earlier[:22])


@pytest.mark.parametrize("cluster", [False, True])
def test_a_huge_table_does_not_alarm_within_the_margin(cluster):
    days = np.repeat(pd.date_range("2024-01-01", periods=6, freq="MS"), 20_000)
    table = pd.DataFrame({"day": days, "p": 0.1, "y": np.arange(len(days)) % 100 < 12})
    table = table.assign(cluster=table.index) if cluster else table
    rings = [watched(table, margin=margin).periods.alarm.any() for margin in (None, 0.005, 0.021)]
    assert rings == [True, True, False]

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


def counted(*periods):
    """Each period's scores, with their events and rows."""
    table = [
        (pd.Timestamp(2024, month, 1), p, y, cases)
        for month, kinds in enumerate(periods, 1)
        for p, events, rows in kinds
        for y, cases in [(1, events), (0, rows - events)]
    ]
    return pd.DataFrame(table, columns=["day", "p", "y", "cases"])


def wealth_by_hand(events, rows, p):
    """After one period, which has 1/25 of the stakes. The half staked on a slope is not yet bet."""
    odds = np.exp([sign * 1.6 / 2**k for sign in (1, -1) for k in range(9)])
    return (np.mean(odds**events / (1 - p + p * odds) ** rows) + 1) / 2 / 25


@pytest.mark.parametrize(("models", "needed"), [(["p"], 20), (["p", "q"], 40)])
def test_the_alarm_rings_when_the_e_process_has_grown_twenty_fold_for_each_model(models, needed):
    first = next(
        events for events in range(200, 400) if wealth_by_hand(events, 1000, 0.2) >= needed
    )
    assert wealth_by_hand(first - 1, 1000, 0.2) > 0.6 * needed
    for events in (first - 1, first):
        table = counted([(0.2, events, 1000)]).assign(q=0.2)
        assert watched(table, weight="cases", score=models).periods.alarm[0] == (events == first)


@pytest.mark.parametrize("design", [{}, {"sampling_weight": 1.0}])
def test_a_change_of_slope_rings_though_the_event_rate_is_right(design):
    table = counted([(0.2, 100, 500), (0.8, 400, 500)], [(0.2, 150, 500), (0.8, 350, 500)])
    periods = watched(table.assign(**design), weight="cases").periods
    assert periods.observed_expected.tolist() == pytest.approx([1, 1])
    assert periods.alarm.tolist() == [False, True]

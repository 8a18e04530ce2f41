import pytest

import calibridge as cb
from tests.helpers.drift import dated, watched

pytestmark = pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")


def test_the_finding_names_the_period_and_the_direction(tmp_path):
    table = dated("independent", "shift")
    found = watched(table)
    first = found.periods[found.periods.alarm].period.iloc[0]
    text = " ".join(str(found).split())
    assert "2025-07" <= first <= "2025-09"
    assert f"began to show in {first}" in text
    assert "In that month its scores were too low" in text
    january = table[table.month == 0]
    assert list(found.periods.iloc[0, 1:5]) == pytest.approx(
        ["2024-01", 1000, january.y.sum(), january.y.sum() / january.p.sum()]
    )
    cb.write_report(found, tmp_path / "report.html")
    assert "Over time" in (tmp_path / "report.html").read_text("utf-8")
    assert "no alarm of drift in 2024-01 to 2025-12" in " ".join(
        str(watched(dated("independent", "none"))).split()
    )


@pytest.mark.parametrize(
    ("days", "period", "labels"),
    [
        (["2024-12-30", "2024-12-29"], "week", ["2024-W52", "2025-W01"]),
        (["31.03.2024", "01.04.2024"], "quarter", ["2024-Q1", "2024-Q2"]),
        ([20240331, 20240401], "month", ["2024-03", "2024-04"]),
        (["2024-03-31T23:30-05:00", "2024-04-01T00:30+02:00"], "day", ["2024-03-31", "2024-04-01"]),
    ],
)
def test_periods_follow_the_calendar(days, period, labels):
    table = {"day": days * 5, "y": [0, 1] * 5, "p": [0.5] * 10}
    assert list(watched(table, period=period).periods.period) == labels


@pytest.mark.parametrize(
    ("days", "options", "message"),
    [
        (["03/04/2024", "04/05/2024"], {}, "day or the month first"),
        ([1, 2], {}, "must hold dates"),
        (["2024-01-01"] * 2, {"period": "hour"}, "period"),
        (["2024-01-01"] * 2, {"follow_up": "t", "horizon": 1}, "date and follow_up"),
    ],
)
def test_what_cannot_be_watched_is_refused(days, options, message):
    with pytest.raises(cb.InputError, match=message):
        watched({"day": days, "y": [0, 1], "p": [0.2, 0.7], "t": [1, 2]}, **options)

import pandas as pd
import pytest

import calibridge as cb
from calibridge._tables.dates import date_order


@pytest.mark.parametrize(
    "dates",
    [
        ["2024-01-13", "2023-12-02", "2024-02-01 10:00"],
        ["13/01/2024", "2/12/2023", "1/2/2024"],
        ["1/13/2024", "12/2/2023", "2/1/2024"],
        ["10", "9", "11"],
        pd.to_datetime(["2024-01-13", "2023-12-02", "2024-02-01"]),
        ["03/04/2024", "13/03/2024", "01/05/2024"],
        ["04/03/2024", "03/13/2024", "05/01/2024"],
        ["3.4.2024 9:30", "13.3.2024 10:00", "1.5.2024 0:00"],
        ["03042024", "13032024", "01052024"],
        [3042024, 13032024, 1052024],
        [20240403, 20240313, 20240501],
        ["3 Mar 2024 10:00", "3 Mar 2024 9:30", "1 Dec 2024"],
        ["Q1 2024", "Q4 2023", "Q2 2024"],
        ["01.2024", "12.2023", "02.2024"],
    ],
)
def test_dates_are_ordered_by_time_and_not_as_text(dates):
    assert date_order(pd.Series(dates)).tolist() == [1, 0, 2]


@pytest.mark.parametrize(
    ("dates", "message"),
    [
        (["03/04/2024", "04/03/2024"], "day or the month first, as in '03/04/2024'"),
        (["03042024", "04032024"], "day or the month first, as in '03042024'"),
        (["13/04/2024", "04/13/2024"], "day first in '13/04/2024', and the month first in '04/13"),
        (["03/04/24", "04/03/24"], "has '03/04/24'"),
        (["03-04-05", "04-03-05"], "has '03-04-05'"),
    ],
)
def test_doubtful_dates_are_refused(dates, message):
    with pytest.raises(cb.InputError, match=message):
        date_order(pd.Series(dates))


def periods_of(data, **options):
    found = cb.diagnose(data, outcome="y", score="good", date="d", metrics="brier", **options)
    return found.settings.period, found.periods["period"].tolist(), found.periods["rows"].tolist()


MONTHS = "month", ["2023-12", "2024-03"], [200, 400]
QUARTERS = "quarter", ["2023-Q4", "2024-Q1"], [200, 400]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("later", "earlier", "expected"),
    [
        ("3 Mar 2024", "31 December 2023", MONTHS),
        ("Sunday, March 3rd, 2024", "Dec. 1, 2023 11:30 PM", MONTHS),
        ("03MAR2024:10:00:00", "01-dec-2023", MONTHS),
        ("3\xa0Mar\xa02024", "1 Dec 2023 9:30\u202fPM", MONTHS),
        ("Mar-2024", "December 2023", MONTHS),
        (202403, 202312, MONTHS),
        ("2024m3", "2023m12", MONTHS),
        ("2024-W10", "2023-W50", MONTHS),
        ("2024Q1", "2023-q4", QUARTERS),
        ("Q1 2024", "Q4/2023", QUARTERS),
        (pd.Period("2024Q1"), pd.Period("2023Q4"), QUARTERS),
        (2024, 2023, ("year", ["2023", "2024"], [200, 400])),
    ],
)
def test_each_form_gives_its_periods(table, later, earlier, expected, stream):
    assert periods_of(table.assign(d=[later, earlier, later] * 200), stream=stream) == expected


def test_a_period_is_no_shorter_than_the_dates_tell(table):
    rows = table.assign(d=["2024Q1", "2023Q4", "2024Q1"] * 200)
    assert periods_of(rows, period="year")[1] == ["2023", "2024"]
    with pytest.warns(cb.CalibrationWarning, match="only the quarter, so it is not split by week"):
        assert periods_of(rows, period="week") == QUARTERS


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("cell", "words"),
    [
        (1709424000000, "look like milliseconds since 1970"),
        (1709424000.5, "look like seconds since 1970"),
        (45354, "look like days since 1900"),
        ("3 Mar 24", "has '3 Mar 24'"),
        ("Mar-24", "has 'Mar-24'"),
        ("31 Feb 2024", "has '31 Feb 2024'"),
        ("NA", "600 missing values"),
    ],
)
def test_dates_that_would_need_a_guess(table, cell, words, stream):
    with pytest.raises(cb.InputError, match=words):
        periods_of(table.assign(d=cell), stream=stream)


@pytest.mark.parametrize(
    ("shown", "later", "earlier", "expected"),
    [
        ("%tdDD/NN/CCYY", 23438, 23375, MONTHS),  # 3 March 2024 and 31 December 2023
        ("%tcDDmonCCYY_HH:MM", 23438 * 864e5, 23375 * 864e5, MONTHS),
        ("%tw", 64 * 52 + 9, 64 * 52 - 1, MONTHS),
        ("%tm", 770, 767, MONTHS),
        ("%tqCCYY-!Qq", 256, 255, QUARTERS),
    ],
)
def test_statas_dates(table, tmp_path, shown, later, earlier, expected):
    pyreadstat = pytest.importorskip("pyreadstat")
    rows = table.assign(d=[later, earlier, later] * 200).astype({"d": float})
    rows.loc[600] = rows.loc[0].mask(rows.columns == "d")
    rows = rows[["y", "good", "d"]].astype(float)
    pyreadstat.write_dta(rows, str(path := tmp_path / "t.dta"), variable_format={"d": shown})
    with pytest.warns(cb.CalibrationWarning, match="Dropped 1 "):
        assert periods_of(path, drop_missing=True) == expected
    assert cb.read_table(path).d.dt.year[:2].tolist() == [2024, 2023]

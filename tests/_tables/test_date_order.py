import pandas as pd
import pytest

import calibridge as cb
from calibridge._tables.date_order import date_order


@pytest.mark.parametrize(
    "dates",
    [
        ["2024-01-13", "2023-12-02", "2024-02-01 10:00"],
        ["13/01/2024", "2/12/2023", "1/2/2024"],
        ["1/13/2024", "12/2/2023", "2/1/2024"],
        ["10", "9", "11"],
        pd.to_datetime(["2024-01-13", "2023-12-02", "2024-02-01"]),
    ],
)
def test_dates_are_ordered_by_time_and_not_as_text(dates):
    assert date_order(pd.Series(dates)).tolist() == [1, 0, 2]


@pytest.mark.parametrize(
    "dates",
    [
        ["03/04/2024", "13/03/2024", "01/05/2024"],
        ["04/03/2024", "03/13/2024", "05/01/2024"],
        ["3.4.2024 9:30", "13.3.2024 10:00", "1.5.2024 0:00"],
        ["03042024", "13032024", "01052024"],
        [3042024, 13032024, 1052024],
        [20240403, 20240313, 20240501],
        ["01.2024", "12.2023", "02.2024"],
    ],
)
def test_dates_are_ordered_in_time(dates):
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

"""A column of dates: its order in time, and its calendar periods."""

import numpy as np
import pandas as pd

from calibridge._errors import InputError
from calibridge._numerics.arrays import Indices

_YEAR_FIRST = r"(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d"
#: Each period's name in pandas, and the form of its label.
PERIODS = {
    "day": ("D", "%Y-%m-%d"),
    "week": ("W", "%G-W%V"),
    "month": ("M", "%Y-%m"),
    "quarter": ("Q", "%Y-Q{quarter}"),
    "year": ("Y", "%Y"),
}
_COMPACT = {
    r"^(0?[1-9]|1[0-2])[-/.]((?:19|20)\d\d)$": r"\2-\1-01",
    r"^([0-3]?\d)([0-3]\d)((?:19|20)\d\d)$": r"\1/\2/\3",
}


def date_order(column: pd.Series) -> Indices:
    """Each row's rank among the distinct dates, times or numbers in a column with none missing."""
    codes, distinct = pd.factorize(column)
    values = pd.Series(distinct)
    if values.dtype.kind in "iuf" and values.between(1_011_900, 31_122_099).all():
        values = values.astype(str).str.removesuffix(".0")  # perhaps 03042024
    if values.dtype.kind not in "iufmM" and not isinstance(values.dtype, pd.PeriodDtype):
        values = _read(values.astype(str).str.strip(), column.name)
    return pd.factorize(values, sort=True)[0][codes]


def period_codes(column: pd.Series, period: str) -> tuple[Indices, list[str]]:
    """Each row's period, numbered in time, and their labels. A time counts in its own zone."""
    codes, distinct = pd.factorize(column)
    values = as_dates(pd.Series(distinct, name=column.name))
    frequency, form = PERIODS[period]
    numbers, periods = pd.factorize(values.dt.to_period(frequency), sort=True)
    labels = [day.strftime(form).format(quarter=day.quarter) for day in periods.start_time]
    return numbers[codes], labels


def looks_like_dates(values: pd.Series) -> bool:
    if isinstance(values.dtype, pd.PeriodDtype):
        return True
    year_first, year_last = r"\d{4}([-/.]\d\d?){2}", r"(\d\d?[-/.]){2}\d{4}"
    return bool(day_texts(values).str.fullmatch(f"{year_first}|{year_last}").all())


def as_dates(values: pd.Series) -> pd.Series:
    """Each on its own clock, with no zone. Text is read to the day, and may not be missing."""
    if isinstance(values.dtype, pd.PeriodDtype):
        return values.dt.start_time
    if values.dtype.kind != "M":
        values = _read(day_texts(values), values.name, needs_days=True)
    return pd.Series(pd.DatetimeIndex(values).tz_localize(None))


def day_texts(values: pd.Series) -> pd.Series:
    """Dates as they are written, without any time of day."""
    text = values.astype(str).str.strip().str.removesuffix(".0")
    return text.str.replace(r"[T ]\d\d?:\d\d.*", "", regex=True)


def _read(text: pd.Series, name: object, *, needs_days: bool = False) -> pd.Series:
    written = text
    # As numbers, 03.2024 and 03042024 would sort by month or day.
    for compact, spelt in _COMPACT.items():
        if text.str.fullmatch(compact).all() and not text.str.fullmatch(_YEAR_FIRST).all():
            text = text.str.replace(compact, spelt, regex=True)
    numbers = pd.to_numeric(text, errors="coerce")
    if numbers.notna().all() and not needs_days:
        return numbers
    year_last = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})\b"
    orders = (r"\3-\2-\1", r"\3-\1-\2")
    spellings = [text.str.replace(year_last, order, regex=True) for order in orders]
    readings = [pd.to_datetime(s, format="ISO8601", errors="coerce", utc=True) for s in spellings]
    whole = [reading for reading in readings if reading.notna().all()]
    if not whole:
        if (readings[0].notna() | readings[1].notna()).all():
            day, month = (written[reading.isna()].iloc[0] for reading in reversed(readings))
            raise InputError(
                f"Column {name!r} has the day first in {day!r}, and the month first in {month!r}."
            )
        wrong = written[min(readings, key=lambda reading: reading.isna().sum()).isna()].iloc[0]
        raise InputError(
            f"Column {name!r} must hold dates such as 2024-03-31, "
            f"{'or numbers, ' * (not needs_days)}"
            f"but has {wrong[:40]!r}."
        )
    first, last = (reading if needs_days else reading.rank() for reading in (whole[0], whole[-1]))
    if not np.array_equal(first, last):
        raise InputError(
            f"Column {name!r} could have the day or the month first, as in "
            f"{written[whole[0] != whole[-1]].iloc[0]!r}. Write dates as 2024-03-31."
        )
    return whole[0]

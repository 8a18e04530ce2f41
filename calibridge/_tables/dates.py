"""Dates, however people write them: their order in time, and their calendar periods."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from calibridge._cautions import caution
from calibridge._errors import InputError
from calibridge._numerics.arrays import Floats, Indices

#: From short to long, each period's name in pandas and the form of its label.
PERIODS = {
    "day": ("D", "%Y-%m-%d"),
    "week": ("W", "%G-W%V"),
    "month": ("M", "%Y-%m"),
    "quarter": ("Q", "%Y-Q{quarter}"),
    "year": ("Y", "%Y"),
}
_YEAR, _MONTH = r"((?:19|20)\d\d)", "(0?[1-9]|1[0-2])"
_NAME = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY, _GAP = r"\d\d?(?:st|nd|rd|th|\.)?", "[-/, ]*"
_NAMED_DAY = (
    rf"(?:[a-z]+,? )?(?:{_DAY}{_GAP}{_NAME}{_GAP}|{_NAME}{_GAP}{_DAY}[-/, ]+)\d{{4}}"
    rf"|\d{{4}}{_GAP}{_NAME}{_GAP}\d\d?"
)
_CLOCK = r"[T :]\d\d?:\d\d.*"
_COUNTS = {
    r"\d{5}": "days since 1900, 1960 or 1970",
    r"1[0-8]\d{8}": "seconds since 1970",
    r"1\d{12}": "milliseconds since 1970",
    r"1\d{15}|1\d{18}": "microseconds or nanoseconds since 1970",
}


def _by_pandas(found: re.Match[str]) -> str:
    day = pd.to_datetime(found[0], format="mixed", errors="coerce")
    return found[0] if pd.isna(day) else str(day.date())


#: If all of a column has one of these forms: what each cell spans, and how to write its first day.
_FORMS: list[tuple[str, str, str | Callable[[re.Match[str]], str]]] = [
    (rf"{_YEAR}(?:0[1-9]|1[0-2])[0-3]\d", "day", r"\g<0>"),
    (rf"([0-3]?\d)([0-3]\d){_YEAR}", "day", r"\1/\2/\3"),
    (_NAMED_DAY, "day", _by_pandas),
    (rf"{_YEAR}-?W(\d\d)", "week", lambda m: _monday(int(m[1]), int(m[2]))),
    (rf"{_MONTH}[-/.]{_YEAR}", "month", r"\2-\1-01"),
    (rf"{_YEAR}[-/m]{_MONTH}", "month", r"\1-\2-01"),
    (rf"{_YEAR}(0[1-9]|1[0-2])", "month", r"\1-\2-01"),
    (rf"{_NAME}{_GAP}{_YEAR}|{_YEAR}{_GAP}{_NAME}", "month", _by_pandas),
    (rf"{_YEAR}[-/ ]?Q([1-4])", "quarter", lambda m: f"{m[1]}-{3 * int(m[2]) - 2}-01"),
    (rf"Q([1-4])[-/ ]?{_YEAR}", "quarter", lambda m: f"{m[2]}-{3 * int(m[1]) - 2}-01"),
    (_YEAR, "year", r"\1-01-01"),
]


def _monday(year: int, week: int) -> str:
    fourth = pd.Timestamp(year, 1, 4)  # which is always in the first week
    return str((fourth + pd.Timedelta(days=7 * (week - 1) - fourth.weekday())).date())


def date_order(column: pd.Series) -> Indices:
    """Each row's rank among the distinct dates, times or numbers in a column with none missing."""
    codes, distinct = pd.factorize(column)
    values = pd.Series(distinct)
    if values.dtype.kind in "iuf" and values.between(1_011_900, 31_122_099).all():
        values = values.astype(str).str.removesuffix(".0")  # perhaps 03042024
    if values.dtype.kind not in "iufmM" and not isinstance(values.dtype, pd.PeriodDtype):
        values = read_dates(values.rename(column.name), only_order=True)[0]
    return pd.factorize(values, sort=True)[0][codes]


def period_codes(column: pd.Series, asked: str | None) -> tuple[Indices, list[str], str]:
    """Each row's period, numbered in time; their labels; and their kind."""
    codes, distinct = pd.factorize(column)
    days, span = as_dates(pd.Series(distinct, name=column.name))
    period = max(asked or "month", span, key=list(PERIODS).index)
    if asked not in (None, period):
        caution(
            "column_guessed",
            f"Column {column.name!r} gives only the {span}, so it is not split by {asked}.",
        )
    numbers, periods = pd.factorize(days.dt.to_period(PERIODS[period][0]), sort=True)
    return numbers[codes], [_label(day, period) for day in periods.start_time], period


def _label(day: pd.Timestamp, period: str) -> str:
    return str(day.strftime(PERIODS[period][1]).format(quarter=day.quarter))


def looks_like_dates(values: pd.Series) -> bool:
    """Digits alone are more likely codes, and so is 2010-11."""
    forms = r"\d{4}([-/.]\d\d?){2}", r"(\d\d?[-/.]){2}\d{4}", _NAMED_DAY
    is_day = day_texts(values).str.fullmatch(f"(?:{'|'.join(forms)})", case=False)
    return isinstance(values.dtype, pd.PeriodDtype) or bool(is_day.all())


def as_dates(values: pd.Series) -> tuple[pd.Series, str]:
    """Each on its own clock, with no zone; and the period that each stands for. None is missing."""
    if values.dtype.kind == "M":
        return pd.Series(pd.DatetimeIndex(values).tz_localize(None)), "day"
    refuse_counts(text := day_texts(values))
    days, span = read_dates(text)
    return days.reset_index(drop=True), span


def day_numbers(values: pd.Series) -> Floats:
    """Whole days since 1970."""
    return (as_dates(values)[0] - pd.Timestamp(0).as_unit("s")).dt.days.to_numpy(float)


def day_texts(values: pd.Series) -> pd.Series:
    """Dates as they are written, without any time of day."""
    if isinstance(values.dtype, pd.PeriodDtype):
        long = {"M": "month", "Q": "quarter", "Y": "year"}.get(values.array.freqstr[0], "day")
        return values.dt.start_time.map(lambda day: _label(day, long))
    text = _plain_text(values).str.removesuffix(".0")
    return text.str.replace(_CLOCK, "", regex=True)


def _plain_text(values: pd.Series) -> pd.Series:
    """Spreadsheets and web pages put no-break spaces in dates."""
    return values.astype(str).str.normalize("NFKC").str.strip()


def refuse_counts(text: pd.Series) -> None:
    """Programs count time from different days, and in different zones."""
    for form, unit in _COUNTS.items():
        if re.fullmatch(rf"({form})(\.\d+)?", first := text.iloc[0]):
            raise InputError(
                f"Column {text.name!r} has numbers such as {first}, which look like {unit}. Write "
                "them as dates such as 2024-03-31; pandas' to_json needs date_format='iso'."
            )


def read_dates(written: pd.Series, *, only_order: bool = False) -> tuple[pd.Series, str]:
    """The instants in UTC, and the period that each stands for. For an order, numbers will do."""
    text, span, name = _plain_text(written), "day", written.name
    days = text.str.replace(_CLOCK, "", regex=True)
    for form, own_span, spelt in _FORMS:
        pattern = re.compile(f"^(?:{form})$", re.IGNORECASE)
        if all(map(pattern.match, distinct := days.unique())):
            first_days = {day: pattern.sub(spelt, day) for day in distinct}
            clocks = text.str.extract(f"({_CLOCK})", expand=False).str.replace(
                r"^.", " ", regex=True
            )
            text, span = days.map(first_days) + clocks.fillna(""), own_span
            break
    if only_order and (numbers := pd.to_numeric(text, errors="coerce")).notna().all():
        return numbers, span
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
            f"Column {name!r} must hold {'numbers, or ' * only_order}dates in one form, such as "
            f"2024-03-31, but has {wrong[:40]!r}."
        )
    first, last = (reading.rank() if only_order else reading for reading in (whole[0], whole[-1]))
    if not np.array_equal(first, last):
        raise InputError(
            f"Column {name!r} could have the day or the month first, as in "
            f"{written[whole[0] != whole[-1]].iloc[0]!r}. Write dates as 2024-03-31."
        )
    return whole[0].dt.tz_localize(None), span

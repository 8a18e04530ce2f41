"""Features that hold numbers or dates, but arrive as text."""

import pandas as pd
import pyarrow as pa

from calibridge._cautions import caution
from calibridge._errors import InputError
from calibridge._rows.checks import count
from calibridge._tables.dates import looks_like_dates, read_dates
from calibridge._tables.numbers import EITHER_MARK, are_versions, parse_cells, split_units
from calibridge._tables.source import is_text

_MAY_BE_NUMBER = r"(?:[-+(<>=~ $€£¥₹]|[A-Z]{3} )*[.,]?\d.*|[A-Za-z.]+ \d.*\d{4}.*"


def retyped(column: pd.Series, most_categories: int) -> pd.Series:
    """Dates or numbers, if the text has one reading and too many values for categories."""
    text = column.dropna().astype(str).str.strip()
    like_numbers = text.str.fullmatch(_MAY_BE_NUMBER)
    if like_numbers.sum() <= len(text) / 2:
        return column
    is_varied = text[like_numbers].nunique() > most_categories
    words = text[~like_numbers]
    values = _values(text[like_numbers]) if is_varied and words.nunique() <= 3 else None
    other = (
        f"{count(len(words), 'other value')}, such as {words.iloc[0][:40]!r}" if len(words) else ""
    )
    subject, first = f"Column {column.name!r}", text[like_numbers].iloc[0][:40]
    if values is not None:
        kind = "dates" if values.dtype.kind == "M" else "numbers"
        missing = f" Taken as missing: {other}." if other else ""
        caution(
            "column_guessed",
            f"{subject} is taken as {kind}: {first!r} is {values.iloc[0]}.{missing}",
        )
        return values.reindex(column.index)
    if is_varied or other:
        cause = f"among its numbers it has {other}" if other else f"it has cells such as {first!r}"
        caution(
            "column_guessed",
            f"{subject} is taken as categories, since {cause}. If it holds amounts or dates, "
            "write them as 2607.93 or 2024-03-31, and leave missing ones empty.",
        )
    return column


def _values(text: pd.Series) -> pd.Series | None:
    try:
        return read_dates(text)[0] if looks_like_dates(text) else amounts_of(text)
    except InputError:  # it has two readings
        return None


def unit_of(column: pd.Series) -> str:
    """Days for durations, or the first that its numbers are written with, other than per cent."""
    if column.dtype.kind in "biufmM":
        return "days" * (column.dtype.kind == "m")
    text = column.dropna()[:1000].astype(str).str.strip().to_numpy(object)
    units = split_units(pa.chunked_array([text], pa.string()))[1]
    return next((unit.strip() for unit in units if unit not in ("", "%")), "")


def amounts_of(text: pd.Series) -> pd.Series | None:
    """If all are numbers, in at most one unit. A percentage is a share, as it is in a file."""
    cells = pa.chunked_array([text.to_numpy(object)], pa.string())
    bare, units = split_units(cells)
    numbers = parse_cells(cells if units == ["%"] else bare, str(text.name), None, EITHER_MARK)
    are_codes = text.str.match(r"0\d|\d{16,}$").any() or are_versions([cells])
    if len(units) > 1 or is_text(numbers) or are_codes:
        return None
    return pd.Series(numbers.to_numpy(), text.index, float)

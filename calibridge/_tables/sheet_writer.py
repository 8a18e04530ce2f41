"""Write an xlsx sheet, with text in place of any value that a cell would change."""

import math
import re
from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow as pa
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell

from calibridge._errors import InputError, errors_about
from calibridge._tables.cells import as_text, decoded

_ROWS, _COLUMNS, _CELL_LENGTH = 1_048_576, 16_384, 32_767
_DIGITS = 15  # that Excel keeps of a number that is typed or edited
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_ADVICE = "write CSV or Parquet."


def write_workbook(path: Path, names: list[str], batches: Iterable[pa.Table]) -> None:
    if len(names) > _COLUMNS:
        raise InputError(f"An xlsx sheet holds {_COLUMNS:,} columns; {_ADVICE}")
    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    try:
        sheet.append([_cell(sheet, name, name) for name in names])
        rows = 1
        for batch in batches:
            if (rows := rows + len(batch)) > _ROWS:
                raise InputError(f"An xlsx sheet holds {_ROWS:,} rows; {_ADVICE}")
            for part in batch.to_batches(2000):  # cells take far more memory than Arrow does
                columns = zip(names, pa.table(part).columns, strict=True)
                for row in zip(*(_cells(sheet, *named) for named in columns), strict=True):
                    sheet.append(row)
    finally:
        # Also after an error, since only saving closes the sheet's own scratch file.
        book.save(path)


def _cells(sheet: Any, name: str, column: pa.ChunkedArray) -> list[Any]:
    texts = as_text(column, name).to_pylist()
    with errors_about(f"Column {name!r}"):
        return [_cell(sheet, *both) for both in zip(_values(decoded(column)), texts, strict=True)]


def _values(column: pa.ChunkedArray) -> list[Any]:
    """None where only the text will do."""
    kind = column.type
    if pa.types.is_temporal(kind) and not getattr(kind, "tz", None):
        return [_time(scalar) for scalar in column]
    is_number = pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    return column.to_pylist() if is_number or pa.types.is_boolean(kind) else [None] * len(column)


def _time(scalar: pa.Scalar) -> Any:
    """A sheet counts milliseconds from 1900, and shows no negative time."""
    if not scalar.is_valid:
        return None
    per_millisecond = {"us": 10**3, "ns": 10**6}.get(getattr(scalar.type, "unit", ""))
    if per_millisecond and scalar.value % per_millisecond:
        return None
    try:
        value = scalar.as_py()
    except (OverflowError, ValueError):  # beyond the year 9999
        return None
    if isinstance(value, timedelta):
        return value if 0 <= value.days < 100_000 else None
    return value if isinstance(value, time) or getattr(value, "year", 0) >= 1900 else None


def _cell(sheet: Any, value: Any, text: str | None) -> Any:
    if not text:
        return None
    if isinstance(value, bool | date | datetime | time | timedelta):
        return value
    if len(text) > _CELL_LENGTH or _NOT_IN_XML.search(text):
        raise InputError(f"An xlsx cell cannot hold {text[:40]!r}; {_ADVICE}")
    cell = WriteOnlyCell(sheet, text)
    # Left to itself, openpyxl rounds a double to 16 digits and makes "=1+1" a formula.
    cell.data_type = "n" if _is_kept_as_number(value) else "s"
    return cell


def _is_kept_as_number(value: Any) -> bool:
    if isinstance(value, float):
        return math.isfinite(value)
    if isinstance(value, int | Decimal):
        return abs(value) < 10**_DIGITS and Decimal(f"{float(value):.{_DIGITS}g}") == value
    return False

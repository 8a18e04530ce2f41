"""Excel workbooks."""

import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import datetime, time
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

import openpyxl
import pyarrow as pa

from calibridge._errors import InputError, parsing
from calibridge._files import check_size
from calibridge._tables import limits
from calibridge._tables.header import LEADING_ROWS, find_header
from calibridge._tables.numbers import marks_in
from calibridge._tables.source import LoadedSource, choose_table, count_matches

_KIND = "an xlsx workbook"


def read_workbook(path: Path, wanted: Sequence[str], table: str | None) -> LoadedSource:
    with parsing(_KIND), zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
    check_size(unpacked, limits.UNPACKED_BYTES, "Its unpacked size")
    # openpyxl warns of styles and validations that it skips, which hold no data.
    with warnings.catch_warnings(action="ignore", category=UserWarning), path.open("rb") as file:
        with parsing(_KIND):
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        with closing(book):
            sheets = {sheet.title: _split_at_header(sheet, wanted) for sheet in book.worksheets}
            matches = {t: count_matches(wanted, names) for t, (names, _) in sheets.items() if names}
            names, rows = sheets[choose_table(matches, table, "sheet")]
            columns = list(zip_longest(names, *rows))
    kept = [column for column in columns if any(cell not in (None, "") for cell in column)]
    leading = chain.from_iterable(column[1:LEADING_ROWS] for column in kept)
    marks = marks_in(cell for cell in leading if isinstance(cell, str))
    source = LoadedSource([c[0] or "" for c in kept], [_as_array(c[1:], marks) for c in kept])
    source.marks = marks
    return source


def _split_at_header(sheet: Any, wanted: Sequence[str]) -> tuple[list[str], Iterator[Any]]:
    rows = _filled_rows(sheet)
    leading = list(islice(rows, LEADING_ROWS))
    if not leading:
        return [], rows
    texts = [["" if cell is None else str(cell) for cell in row] for row in leading]
    header = find_header(texts, wanted)
    return texts[header], chain(leading[header + 1 :], rows)


def _filled_rows(sheet: Any) -> Iterator[tuple[Any, ...]]:
    sheet.reset_dimensions()  # some programs state them wrongly
    width = 1
    with parsing(_KIND):
        for height, row in enumerate(sheet.iter_rows(values_only=True), start=1):
            width = max(width, len(row))
            if height * width > limits.SHEET_CELLS:
                raise InputError(f"A sheet is beyond the limit of {limits.SHEET_CELLS:,} cells.")
            if any(cell is not None and str(cell).strip() for cell in row):
                yield row


def _as_array(cells: tuple[Any, ...], marks: frozenset[str]) -> pa.Array:
    """One type for the column: its cells' own, or text if they differ."""
    kinds = set(map(type, cells)) - {type(None)}
    if kinds == {datetime} and all(cell.time() == time() for cell in filter(None, cells)):
        return pa.array([cell and cell.date() for cell in cells])  # Excel has no plain dates
    if len(kinds) == 1 or kinds == {int, float}:
        try:
            return pa.array(cells)
        except (pa.ArrowInvalid, OverflowError):
            pass  # whole numbers too long for a double, which text keeps
    has_commas = "," in marks | marks_in(cell for cell in cells if isinstance(cell, str))
    return pa.array([None if c is None else _as_text(c, has_commas) for c in cells], pa.string())


def _as_text(cell: Any, among_decimal_commas: bool) -> str:
    # There a true number such as 1.234 would look like thousands, without a fourth decimal.
    if among_decimal_commas and isinstance(cell, float) and round(cell, 3) == cell:
        return f"{cell:.4f}"
    return str(cell)

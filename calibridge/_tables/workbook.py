"""Excel workbooks."""

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime, time, timedelta
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import column_index_from_string

from calibridge._errors import InputError, parsing
from calibridge._files import check_size
from calibridge._rows.spelling import spelling
from calibridge._tables import limits
from calibridge._tables.header import LEADING_ROWS, find_header, mention_header
from calibridge._tables.numbers import marks_in
from calibridge._tables.source import (
    FOOTNOTE,
    LoadedSource,
    Reading,
    choose_table,
    count_matches,
    mention_footnotes,
)

_KIND = "an xlsx workbook"
_COLUMN = re.compile(rb' r="([A-Z]{1,3})\d')


def read_workbook(path: Path, wanted: Sequence[str], reading: Reading) -> LoadedSource:
    header_row = reading.header_row
    # openpyxl warns of styles and validations that it skips, which hold no data.
    with warnings.catch_warnings(action="ignore", category=UserWarning), path.open("rb") as file:
        with parsing(_KIND):
            book = ExcelReader(file, read_only=True, data_only=True)
            unpacked = sum(member.file_size for member in book.archive.infolist())
            check_size(unpacked, limits.UNPACKED_BYTES, "Its unpacked size")
            book.read()
        sheets = {s.title: _split_at_header(s, wanted, header_row) for s in book.wb.worksheets}
        matches = {t: count_matches(wanted, names) for t, (names, *_) in sheets.items() if names}
        if header_row and not matches:
            raise InputError(f"Row {header_row:,} (--header-row) has no names.")
        title = choose_table(matches, reading.table, "sheet")
        members = {sheet.name: link.target for sheet, link in book.parser.find_sheets()}
        with parsing(_KIND), book.archive.open(members[title]) as xml:
            _check_ahead(xml)
        names, rows, texts, header = sheets[title]
        if not header_row:
            mention_header(texts, header, wanted)
        body = list(rows)
    notes = {i: row[-1] for i, row in enumerate(body) if len(names) > 1 and _is_footnote(row)}
    mention_footnotes([*notes.values()])
    columns = list(zip_longest(names, *(row for i, row in enumerate(body) if i not in notes)))
    kept = [column for column in columns if any(cell not in (None, "") for cell in column)]
    leading = chain.from_iterable(column[1:LEADING_ROWS] for column in kept)
    marks = marks_in(cell for cell in leading if isinstance(cell, str))
    cells = [_as_array(column[1:], marks) for column in kept]
    source = LoadedSource([column[0] or "" for column in kept], cells, has_nulls=False)
    source.marks = marks
    return source


def _is_footnote(row: Sequence[Any]) -> bool:
    is_alone = isinstance(row[-1], str) and len(row) <= 2 and row.count(None) == len(row) - 1
    return is_alone and bool(re.match(FOOTNOTE, row[-1]))


def _split_at_header(
    sheet: Any, wanted: Sequence[str], header_row: int | None
) -> tuple[list[str], Iterator[Any], list[list[str]], int]:
    """The names and the rows below; then the first rows as text, and the header's place in them."""
    rows = _filled_rows(sheet, header_row)
    leading = list(islice(rows, LEADING_ROWS))
    if not leading:
        return [], rows, [], 0
    texts = [["" if cell is None else str(cell) for cell in row] for row in leading]
    header = 0 if header_row else find_header(texts, wanted)
    return texts[header], chain(leading[header + 1 :], rows), texts, header


def _filled_rows(sheet: Any, header_row: int | None) -> Iterator[Sequence[Any]]:
    sheet.reset_dimensions()  # some programs state them wrongly
    height = width = scanned = 0
    with parsing(_KIND):
        for padded in sheet.iter_rows(min_row=header_row, values_only=True):
            row = _without_padding(padded)
            is_filled = any(cell is not None and str(cell).strip() for cell in row)
            height, width = height + is_filled, max(width, len(row))
            _check_area(height * width, scanned := scanned + len(padded) + 1)
            if is_filled:
                yield row
            elif header_row and not height:
                return


def _check_area(filled: int, scanned: int) -> None:
    # Formatted empty cells take no memory, and little time.
    if max(filled, scanned // 20) > limits.SHEET_CELLS:
        raise InputError(f"A sheet is beyond the limit of {limits.SHEET_CELLS:,} cells.")


def _check_ahead(xml: IO[bytes]) -> None:
    """A glance at the end of each row's XML, which is 100 times as quick as parsing it."""

    def column_at(row: bytes, end: int) -> int:
        cell = _COLUMN.match(row, row.rfind(b' r="', 0, end))
        return column_index_from_string(cell[1].decode()) if cell else 0

    height = width = scanned = 0
    while block := xml.read(2**22):
        for row in block.split(b"</row>")[1:-1]:  # the others may be cut
            last_value = max(row.rfind(b"</v>"), row.rfind(b"</is>"), 0)
            height, width = height + bool(last_value), max(width, column_at(row, last_value))
            scanned += column_at(row, len(row))
        _check_area(height * width, scanned)


def _without_padding(row: Sequence[Any]) -> Sequence[Any]:
    filled, end = len(row) - row.count(None), 0
    while filled:
        filled, end = filled - (row[end] is not None), end + 1
    return row[:end]


def _as_array(cells: tuple[Any, ...], marks: frozenset[str]) -> pa.Array:
    """One type for the column: its cells' own, or text if they differ."""
    kinds = set(map(type, cells)) - {type(None)}
    if kinds == {datetime} and all(cell.time() == time() for cell in filter(None, cells)):
        return pa.array([cell and cell.date() for cell in cells])  # Excel has no plain dates
    if len(kinds) == 1 or kinds == {int, float}:
        with suppress(pa.ArrowInvalid, OverflowError):  # whole numbers too long, which text keeps
            return pa.array(cells)
    has_commas = "," in marks | marks_in(cell for cell in cells if isinstance(cell, str))
    return pa.array([None if c is None else _as_text(c, has_commas) for c in cells], pa.string())


def _as_text(cell: Any, among_decimal_commas: bool) -> str:
    # There a true number such as 1.234 would look like thousands, without a fourth decimal.
    if among_decimal_commas and isinstance(cell, float) and round(cell, 3) == cell:
        return f"{cell:.4f}"
    return spelling(cell) if isinstance(cell, timedelta) else str(cell)

"""Write a user's table a batch at a time, in the format that the file's ending names."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from calibridge._errors import InputError, parsing
from calibridge._files import atomic_write
from calibridge._tables.reader import PARQUET_ENDINGS

_TEXT_ENDINGS = (".csv", ".tsv", ".tab", ".txt", ".dat", "")
_SHEET_ROWS, _CELL_LENGTH = 1_048_576, 32_767


@dataclass(frozen=True)
class Dialect:
    separator: str = ","
    decimal: str = "."
    encoding: str = "utf_8"
    line_end: str = "\n"


def write_table(
    path: Path, names: list[str], batches: Iterable[pa.Table], dialect: Dialect
) -> None:
    ending = path.suffix.lower()
    if ending not in (*_TEXT_ENDINGS, *PARQUET_ENDINGS, ".xlsx"):
        raise InputError(f"The output {path} must end in .csv, .tsv, .txt, .parquet or .xlsx.")
    with atomic_write(path) as scratch:
        if ending in PARQUET_ENDINGS:
            _write_parquet(scratch, names, batches)
        elif ending == ".xlsx":
            _write_workbook(scratch, names, batches)
        else:
            _write_text(scratch, names, batches, dialect)


def _write_text(
    path: Path, names: list[str], batches: Iterable[pa.Table], dialect: Dialect
) -> None:
    header = pa.table([[name] for name in names], names=names)
    with path.open("w", encoding=dialect.encoding, newline="") as file:
        for batch in chain([header], batches):
            cells = [_as_cells(column, dialect) for column in batch.columns]
            lines = pc.binary_join_element_wise(*cells, dialect.separator).to_pylist()
            try:
                file.write(dialect.line_end.join([*lines, ""]))
            except UnicodeEncodeError as error:
                raise InputError(
                    f"The output cannot be written in that encoding: {error}."
                ) from None


def _as_cells(column: pa.ChunkedArray, dialect: Dialect) -> pa.ChunkedArray:
    with parsing("plain cells", "Write Parquet instead."):
        text = column.cast(pa.string()).fill_null("")
    if pa.types.is_floating(column.type):
        text = pc.replace_substring(text, ".", dialect.decimal)
    needs_quotes = pc.match_substring_regex(text, f'["\r\n\\x{{{ord(dialect.separator):x}}}]')
    if not pc.any(needs_quotes).as_py():
        return text
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    return pc.if_else(needs_quotes, quoted, text)


def _write_parquet(path: Path, names: list[str], batches: Iterable[pa.Table]) -> None:
    from pyarrow.parquet import ParquetWriter

    renamed = (batch.rename_columns(names) for batch in batches)
    first = next(renamed)
    with ParquetWriter(path, first.schema) as writer:
        for batch in chain([first], renamed):
            writer.write_table(batch)


def _write_workbook(path: Path, names: list[str], batches: Iterable[pa.Table]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    book = Workbook(write_only=True)
    sheet = book.create_sheet()

    def as_cell(value: Any) -> Any:
        # Excel has no time zones or infinity, and keeps 15 digits.
        if getattr(value, "tzinfo", None) or (isinstance(value, int) and abs(value) >= 10**15):
            value = str(value)
        if isinstance(value, float) and math.isinf(value):
            value = str(value)
        if isinstance(value, list | dict | bytes):
            raise InputError(f"An xlsx cell cannot hold {value!r:.40}; write Parquet.")
        if not isinstance(value, str) or not value:
            return None if value == "" else value
        if len(value) > _CELL_LENGTH or ILLEGAL_CHARACTERS_RE.search(value):
            raise InputError(f"An xlsx cell cannot hold {value[:40]!r}; write CSV or Parquet.")
        cell = WriteOnlyCell(sheet, value)
        cell.data_type = "s"  # or else "=1+1" would become a formula
        return cell

    try:
        sheet.append([as_cell(name) for name in names])
        rows = 1
        for batch in batches:
            if (rows := rows + len(batch)) > _SHEET_ROWS:
                raise InputError(f"An xlsx sheet holds {_SHEET_ROWS:,} rows; write CSV or Parquet.")
            for row in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                sheet.append([as_cell(value) for value in row])
    finally:
        book.save(
            path
        )  # also after an error, since only saving closes the sheet's own scratch file

"""Write a user's table a batch at a time, in the format that the file's ending names."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from calibridge._cautions import caution, recorded_cautions
from calibridge._errors import InputError
from calibridge._files import atomic_write
from calibridge._tables.cells import as_text
from calibridge._tables.formats import PARQUET_ENDINGS

_TEXT_ENDINGS = (".csv", ".tsv", ".tab", ".txt", ".dat", "")
_FEATHER_ENDINGS = (".feather", ".arrow")
#: What a spreadsheet would run: a formula that calls a function, another program or another file.
_RUNS = r"(?s)^\s*(=.*[(|!]|[-+@].*(\w\(|\w\s*\(\s*\"|\|.*!))"


@dataclass(frozen=True)
class Dialect:
    separator: str = ","
    decimal: str = "."
    encoding: str = "utf_8"
    line_end: str = "\n"
    #: So many columns are copied from a text file, and so mean here just what they meant there.
    copied: int = 0


def write_table(
    path: Path, names: list[str], batches: Iterable[pa.Table], dialect: Dialect
) -> None:
    ending = path.suffix.lower()
    if ending not in (*_TEXT_ENDINGS, *PARQUET_ENDINGS, *_FEATHER_ENDINGS, ".xlsx"):
        raise InputError(
            f"The output {path} must end in .csv, .tsv, .txt, .parquet, .feather or .xlsx."
        )
    with atomic_write(path) as scratch:
        if ending in PARQUET_ENDINGS:
            _write_parquet(scratch, names, batches)
        elif ending in _FEATHER_ENDINGS:
            from pyarrow.feather import write_feather

            # Whole, since the format has one list of a column's categories for all its batches.
            write_feather(pa.concat_tables(batches).rename_columns(names), scratch)
        elif ending == ".xlsx":
            from calibridge._tables.sheet_writer import write_workbook

            write_workbook(scratch, names, batches)
        else:
            _write_text(scratch, names, batches, dialect)


def _write_text(
    path: Path, names: list[str], batches: Iterable[pa.Table], dialect: Dialect
) -> None:
    header = pa.table([[name] for name in names], names=names)
    with path.open("w", encoding=dialect.encoding, newline="") as file, recorded_cautions():
        for batch in chain([header], batches):
            columns = enumerate(zip(batch.columns, names, strict=True))
            cells = [_as_cells(*own, dialect, i < dialect.copied) for i, own in columns]
            lines = pc.binary_join_element_wise(*cells, dialect.separator).to_pylist()
            try:
                file.write(dialect.line_end.join([*lines, ""]))
            except UnicodeEncodeError as error:
                raise InputError(
                    f"The output cannot be written in that encoding: {error}."
                ) from None


def _as_cells(
    column: pa.ChunkedArray, name: str, dialect: Dialect, is_copied: bool
) -> pa.ChunkedArray:
    text = as_text(column, name).fill_null("")
    if pa.types.is_floating(column.type):
        text = pc.replace_substring(text, ".", dialect.decimal)
    elif not is_copied and pc.any(runs := pc.match_substring_regex(text, _RUNS)).as_py():
        caution(
            "formula_quoted",
            f"Column {name!r} has text that a spreadsheet would run, which now begins with an "
            "apostrophe. To keep it as it is, write xlsx or Parquet.",
        )
        text = pc.if_else(runs, pc.binary_join_element_wise("'", text, ""), text)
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

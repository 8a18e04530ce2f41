"""Which format a file is in. Each format's library is loaded only for its own files."""

import re
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from calibridge._errors import InputError, parsing
from calibridge._files import check_file
from calibridge._rows import checks
from calibridge._tables import labelled, limits
from calibridge._tables.frames import as_arrow
from calibridge._tables.numbers import DECIMAL_MARKS
from calibridge._tables.source import LoadedSource, Reading, Source

PARQUET_ENDINGS = (".parquet", ".pq")
_WORKBOOK, _R_DATA = (".xlsx", ".xlsm"), (".rds", ".rda", ".rdata")
_FEATHER, _JSON = (".feather", ".arrow", ".ipc"), (".jsonl", ".ndjson", ".json")
_BINARY = (*_WORKBOOK, *PARQUET_ENDINGS, *_FEATHER, *labelled.ENDINGS, ".npz")
_NOT_READ = re.compile(
    r"\.(xls|xlsb|ods|numbers|zip|7z|tar|tgz|zst|orc|avro|h5|hdf5|nc|mat|npy|pkl|pickle|fst|qs"
    r"|por|db|sqlite3?|duckdb|mdb|accdb|dbf|xml|html?|pdf|docx?)"
)


def names_a_table(text: str) -> bool:
    """Whether it ends as a table's file does."""
    endings = (".csv", ".tsv", ".tab", ".txt", ".dat", *_BINARY, *_R_DATA, *_JSON)
    return re.sub(r"\.(gz|bz2|xz)$", "", text.lower()).endswith(endings)


def open_source(
    path: Path, wanted: Sequence[str], reading: Reading, *, streamed: bool = False
) -> Source:
    table, encoding, decimal, header_row, separator = reading
    if decimal is not None:
        checks.as_choice(decimal, "decimal", DECIMAL_MARKS)
    if header_row is not None:
        header_row = checks.as_whole(header_row, "header_row", 1, 1_000_000)
    separator = "\t" if separator in ("tab", r"\t") else separator
    if separator is not None and not re.fullmatch(r"[\t\x01\x1f !#-~]", str(separator)):
        raise InputError(f"separator must be one ASCII character or 'tab'; got {separator!r}.")
    reading = reading._replace(header_row=header_row, separator=separator)
    ending = _checked_ending(path, reading, streamed)
    if ending in _WORKBOOK:
        from calibridge._tables.workbook import read_workbook

        return read_workbook(path, wanted, reading)
    if ending in _R_DATA:
        from calibridge._tables.r_data import read_r_data

        return read_r_data(path, wanted, table)
    if ending in labelled.ENDINGS:
        return labelled.LabelledSource(path, wanted, encoding)
    if ending in (*_JSON, ".npz"):
        from calibridge._tables.arrays import NpzSource, read_json

        if ending == ".npz":
            return NpzSource(path, wanted)
        return read_json(path, wanted, encoding, is_lines=ending != ".json")
    if ending in (*PARQUET_ENDINGS, *_FEATHER):
        return _open_arrow(path, ending, streamed)
    from calibridge._tables.delimited import DelimitedSource

    return DelimitedSource(path, wanted, reading)


def _checked_ending(path: Path, reading: Reading, streamed: bool) -> str:
    """Without that of any compression."""
    ending = ".parquet" if path.is_dir() else path.suffix.lower()
    if not path.is_dir():
        check_file(
            path, sys.maxsize if streamed and ending in PARQUET_ENDINGS else limits.FILE_BYTES
        )
    is_packed = ending in (".gz", ".bz2", ".xz")
    ending = Path(path.stem).suffix.lower() if is_packed else ending
    if _NOT_READ.fullmatch(ending):
        raise InputError(f"{ending} files are not read; save the table as xlsx or CSV.")
    if is_packed and ending in _BINARY:
        raise InputError(f"Compressed {ending} files are not read; unpack it first.")
    if reading.table is not None and ending not in (*_WORKBOOK, *_R_DATA):
        raise InputError("It holds one table, so table (--table) does not apply.")
    if ending in (*_BINARY, *_R_DATA, *_JSON):
        if reading.separator is not None:
            raise InputError("separator (--separator) applies only to delimited text.")
        if reading.header_row is not None and ending not in _WORKBOOK:
            raise InputError("header_row (--header-row) applies only to delimited text and sheets.")
    return ending


def _open_arrow(path: Path, ending: str, streamed: bool) -> Source:
    try:
        if path.is_dir() or ending in _FEATHER:
            from calibridge._tables.datasets import DatasetSource

            return DatasetSource(path)
        from calibridge._tables.parquet import ParquetSource

        return ParquetSource(path)
    except InputError as error:
        # Arrow opens no file that has such a column, and only polars writes one.
        if "more than 64 bits" not in str(error):
            raise
    if streamed or not find_spec("polars"):
        raise InputError(
            "It has a column of polars' Int128, so it needs polars and cannot be streamed. Cast "
            "that column to Int64 or to text."
        )
    import polars

    with parsing("a file of polars"):
        cells = as_arrow((polars.scan_ipc if ending in _FEATHER else polars.scan_parquet)(path), [])
    return LoadedSource(cells.column_names, cells.columns, has_nulls=True)

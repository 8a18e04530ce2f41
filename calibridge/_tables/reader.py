"""Any supported file as a data frame."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from calibridge._cautions import caution
from calibridge._errors import InputError, errors_about
from calibridge._files import FilePath, check_file
from calibridge._rows import checks
from calibridge._tables import labelled, limits
from calibridge._tables.loading import from_arrow
from calibridge._tables.names import Names, find_name
from calibridge._tables.numbers import DECIMAL_MARKS, parse_cells, without_missing
from calibridge._tables.source import Source, empty_rows, is_text
from calibridge._tables.unpacking import located

PARQUET_ENDINGS = (".parquet", ".pq")
_WORKBOOK, _R_DATA = (".xlsx", ".xlsm"), (".rds", ".rda", ".rdata")
_FEATHER, _JSON = (".feather", ".arrow", ".ipc"), (".jsonl", ".ndjson", ".json")
_NOT_READ = re.compile(
    r"\.(xls|xlsb|ods|numbers|zip|7z|tar|tgz|zst|orc|avro|h5|hdf5|nc|mat|np[yz]|pkl|pickle|fst|qs"
    r"|por|db|sqlite3?|duckdb|mdb|accdb|dbf|xml|html?|pdf|docx?)"
)


def read_table(
    path: FilePath,
    *,
    columns: Names = (),
    text: Names = (),
    keep_others: bool = False,
    keep_types: bool = False,
    table: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    header_row: int | None = None,
    separator: str | None = None,
) -> pd.DataFrame:
    """Read a file, a folder of Parquet files or standard input ("-") as the commands do.

    ``docs/files.md`` says what is understood, and gives the limits.

    Parameters
    ----------
    columns : str or list of str
        Names, in any case. They show where the header is, and only they are read, unless
        `keep_others` is set. The default reads every column.
    text : str or list of str
        Columns to keep as they are written, such as labels and IDs.
    keep_types : bool
        Take the columns of an R, Parquet or other typed file as they are stored: factors keep their
        levels, and text stays text. In any file, whole numbers with missing values are ``Int64``.
    table : str, optional
        The sheet or R object, if more than one has the columns.
    encoding : str, optional
        For text that is not UTF-8, UTF-16 or Windows-1252.
    decimal : {".", ","}, optional
        The decimal mark, if the file leaves it in doubt.
    header_row : int, optional
        The line of text or row of a sheet that has the names, counted from 1.
    separator : str, optional
        The character between the cells of text, or "tab".

    Examples
    --------
    >>> _ = (folder / "rain.csv").write_text("Forecasts\\nRain;Chance\\nyes;12,5%\\nno;0,3\\n")
    >>> cb.read_table(folder / "rain.csv")
      Rain  Chance
    0  yes   0.125
    1   no   0.300
    """
    wanted = checks.as_list(columns, "columns", may_be_empty=True)
    labels = checks.as_list(text, "text", may_be_empty=True)
    with errors_about(path), located(path) as file:
        source = open_source(
            file, [*wanted, *labels], table, encoding, decimal, header_row, separator
        )
        as_text = {find_name(name, source.names) for name in labels}
        positions = sorted({find_name(name, source.names) for name in wanted} | as_text)
        if keep_others or not wanted:
            positions = list(range(len(source.names)))
        cells = _without_empty_rows(source, positions)
        parsed = {}
        for i, column in zip(positions, cells.columns, strict=True):
            name = source.names[i].strip()
            if keep_types and source.is_typed:
                parsed[i, name] = from_arrow(column)
            else:
                read = interpret(source, i, column, decimal, as_text=i in as_text)
                parsed[i, name] = _with_whole_numbers(column, read) if keep_types else read
        _mention_lost_digits(cells, parsed)
    # Spreadsheets leave unnamed, empty columns beside the data.
    kept = {key: column for key, column in parsed.items() if key[1] or column.notna().any()}
    frame = pd.DataFrame(dict(enumerate(kept.values())), copy=False)
    frame.columns = pd.Index([name for _, name in kept])
    return frame


def open_source(
    path: Path,
    wanted: Sequence[str],
    table: str | None,
    encoding: str | None,
    decimal: str | None,
    header_row: int | None = None,
    separator: str | None = None,
    *,
    streamed: bool = False,
) -> Source:
    """The file's table. Each format's library is loaded only for its own files."""
    if decimal is not None:
        checks.as_choice(decimal, "decimal", DECIMAL_MARKS)
    if header_row is not None:
        header_row = checks.as_whole(header_row, "header_row", 1, 1_000_000)
    separator = "\t" if separator in ("tab", r"\t") else separator
    if separator is not None and not re.fullmatch(r"[\t\x01\x1f !#-~]", str(separator)):
        raise InputError(f"separator must be one ASCII character or 'tab'; got {separator!r}.")
    if not path.is_dir():
        is_unlimited = streamed and path.suffix.lower() in PARQUET_ENDINGS
        check_file(path, sys.maxsize if is_unlimited else limits.FILE_BYTES)
    ending = ".parquet" if path.is_dir() else path.suffix.lower()
    unpacked = Path(path.stem).suffix.lower() if ending in (".gz", ".bz2", ".xz") else ending
    binary = (*_WORKBOOK, *PARQUET_ENDINGS, *_FEATHER, *labelled.ENDINGS)
    if _NOT_READ.fullmatch(unpacked):
        raise InputError(f"{unpacked} files are not read; save the table as xlsx or CSV.")
    if unpacked != ending and unpacked in binary:
        raise InputError(f"Compressed {unpacked} files are not read; unpack it first.")
    if table is not None and unpacked not in (*_WORKBOOK, *_R_DATA):
        raise InputError("It holds one table, so table (--table) does not apply.")
    if unpacked in (*binary, *_R_DATA, *_JSON):
        if separator is not None:
            raise InputError("separator (--separator) applies only to delimited text.")
        if header_row is not None and ending not in _WORKBOOK:
            raise InputError("header_row (--header-row) applies only to delimited text and sheets.")
    if ending in _WORKBOOK:
        from calibridge._tables.workbook import read_workbook

        return read_workbook(path, wanted, table, header_row)
    if unpacked in _R_DATA:
        from calibridge._tables.r_data import read_r_data

        return read_r_data(path, wanted, table)
    if ending in labelled.ENDINGS:
        return labelled.LabelledSource(path, wanted, encoding)
    if path.is_dir() or unpacked in (*_FEATHER, *_JSON):
        from calibridge._tables import formats

        if unpacked in _JSON:
            return formats.read_json_lines(path, encoding)
        if not path.is_dir():
            return formats.read_feather(path)
        return formats.parquet_folder_names(path) if streamed else formats.read_parquet_folder(path)
    if ending in PARQUET_ENDINGS:
        from calibridge._tables.parquet import ParquetSource

        return ParquetSource(path)
    from calibridge._tables.delimited import DelimitedSource

    return DelimitedSource(path, wanted, encoding, header_row, separator)


def _with_whole_numbers(cells: pa.ChunkedArray, read: pd.Series) -> pd.Series:
    """As integers, if only missing values made floats of them."""
    if read.dtype.kind != "f" or not read.hasnans:
        return read
    written = cells.filter(pa.array(read.notna())).cast(pa.string())
    is_whole = pc.all(pc.match_substring_regex(written, r"^\s*[-+]?\d{1,15}\s*$")).as_py()
    return read.astype("Int64") if is_whole else read


def _mention_lost_digits(cells: pa.Table, parsed: dict[tuple[int, str], pd.Series]) -> None:
    """Codes such as 007 and IDs too long for a double lose something as numbers."""
    for written, ((_, name), column) in zip(cells.columns, parsed.items(), strict=True):
        if is_text(written) and column.dtype.kind in "if":
            long = column.dtype.kind == "f" and (np.abs(column.to_numpy()) >= 2**53).any()
            looked_at = written if long else written[:1000]
            pattern = r"^\s*(0\d+|\d{16,})\s*$" if long else r"^\s*0\d+\s*$"
            if len(lost := looked_at.filter(pc.match_substring_regex(looked_at, pattern))):
                caution(
                    "column_guessed",
                    f"Column {name!r} is read as numbers, which cannot keep every digit of "
                    f"{lost[0].as_py()!r}. To keep it as written, name it in text of read_table.",
                )


def _without_empty_rows(source: Source, positions: list[int]) -> pa.Table:
    cells = source.read(positions)
    if not source.has_empty_rows or not pc.any(empty := empty_rows(cells)).as_py():
        return cells
    if len(positions) < len(source.names):
        # A row that has something in another column is not empty: its values are missing.
        whole = source.batches(range(len(source.names)))
        empty = pa.chunked_array([chunk for batch in whole for chunk in empty_rows(batch).chunks])
    return cells.filter(pc.invert(empty))


def interpret(
    source: Source, position: int, cells: pa.ChunkedArray, decimal: str | None, *, as_text: bool
) -> pd.Series:
    """One column's cells as numbers where they all are, and with missing ones marked."""
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    if pa.types.is_decimal(cells.type):
        cells = cells.cast(pa.string())  # the nearest double, which a direct cast can miss
    if is_text(cells) and as_text:
        cells = without_missing(cells, words=[""])
    elif is_text(cells):
        cells = parse_cells(cells, source.names[position], decimal, source.marks)
    elif pa.types.is_integer(cells.type) and cells.null_count:
        # Doubles, which mark the missing ones, would merge numbers beyond 2^53.
        largest = max(abs(end or 0) for end in pc.min_max(cells).as_py().values())
        return cells.to_pandas(types_mapper=pd.ArrowDtype if largest > 2**53 else None)
    return cells.to_pandas(date_as_object=False)

"""Any supported file as a data frame."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from calibridge._errors import InputError, errors_about
from calibridge._files import FilePath, check_file
from calibridge._rows import checks
from calibridge._tables import limits
from calibridge._tables.names import Names, find_name
from calibridge._tables.numbers import DECIMAL_MARKS, parse_cells, without_missing
from calibridge._tables.source import Source, empty_rows, is_text

PARQUET_ENDINGS = (".parquet", ".pq")


def read_table(
    path: FilePath,
    *,
    columns: Names = (),
    text: Names = (),
    keep_others: bool = False,
    table: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> pd.DataFrame:
    """Read a CSV, TSV, xlsx, Parquet, .rds or .rda file as the commands do.

    ``docs/files.md`` says what is understood, and gives the limits.

    Parameters
    ----------
    columns : str or list of str
        Names, in any case. They show where the header is, and only they are read, unless
        `keep_others` is set. The default reads every column.
    text : str or list of str
        Columns to keep as they are written, such as labels and IDs.
    table : str, optional
        The sheet or R object, if more than one has the columns.
    encoding : str, optional
        For text that is not UTF-8, UTF-16 or Windows-1252.
    decimal : {".", ","}, optional
        The decimal mark, if the file leaves it in doubt.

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
    with errors_about(path):
        source = open_source(Path(path), [*wanted, *labels], table, encoding, decimal)
        as_text = {find_name(name, source.names) for name in labels}
        positions = sorted({find_name(name, source.names) for name in wanted} | as_text)
        if keep_others or not wanted:
            positions = list(range(len(source.names)))
        cells = _without_empty_rows(source, positions)
        parsed = {
            (i, source.names[i].strip()): interpret(
                source, i, column, decimal, as_text=i in as_text
            )
            for i, column in zip(positions, cells.columns, strict=True)
        }
    # Spreadsheets leave unnamed, empty columns beside the data.
    kept = {key: column for key, column in parsed.items() if key[1] or column.notna().any()}
    frame = pd.DataFrame(dict(enumerate(kept.values())), copy=False)
    frame.columns = pd.Index([name for _, name in kept])
    return frame


def open_source(
    path: Path, wanted: Sequence[str], table: str | None, encoding: str | None, decimal: str | None
) -> Source:
    """The file's table. Each format's library is loaded only for its own files."""
    if decimal is not None:
        checks.as_choice(decimal, "decimal", DECIMAL_MARKS)
    check_file(path, limits.FILE_BYTES)
    ending = path.suffix.lower()
    if ending in (".xlsx", ".xlsm"):
        from calibridge._tables.workbook import read_workbook

        return read_workbook(path, wanted, table)
    if ending in (".rds", ".rda", ".rdata"):
        from calibridge._tables.r_data import read_r_data

        return read_r_data(path, wanted, table)
    if ending in (".xls", ".ods", ".zip"):
        raise InputError(f"{ending} files are not read; save the table as xlsx or CSV.")
    if table is not None:
        raise InputError("It holds one table, so table (--table) does not apply.")
    if ending in PARQUET_ENDINGS:
        from calibridge._tables.parquet import ParquetSource

        return ParquetSource(path)
    from calibridge._tables.delimited import DelimitedSource

    return DelimitedSource(path, wanted, encoding)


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
    return cells.to_pandas(date_as_object=False)

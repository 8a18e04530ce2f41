"""Any supported file as a data frame."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from calibridge._cautions import caution
from calibridge._errors import errors_about
from calibridge._files import FilePath
from calibridge._rows import checks
from calibridge._tables.cells import decoded
from calibridge._tables.formats import open_source
from calibridge._tables.frames import from_arrow
from calibridge._tables.ids import Further
from calibridge._tables.names import Names, find_name
from calibridge._tables.numbers import are_versions, parse_amounts, parse_cells, without_missing
from calibridge._tables.source import Reading, Source, is_text
from calibridge._tables.unpacking import located

#: What a column may be known to hold: text to be kept as it is, or numbers that may be money.
LABELS, AMOUNTS = "labels", "amounts"
#: A feature's text is kept too, if the file could have stored it as numbers, or it is like 1.10.
FEATURES, VERSIONS = "features", "versions"


def column_kinds(
    labels: Iterable[str], amounts: Iterable[str] = (), features: Iterable[str] = ()
) -> dict[str, str]:
    """By name. Of a column's several parts, the earlier holds."""
    named = (features, FEATURES), (amounts, AMOUNTS), (labels, LABELS)
    return {name: kind for names, kind in named for name in names}


def feature_kind(source: Source, parts: Iterable[pa.ChunkedArray]) -> str:
    """From all of a column's parts, since the first may hold only 1.1 and the last only 1.10."""
    return VERSIONS if not source.is_typed and are_versions(parts) else FEATURES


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
    >>> _ = (folder / "rain.csv").write_text("Forecasts\\nRain;Chance\\nyes;12,5%\\nno;30%\\n")
    >>> cb.read_table(folder / "rain.csv")
      Rain  Chance
    0  yes   0.125
    1   no   0.300
    """
    wanted = checks.as_list(columns, "columns", may_be_empty=True)
    kinds = column_kinds(checks.as_list(text, "text", may_be_empty=True))
    reading = Reading(table, encoding, decimal, header_row, separator)
    return read_columns(path, wanted, kinds, keep_others, keep_types, reading)


def read_columns(
    path: FilePath,
    wanted: Sequence[str],
    kinds: Mapping[str, str],
    keep_others: bool,
    keep_types: bool,
    reading: Reading,
    also: Further | None = None,
) -> pd.DataFrame:
    """`kinds` are from `column_kinds`. Any others that `also` chooses are read as labels."""
    with errors_about(path), located(path) as file:
        source = open_source(file, [*wanted, *kinds], reading)
        known = {find_name(name, source.names): kind for name, kind in kinds.items()}
        positions = sorted({find_name(name, source.names) for name in wanted} | set(known))
        further = also(source.names, source.first_cells) if also and not keep_others else ()
        known |= {i: LABELS for i in further if i not in positions}
        positions = sorted({*positions, *known})
        if keep_others or not wanted:
            positions = list(range(len(source.names)))
        cells = source.read(positions)
        parsed = {}
        for i, column in zip(positions, cells.columns, strict=True):
            name = source.names[i].strip()
            if keep_types and source.is_typed:
                parsed[i, name] = from_arrow(column)
            else:
                kind = known.get(i)
                kind = feature_kind(source, [column]) if kind == FEATURES else kind
                read = interpret(source, i, column, reading.decimal, kind)
                parsed[i, name] = _with_whole_numbers(column, read) if keep_types else read
        _mention_lost_digits(cells, parsed)
    # Spreadsheets leave unnamed, empty columns beside the data.
    kept = {key: column for key, column in parsed.items() if key[1] or column.notna().any()}
    frame = pd.DataFrame(dict(enumerate(kept.values())), copy=False)
    frame.columns = pd.Index([name for _, name in kept])
    return frame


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


def interpret(
    source: Source, position: int, cells: pa.ChunkedArray, decimal: str | None, kind: str | None
) -> pd.Series:
    """One column's cells as numbers where they all are, and with missing ones marked."""
    cells = decoded(cells)
    is_stored_text = source.is_typed and is_text(cells)
    if pa.types.is_decimal(cells.type):
        cells = cells.cast(pa.string())  # the nearest double, which a direct cast can miss
    if is_text(cells) and (kind == LABELS or (kind == FEATURES and is_stored_text)):
        cells = without_missing(cells, words=[] if source.has_nulls else [""])
    elif is_text(cells) and kind == VERSIONS:
        cells = without_missing(cells)
    elif is_text(cells):
        cells = (parse_amounts if kind == AMOUNTS else parse_cells)(
            cells, source.names[position], decimal, source.marks
        )
    if pa.types.is_integer(cells.type) and cells.null_count:
        # Doubles, which mark the missing ones, would merge numbers beyond 2^53.
        largest = max(abs(end or 0) for end in pc.min_max(cells).as_py().values())
        return cells.to_pandas(types_mapper=pd.ArrowDtype if largest > 2**53 else None)
    return cells.to_pandas(date_as_object=False)

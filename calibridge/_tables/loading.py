"""Whatever a user passes as data, as a data frame."""

import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, TypeAlias

import pandas as pd
from numpy.typing import ArrayLike

from calibridge._errors import InputError, errors_about, parsing
from calibridge._files import FilePath
from calibridge._tables.names import find_name, folded

#: What a column may be known to hold: text to be kept as it is, or numbers that may be money.
LABELS, AMOUNTS = "labels", "amounts"


class Reading(NamedTuple):
    """The options of `read_table` that say how to read a file."""

    table: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    header_row: int | None = None
    separator: str | None = None


@dataclass(frozen=True)
class TableFile:
    path: FilePath
    reading: Reading = field(default_factory=Reading)


class ArrowTable(Protocol):
    """A polars frame, an Arrow table or another that narwhals knows."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Table: TypeAlias = pd.DataFrame | Mapping[str, ArrayLike] | FilePath | TableFile | ArrowTable


def is_dask_frame(data: object) -> bool:
    """Whoever has one has imported its module."""
    module = sys.modules.get("dask.dataframe")
    return module is not None and isinstance(data, module.DataFrame)


def file_of(data: object) -> FilePath | None:
    if isinstance(data, TableFile):
        return data.path
    return data if isinstance(data, str | os.PathLike) else None


def load_table(
    data: Table,
    columns: Sequence[str],
    text: Sequence[str],
    *,
    keep_others: bool,
    amounts: Sequence[str] = (),
    keep_types: bool = False,
) -> pd.DataFrame:
    """Of a file, only the columns named are read, unless `keep_others` is set."""
    if isinstance(data, str | os.PathLike):
        data = TableFile(data)
    if isinstance(data, TableFile):
        from calibridge._tables.reader import read_columns

        kinds = dict.fromkeys(amounts, AMOUNTS) | dict.fromkeys(text, LABELS)
        keep_others = keep_others or not columns
        return read_columns(data.path, columns, kinds, keep_others, keep_types, data.reading)
    if not isinstance(data, pd.DataFrame | Mapping):
        with errors_about("data"), parsing("a table"):
            cells = as_arrow(data, [] if keep_others else [*columns, *text])
            names = cells.column_names
            labels = {names[find_name(name, names)] for name in text}
            return pd.DataFrame({n: from_arrow(cells[n], is_label=n in labels) for n in names})
    if isinstance(data, Mapping):
        labels = set(map(folded, text))
        data = {n: _as_pandas_column(c, is_label=folded(n) in labels) for n, c in data.items()}
    try:
        return pd.DataFrame(data)
    except ValueError as error:
        raise InputError(f"data is not a table: {error}.") from None


def as_arrow(data: Any, wanted: Sequence[str]) -> Any:
    """These columns of any frame, or all of them."""
    import narwhals as nw

    from calibridge._tables.cells import without_views

    frame = nw.from_native(data, pass_through=True)
    if not isinstance(frame, nw.DataFrame | nw.LazyFrame):
        if isinstance(data, pd.Series) or not hasattr(data, "__arrow_c_stream__"):
            raise InputError(
                f"It must be a data frame or a file's path; got {type(data).__name__}."
            )
        frame = nw.from_arrow(data, backend="pyarrow")
    names = frame.collect_schema().names()
    if wanted:
        frame = frame.select([names[i] for i in sorted({find_name(n, names) for n in wanted})])
    frame = frame.collect() if isinstance(frame, nw.LazyFrame) else frame
    # Arrow has no such numbers, and text keeps every digit.
    long = [name for name, kind in frame.schema.items() if kind in (nw.Int128, nw.UInt128)]
    return without_views(
        frame.with_columns(frame[name].cast(nw.String) for name in long).to_arrow()
    )


def _as_pandas_column(column: Any, *, is_label: bool) -> Any:
    import narwhals as nw

    series = nw.from_native(column, series_only=True, pass_through=True)
    if isinstance(column, pd.Series) or not isinstance(series, nw.Series):
        return column
    return from_arrow(as_arrow(series.to_frame(), [])[0], is_label=is_label).array


def from_arrow(column: Any, *, is_label: bool = False) -> pd.Series:
    import pyarrow as pa

    cells = pa.chunked_array(column)
    if pa.types.is_dictionary(cells.type):
        kind = cells.type.value_type
        levels = from_arrow(pa.chunked_array([chunk.dictionary for chunk in cells.chunks], kind))
        factor = pd.CategoricalDtype(levels.dropna().unique(), cells.type.ordered)
        return from_arrow(cells.cast(kind)).astype(factor)
    if pa.types.is_decimal(cells.type) and not is_label:
        cells = cells.cast(pa.string()).cast(pa.float64())  # a direct cast can miss the nearest
    if pa.types.is_integer(cells.type) and cells.null_count:  # doubles would merge long IDs
        return pd.Series(pd.array(cells.to_pandas(integer_object_nulls=True).tolist()))
    return cells.to_pandas(date_as_object=False)

"""Whatever a user passes as data, as a data frame."""

import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

import pandas as pd
from numpy.typing import ArrayLike

from calibridge._errors import InputError, errors_about, parsing
from calibridge._files import FilePath
from calibridge._tables.names import find_name


@dataclass(frozen=True)
class TableFile:
    """A path, with the options of `read_table` that say how to read it."""

    path: FilePath
    reading: Mapping[str, Any]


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
    data: Table, columns: Sequence[str], text: Sequence[str], *, keep_others: bool, **how: Any
) -> pd.DataFrame:
    """Of a file, only the columns named are read, unless `keep_others` is set.

    `how` has any further options of `read_table`.
    """
    if isinstance(data, str | os.PathLike):
        data = TableFile(data, {})
    if isinstance(data, TableFile):
        from calibridge._tables.reader import read_table

        return read_table(
            data.path, columns=columns, text=text, keep_others=keep_others, **how, **data.reading
        )
    if not isinstance(data, pd.DataFrame | Mapping):
        return _from_narwhals(data, [] if keep_others else [*columns, *text])
    if isinstance(data, Mapping):
        data = {name: _as_pandas_column(column) for name, column in data.items()}
    try:
        return pd.DataFrame(data)
    except ValueError as error:
        raise InputError(f"data is not a table: {error}.") from None


def _from_narwhals(data: Any, wanted: Sequence[str]) -> pd.DataFrame:
    import narwhals as nw

    kind = type(data).__name__
    with errors_about("data"), parsing("a table"):
        frame = nw.from_native(data, pass_through=True)
        if not isinstance(frame, nw.DataFrame | nw.LazyFrame):
            if isinstance(data, pd.Series) or not hasattr(data, "__arrow_c_stream__"):
                raise InputError(f"It must be a data frame or a file's path; got {kind}.")
            frame = nw.from_arrow(data, backend="pyarrow")
        names = frame.collect_schema().names()
        if wanted:
            frame = frame.select([names[i] for i in sorted({find_name(n, names) for n in wanted})])
        table = (frame.collect() if isinstance(frame, nw.LazyFrame) else frame).to_arrow()
        return pd.DataFrame({name: from_arrow(table[name]) for name in table.column_names})


def _as_pandas_column(column: Any) -> Any:
    import narwhals as nw

    series = nw.from_native(column, series_only=True, pass_through=True)
    is_foreign = isinstance(series, nw.Series) and not isinstance(column, pd.Series)
    return from_arrow(series.to_arrow()).array if is_foreign else column


def from_arrow(column: Any) -> pd.Series:
    import pyarrow as pa

    cells = pa.chunked_array(column)
    if pa.types.is_dictionary(cells.type):
        kind = cells.type.value_type
        levels = from_arrow(pa.chunked_array([chunk.dictionary for chunk in cells.chunks], kind))
        factor = pd.CategoricalDtype(levels.dropna().unique(), cells.type.ordered)
        return from_arrow(cells.cast(kind)).astype(factor)
    if pa.types.is_decimal(cells.type):
        cells = cells.cast(pa.string()).cast(pa.float64())  # a direct cast can miss the nearest
    if pa.types.is_integer(cells.type) and cells.null_count:  # doubles would merge long IDs
        return pd.Series(pd.array(cells.to_pandas(integer_object_nulls=True).tolist()))
    return cells.to_pandas(date_as_object=False)

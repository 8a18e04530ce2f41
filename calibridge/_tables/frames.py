"""Other libraries' frames as Arrow tables, and their columns as those of pandas."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import pyarrow as pa

from calibridge._errors import InputError
from calibridge._numerics.arrays import Indices
from calibridge._tables.cells import without_views
from calibridge._tables.ids import FIRST_ROWS, Further
from calibridge._tables.names import find_name


def as_arrow(data: Any, wanted: Sequence[str], also: Further | None = None) -> pa.Table:
    """These columns of any frame and those that `also` chooses; or all of them."""
    import narwhals as nw  # slow, and files do not need it

    frame = nw.from_native(data, pass_through=True)
    if not isinstance(frame, nw.DataFrame | nw.LazyFrame):
        if isinstance(data, pd.Series) or not hasattr(data, "__arrow_c_stream__"):
            raise InputError(
                f"It must be a data frame or a file's path; got {type(data).__name__}."
            )
        frame = nw.from_arrow(data, backend="pyarrow")
    names = frame.collect_schema().names()
    if wanted:
        found = {find_name(name, names) for name in wanted}

        def cells_of(places: list[int]) -> list[list[Any]]:
            head = frame.select([names[i] for i in places]).head(FIRST_ROWS).lazy().collect()
            return [head[name].to_list() for name in head.columns]

        found |= set(also(names, cells_of) if also else ())
        frame = frame.select([names[i] for i in sorted(found)])
    frame = frame.collect() if isinstance(frame, nw.LazyFrame) else frame
    # Arrow has no such numbers, and text keeps every digit.
    long = [name for name, kind in frame.schema.items() if kind in (nw.Int128, nw.UInt128)]
    return without_views(
        frame.with_columns(frame[name].cast(nw.String) for name in long).to_arrow()
    )


def as_pandas_column(column: Any, *, is_label: bool) -> Any:
    import narwhals as nw

    series = nw.from_native(column, series_only=True, pass_through=True)
    if isinstance(column, pd.Series) or not isinstance(series, nw.Series):
        return column
    return from_arrow(as_arrow(series.to_frame(), [])[0], is_label=is_label).array


def from_arrow(column: Any, *, is_label: bool = False) -> pd.Series:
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


def distinct_values(column: pd.Series) -> tuple[Indices, Any]:
    """Each row's place among them, or -1 if it is missing. A float32 stays one, for `spelling`."""
    try:
        codes, distinct = pd.factorize(column)
    except (TypeError, NotImplementedError):
        raise InputError(
            f"Column {column.name!r} must be one column of values, not lists of them."
        ) from None
    return codes, distinct.to_numpy() if distinct.dtype.kind == "f" else distinct

"""A typed column as text, for a format that cannot hold its type."""

import json
from datetime import timedelta
from typing import Any

import pandas as pd
import pyarrow as pa

from calibridge._errors import InputError
from calibridge._rows.spelling import duration_text, spelling

# pandas tells Arrow of its periods and intervals on first use. Until then, a file's are counts.
pa.array(pd.PeriodIndex([], freq="D"))


def without_views(table: pa.Table) -> pa.Table:
    """The same values, in types that Arrow can filter."""
    schema = pa.schema(map(_plain_field, table.schema))
    return table if schema == table.schema else table.cast(schema)


def _plain_field(field: pa.Field) -> pa.Field:
    kind = field.type
    if pa.types.is_string_view(kind):
        kind = pa.large_string()
    elif pa.types.is_binary_view(kind):
        kind = pa.large_binary()
    elif pa.types.is_dictionary(kind):
        values = _plain_field(field.with_type(kind.value_type)).type
        kind = pa.dictionary(kind.index_type, values, kind.ordered)
    elif pa.types.is_list(kind):
        kind = pa.list_(_plain_field(kind.value_field))
    elif pa.types.is_large_list(kind):
        kind = pa.large_list(_plain_field(kind.value_field))
    elif pa.types.is_struct(kind):
        kind = pa.struct(map(_plain_field, kind))
    return field.with_type(kind)


def decoded(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column


def as_text(column: pa.ChunkedArray, name: str) -> pa.ChunkedArray:
    """Text from which each value can be told exactly. Lists and records become JSON."""
    try:
        return _as_text(decoded(column))
    except (pa.ArrowException, ValueError, OverflowError):
        raise InputError(
            f"Column {name!r} has values of type {column.type} that cannot be written as text. "
            "Write Parquet instead."
        ) from None


def _as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    kind = column.type
    if getattr(kind, "extension_name", "").startswith("pandas."):
        values = kind.to_pandas_dtype().__from_arrow__(column)
        texts = [None if pd.isna(value) else str(value) for value in values]
    elif isinstance(kind, pa.BaseExtensionType):
        texts = _each(column, lambda v: as_json(v) if isinstance(v, list | dict) else _plain(v))
    elif pa.types.is_duration(kind):
        texts = _each(column.cast(pa.int64()), lambda count: duration_text(count, kind.unit))
    elif pa.types.is_nested(kind):
        texts = _each(column, as_json)
    else:
        return column.cast(pa.string())
    return pa.chunked_array([texts], pa.string())


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=_plain)


def _each(column: pa.ChunkedArray, write: Any) -> list[str | None]:
    return [None if value is None else write(value) for value in column.to_pylist()]


def _plain(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode()
    return spelling(value) if isinstance(value, timedelta) else str(value)

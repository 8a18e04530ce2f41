"""Whatever a user passes as data, as a data frame."""

import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from calibridge._errors import InputError, errors_about, parsing
from calibridge._files import FilePath
from calibridge._tables.arrays import column_at, matrix_places
from calibridge._tables.frames import as_arrow, as_pandas_column, from_arrow
from calibridge._tables.ids import Further
from calibridge._tables.names import find_name, folded
from calibridge._tables.reader import column_kinds, read_columns
from calibridge._tables.source import Reading


@dataclass(frozen=True)
class TableFile:
    path: FilePath
    reading: Reading = field(default_factory=Reading)

    @property
    def options(self) -> tuple[tuple[str, Any], ...]:
        return tuple(given for given in self.reading._asdict().items() if given[1] is not None)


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
    features: Sequence[str] = (),
    keep_types: bool = False,
    also: Further | None = None,
) -> pd.DataFrame:
    """Of a file, only the columns named or chosen by `also` are read, unless `keep_others`."""
    if isinstance(data, str | os.PathLike):
        data = TableFile(data)
    if isinstance(data, TableFile):
        kinds = column_kinds(text, amounts, features)
        return read_columns(data.path, columns, kinds, keep_others, keep_types, data.reading, also)
    if not isinstance(data, pd.DataFrame | Mapping):
        with errors_about("data"), parsing("a table"):
            cells = as_arrow(data, [] if keep_others else [*columns, *text], also)
            names = cells.column_names
            labels = {names[find_name(name, names)] for name in text}
            return pd.DataFrame({n: from_arrow(cells[n], is_label=n in labels) for n in names})
    if isinstance(data, Mapping):
        labels, given = set(map(folded, text)), dict(data)
        shapes = {name: getattr(own, "shape", ()) for name, own in given.items()}
        if places := matrix_places(shapes, columns):
            rows = shapes[next(iter(places.values()))[0]][:1]
            data = {name: own for name, own in given.items() if np.shape(own) == rows}
            data |= {n: column_at(np.asarray(given[of]), of, j) for n, (of, j) in places.items()}
        data = {n: as_pandas_column(c, is_label=folded(n) in labels) for n, c in data.items()}
    try:
        return pd.DataFrame(data)
    except ValueError as error:
        raise InputError(f"data is not a table: {error}.") from None

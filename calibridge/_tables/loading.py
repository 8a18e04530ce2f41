"""Whatever a user passes as data, as a data frame."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import pandas as pd
from numpy.typing import ArrayLike

from calibridge._errors import InputError
from calibridge._files import FilePath


@dataclass(frozen=True)
class TableFile:
    """A path, with the options of `read_table` that say how to read it."""

    path: FilePath
    reading: Mapping[str, Any]


Table: TypeAlias = pd.DataFrame | Mapping[str, ArrayLike] | FilePath | TableFile


def load_table(
    data: Table, columns: Sequence[str], text: Sequence[str], *, keep_others: bool
) -> pd.DataFrame:
    """Of a file, only the columns named are read, unless `keep_others` is set."""
    if isinstance(data, str | os.PathLike):
        data = TableFile(data, {})
    if isinstance(data, TableFile):
        from calibridge._tables.reader import read_table

        return read_table(
            data.path, columns=columns, text=text, keep_others=keep_others, **data.reading
        )
    if not isinstance(data, pd.DataFrame | Mapping):
        raise InputError(f"data must be a data frame or a file's path; got {type(data).__name__}.")
    try:
        return pd.DataFrame(data)
    except ValueError as error:
        raise InputError(f"data is not a table: {error}.") from None

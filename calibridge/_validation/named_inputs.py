"""The option `inputs`: further tables and constants, by name."""

import keyword
import os
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from calibridge._errors import InputError, errors_about
from calibridge._files import FilePath
from calibridge._tables.formats import names_a_table
from calibridge._tables.loading import TableFile, file_of, load_table
from calibridge._validation.crossing import classes_in_r, encoded, label_text
from calibridge._validation.inputs import Constant, Frame

#: R's reserved words that are not Python's too.
_RESERVED = ("function", "next", "repeat", "TRUE", "FALSE", "NULL", "NA", "Inf", "NaN")


def as_named(inputs: Any) -> dict[str, Any]:
    if not isinstance(inputs, Mapping | None):
        raise InputError('inputs must map names to tables or constants, such as {"width": 28}.')
    for name in inputs or ():
        if name in ("data", "obs", "scores"):
            raise InputError(f"inputs cannot have the name {name}, which pairs have already.")
        is_word = isinstance(name, str) and re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII)
        if not is_word or keyword.iskeyword(name) or name in _RESERVED:
            raise InputError(f"inputs needs names that both R and Python can use; got {name!r}.")
    return dict(inputs or {})


def files_of(inputs: Mapping[str, Any]) -> list[FilePath]:
    return [file for value in inputs.values() if _is_table(value) and (file := file_of(value))]


def _is_table(value: Any) -> bool:
    if isinstance(value, str):
        return names_a_table(value)
    if isinstance(value, Mapping):
        return any(np.ndim(column) for column in value.values())
    return isinstance(value, os.PathLike | TableFile) or hasattr(value, "columns")


def read_input(name: str, value: Any) -> Frame | Constant:
    with errors_about(f"The input {name}"):
        if not _is_table(value):
            return _as_constant(value)
        table = load_table(value, [], [], keep_others=True, keep_types=True)
        return as_frame(table, is_from_file=file_of(value) is not None)


def as_frame(table: pd.DataFrame, *, is_from_file: bool) -> Frame:
    """Its rows are numbered afresh, and an index with a name is a column."""
    named = [name for name in table.index.names if name not in (None, *table)]
    table = (table.reset_index(named) if named else table).reset_index(drop=True)
    if "X" not in table:  # R's row names, in a file. No formula can use a nameless column.
        table = table.rename(columns={"": "X"})
    classes = classes_in_r(table)
    if is_from_file:  # as pandas reads them, since many libraries refuse its Int64
        gappy = [name for name, column in table.items() if column.dtype == "Int64"]
        table = table.astype(dict.fromkeys(gappy, float))
    return Frame(table, classes)


def _as_constant(value: Any) -> Constant:
    """One value, a vector, a vector with names, or a matrix."""
    has_labels = isinstance(value, Mapping) or (
        isinstance(value, pd.Series) and not isinstance(value.index, pd.RangeIndex)
    )
    about: dict[str, Any] = {}
    if isinstance(value, Mapping | pd.Series | pd.Index | pd.Categorical):
        column = pd.Series(value)
    else:
        cells = np.asarray(value, dtype=None if isinstance(value, np.ndarray) else object)
        column = pd.Series(cells.ravel("F")).infer_objects()
        about = {"shape": np.array(cells.shape, dtype=float)} if cells.ndim > 1 else {}
    if has_labels:
        about["labels"] = [label_text(label) for label in column.index]
    (kind,) = classes_in_r(column.to_frame("value")).values()
    # R reads 28 as a double, and its integers overflow.
    return Constant(value, encoded(column, "numeric" if kind == "integer" else kind) | about)

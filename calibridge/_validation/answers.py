"""The answer of either side to a pair, in one form."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from calibridge._numerics.arrays import Floats, Indices
from calibridge._tables.loading import load_table
from calibridge._validation.crossing import NA, label_text


@dataclass
class Answer:
    """An array of floats or of text, or a list of answers. Either may have names."""

    #: An array, or a list.
    content: Any
    names: Sequence[Any] = ()
    #: Whether the names may be no more than row numbers, or have another spelling in R.
    is_loose: bool = False
    #: The names of a matrix's columns.
    columns: Sequence[str] = ()
    #: Whether the names are the groups of an R table, and so no row numbers.
    is_table: bool = False
    #: For an array, the absolute tolerance of each value for round-off.
    round_off_tolerance: Any = None

    def __post_init__(self) -> None:
        if self.round_off_tolerance is None and not self.is_list:
            self.round_off_tolerance = np.zeros(self.content.shape)

    @property
    def is_list(self) -> bool:
        return isinstance(self.content, list)

    def take(self, order: Indices) -> "Answer":
        if self.is_list:
            return replace(self, content=[self.content[i] for i in order])
        tolerances = self.round_off_tolerance[order]
        return replace(self, content=self.content[order], round_off_tolerance=tolerances)

    def parts(self) -> "list[Answer]":
        if self.is_list:
            return self.content
        both = map(np.atleast_1d, self.content, self.round_off_tolerance)
        return [Answer(values, round_off_tolerance=own) for values, own in both]

    def by_column(self) -> "Answer":
        """A matrix, in the form of a data frame."""
        turned = Answer(self.content.T, round_off_tolerance=self.round_off_tolerance.T)
        parts = [replace(part, names=self.names, is_table=self.is_table) for part in turned.parts()]
        return Answer(parts, self.columns)

    def arrays(self) -> "Iterator[Answer]":
        """Those that hold numbers, at any depth."""
        if self.is_list:
            for part in self.content:
                yield from part.arrays()
        elif self.content.dtype.kind == "f":
            yield self

    def shapes(self) -> list[tuple[int, ...]]:
        return [array.content.shape for array in self.arrays()]

    def numbers(self) -> Floats:
        """All of them, in R's order."""
        return np.concatenate([np.empty(0), *(array.content.ravel("F") for array in self.arrays())])

    def set_round_off(self, tolerances: Mapping[str, float]) -> None:
        """Take round-off tolerances by their position, from 1, among `numbers`."""
        rest = np.zeros(len(self.numbers()))
        rest[[int(position) - 1 for position in tolerances]] = list(tolerances.values())
        for array in self.arrays():
            own, rest = np.split(rest, [array.content.size])
            array.round_off_tolerance = own.reshape(array.content.shape, order="F")


def from_r(described: dict[str, Any], row_names: Sequence[str] = ()) -> Answer:
    """From what ``describe`` in ``bridge.R`` gives, or a record holds."""
    names = tuple(described.get("names", ()))
    if "items" in described:
        rows = tuple(described.get("row_names", ()))
        return Answer([from_r(item, rows) for item in described["items"]], names)
    kind = "text" if "text" in described else "numbers"
    values = np.array(described[kind], dtype=str if kind == "text" else float)
    values = values.reshape(np.array(described.get("shape", [-1]), dtype=int), order="F")
    columns = tuple(described.get("columns", ()))
    return Answer(values, names or row_names, not names, columns, "table" in described)


def from_python(value: Any) -> Answer:
    is_frame = hasattr(value, "__arrow_c_stream__") and hasattr(value, "columns")
    if is_frame and not isinstance(value, pd.DataFrame | pd.Series):  # such as polars
        value = load_table(value, [], [], keep_others=True)
    if isinstance(value, Mapping | pd.DataFrame):
        items = list(value.items())
        return Answer([from_python(x) for _, x in items], tuple(label_text(n) for n, _ in items))
    if isinstance(value, list | tuple):
        names = tuple(getattr(value, "_fields", ()))
        if all(pd.api.types.is_scalar(item) for item in value):
            return Answer(_as_array(value), names)
        return Answer([from_python(item) for item in value], names)
    if not isinstance(value, pd.Series):
        return Answer(_as_array([] if value is None else value))
    if value.index.equals(pd.RangeIndex(len(value))):
        return Answer(_as_array(value), range(len(value)), is_loose=True)
    labels = value.index.tolist()
    is_loose = pd.api.types.infer_dtype(labels) != "string"
    return Answer(_as_array(value), tuple(map(label_text, labels)), is_loose)


def _as_array(value: Any) -> NDArray[Any]:
    if isinstance(value, np.ma.MaskedArray):
        value = np.ma.filled(value.astype(float), np.nan)
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "mM":
        value = value.astype(f"{value.dtype.kind}8[us]")  # or nanoseconds would become numbers
    values = np.array(value, dtype=object, ndmin=1)
    missing = pd.isna(values)
    if any(isinstance(item, str | date | pd.Interval) for item in values[~missing]):
        return np.where(missing, NA, np.vectorize(_text, [object])(values)).astype(str)
    try:
        return np.where(missing, np.nan, values).astype(float)
    except (TypeError, ValueError):
        kind = type(values[~missing][0]).__name__
        raise TypeError(f"it holds a {kind}, which is neither numbers, text nor dates.") from None


def _text(value: Any) -> str:
    """A time in a zone ends in its offset from UTC, as in ``bridge.R``."""
    has_zone = isinstance(value, datetime) and value.tzinfo is not None
    return label_text(value) + (value.strftime(" %z") if has_zone else "")

"""What the two sides of a comparison are given: outcomes and scores, tables, and constants."""

import json
from collections.abc import Callable, Hashable, Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from calibridge._numerics.arrays import Floats, Indices
from calibridge._report.ownership import checksum
from calibridge._validation.crossing import encoded, roughly


@dataclass(frozen=True, eq=False)
class Frame:
    table: pd.DataFrame
    #: R's class for each column.
    classes: Mapping[Hashable, str]

    def __len__(self) -> int:
        return len(self.table)

    @cached_property
    def for_r(self) -> dict[str, Any]:
        columns = [
            {"name": str(name)} | encoded(column, self.classes[name])
            for name, column in self.table.items()
        ]
        return {"rows": len(self), "columns": columns}

    def take(self, rows: Indices) -> "Frame":
        return replace(self, table=self.table.iloc[rows].reset_index(drop=True))

    def with_columns(self, columns: Mapping[Hashable, pd.Series]) -> "Frame":
        table = self.table.copy(deep=False)
        for name, column in columns.items():
            table[name] = column.set_axis(table.index)
        return replace(self, table=table)

    def with_numbers(self, change: Callable[[Floats], Floats]) -> "Frame":
        columns: dict[Hashable, pd.Series] = {}
        for name, column in zip(self.table, self.for_r["columns"], strict=True):
            if column["class"] in ("integer", "numeric"):
                values = change(column["values"])
                if not np.array_equal(values, column["values"], equal_nan=True):
                    columns[name] = pd.Series(values)
        classes = {**self.classes, **dict.fromkeys(columns, "numeric")}
        return replace(self.with_columns(columns), classes=classes)


@dataclass(frozen=True, eq=False)
class Constant:
    value: Any
    for_r: dict[str, Any]


@dataclass(frozen=True, eq=False)
class Inputs:
    #: Both of ``obs`` and ``scores``, or neither. Their rows are those of any table ``data``.
    vectors: Mapping[str, Floats] = field(default_factory=dict)
    #: The tables, with any ``data`` first.
    frames: Mapping[str, Frame] = field(default_factory=dict)
    constants: Mapping[str, Constant] = field(default_factory=dict)
    #: The columns of ``data`` that the vectors were read from.
    behind_vectors: tuple[Hashable, ...] = ()
    #: The columns, of any table, whose values are no longer the user's.
    made_up: frozenset[Hashable] = frozenset()
    #: The type in which `key` hashes the numbers. Inputs that are tried in passing have none.
    precision: str = ""

    @property
    def lead(self) -> str | None:
        """The table whose rows count as the inputs' own. None if it is the vectors' rows."""
        return None if self.vectors and "data" not in self.frames else next(iter(self.frames), None)

    def __len__(self) -> int:
        return len(self.frames[self.lead] if self.lead else self.vectors.get("obs", ()))

    def for_python(self, names: Iterable[str]) -> dict[str, Any]:
        """Copies, since a port may change what it is given."""
        given: dict[str, Any] = {name: frame.table for name, frame in self.frames.items()}
        given |= {**self.vectors, **{name: one.value for name, one in self.constants.items()}}
        return {name: deepcopy(given[name]) for name in names}

    @property
    def for_r(self) -> dict[str, Any]:
        """As ``bridge.R`` takes them."""
        others: dict[str, Frame | Constant] = {**self.frames, **self.constants}
        return {**self.vectors, **{name: others[name].for_r for name in sorted(others)}}

    def keyed(self, precision: str = "<f8") -> "Inputs":
        return replace(self, precision=precision)

    def _hash(self, stored: Callable[[Floats], Floats], prefix: str = "") -> str:
        text = json.dumps(self.for_r, default=lambda values: checksum(stored(values).tobytes()))
        return checksum((prefix + text).encode())

    @cached_property
    def key(self) -> str:
        """The hash that a record knows them by, under any version of pandas. Empty if not keyed."""
        return self.precision and self._hash(lambda values: values.astype(self.precision))

    @cached_property
    def rough_key(self) -> str:
        """The same for inputs that differ only in their last digits."""
        return self._hash(lambda values: roughly(values).astype("<f8"))

    @cached_property
    def secret(self) -> str:
        """A hash that is stored nowhere, and that the others do not give away."""
        return self._hash(lambda values: values.astype("<f8"), "secret")

    @property
    def has_both_classes(self) -> bool:
        """Outcomes always do, wherever there are any."""
        return "obs" not in self.vectors or len(np.unique(self.vectors["obs"])) == 2

    def take(self, rows: Indices) -> "Inputs":
        vectors = {name: values[rows] for name, values in self.vectors.items()}
        frames = {self.lead: self.frames[self.lead].take(rows)} if self.lead else {}
        return replace(self.with_frames(frames), vectors=vectors)

    def with_frames(self, frames: Mapping[str, Frame]) -> "Inputs":
        return replace(self, frames={**self.frames, **frames}, precision="")

    def with_numbers(self, change: Callable[[Floats], Floats]) -> "Inputs":
        """With `change` made to the vectors, and to each column of numbers."""
        frames = {name: frame.with_numbers(change) for name, frame in self.frames.items()}
        vectors = {name: change(values) for name, values in self.vectors.items()}
        return replace(self.with_frames(frames), vectors=vectors)

"""What the two sides of a comparison are given: outcomes and scores, a table, or all three."""

import json
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from calibridge._numerics.arrays import Floats, Indices
from calibridge._report.ownership import checksum
from calibridge._validation.crossing import encoded


@dataclass(frozen=True, eq=False)
class Inputs:
    #: Both of ``obs`` and ``scores``, or neither.
    vectors: Mapping[str, Floats] = field(default_factory=dict)
    data: pd.DataFrame | None = None
    #: R's class for each column of the table.
    classes: Mapping[Hashable, str] = field(default_factory=dict)
    #: The columns that the vectors were read from.
    behind_vectors: tuple[Hashable, ...] = ()
    #: The type in which `key` hashes the numbers. Inputs that are tried in passing have none.
    precision: str = ""

    def __len__(self) -> int:
        return len(self.vectors["obs"] if self.data is None else self.data)

    def for_python(self, names: Iterable[str]) -> dict[str, Any]:
        """Copies, since a port may change what it is given."""
        given: dict[str, Any] = {**self.vectors, "data": self.data}
        return {name: given[name].copy() for name in names}

    @cached_property
    def for_r(self) -> dict[str, Any]:
        """As ``bridge.R`` takes them."""
        if self.data is None:
            return dict(self.vectors)
        columns = [
            {"name": str(name)} | encoded(column, self.classes[name])
            for name, column in self.data.items()
        ]
        return {**self.vectors, "data": {"rows": len(self), "columns": columns}}

    def keyed(self, precision: str = "<f8") -> "Inputs":
        return replace(self, precision=precision)

    @cached_property
    def key(self) -> str:
        """The hash that a record knows them by, under any version of pandas. Empty if not keyed."""

        def of_numbers(values: Floats) -> str:
            return checksum(values.astype(self.precision).tobytes())

        return self.precision and checksum(json.dumps(self.for_r, default=of_numbers).encode())

    @property
    def has_both_classes(self) -> bool:
        """Outcomes always do, wherever there are any."""
        return "obs" not in self.vectors or len(np.unique(self.vectors["obs"])) == 2

    def take(self, rows: Indices) -> "Inputs":
        vectors = {name: values[rows] for name, values in self.vectors.items()}
        data = None if self.data is None else self.data.iloc[rows].reset_index(drop=True)
        return replace(self, vectors=vectors, data=data, precision="")

    def with_columns(self, columns: Mapping[Hashable, pd.Series]) -> "Inputs":
        assert self.data is not None
        data = self.data.copy(deep=False)
        for name, column in columns.items():
            data[name] = column.set_axis(data.index)
        return replace(self, data=data, precision="")

    def with_numbers(self, change: Callable[[Floats], Floats]) -> "Inputs":
        """With `change` made to the vectors, and to each column of numbers."""
        changed = replace(
            self, vectors={n: change(v) for n, v in self.vectors.items()}, precision=""
        )
        if self.data is None:
            return changed
        columns: dict[Hashable, pd.Series] = {}
        for name, column in zip(self.data, self.for_r["data"]["columns"], strict=True):
            if column["class"] in ("integer", "numeric"):
                values = change(column["values"])
                if not np.array_equal(values, column["values"], equal_nan=True):
                    columns[name] = pd.Series(values)
        classes = {**self.classes, **dict.fromkeys(columns, "numeric")}
        return replace(changed.with_columns(columns), classes=classes)

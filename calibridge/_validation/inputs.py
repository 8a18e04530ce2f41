"""What the two sides of a comparison are given: outcomes and scores, a table, or all three."""

import hashlib
import json
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from calibridge._numerics.arrays import Floats, Indices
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
    #: What a record knows these inputs by. Those tried in passing have none, and are not recorded.
    key: str = ""

    def __len__(self) -> int:
        return len(self.vectors["obs"] if self.data is None else self.data)

    def for_python(self) -> dict[str, Any]:
        """Copies, since a port may change what it is given."""
        table = {} if self.data is None else {"data": self.data.copy()}
        return {name: values.copy() for name, values in self.vectors.items()} | table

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
        """With their SHA-256 as the key. It is the same under any version of pandas."""

        def of_numbers(values: Floats) -> str:
            return hashlib.sha256(values.astype(precision).tobytes()).hexdigest()

        outline = json.dumps(self.for_r, default=of_numbers)
        return replace(self, key=hashlib.sha256(outline.encode()).hexdigest())

    @property
    def has_both_classes(self) -> bool:
        """Outcomes always do, wherever there are any."""
        return "obs" not in self.vectors or len(np.unique(self.vectors["obs"])) == 2

    def take(self, rows: Indices) -> "Inputs":
        vectors = {name: values[rows] for name, values in self.vectors.items()}
        data = None if self.data is None else self.data.iloc[rows].reset_index(drop=True)
        return replace(self, vectors=vectors, data=data, key="")

    def with_columns(self, columns: Mapping[Hashable, pd.Series]) -> "Inputs":
        assert self.data is not None
        data = self.data.copy(deep=False)
        for name, column in columns.items():
            data[name] = column.set_axis(data.index)
        return replace(self, data=data, key="")

    def with_numbers(self, change: Callable[[Floats], Floats]) -> "Inputs":
        """With `change` made to the vectors, and to each column of numbers."""
        changed = replace(self, vectors={n: change(v) for n, v in self.vectors.items()}, key="")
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

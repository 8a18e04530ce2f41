"""How often a streamed feature has each value, from which its cells are chosen as in memory."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from calibridge._numerics.arrays import Floats
from calibridge._tables.dates import day_numbers, day_texts, looks_like_dates
from calibridge._tables.segments import as_ids, is_beyond_doubles

#: Beyond so many numbers, those that share their first bits are counted together.
_MOST_NUMBERS = 2**15
MOST_LABELS = 100_000


@dataclass
class ValueCounts:
    """Counts are of rows, and then of their frequencies."""

    #: Ascending. Each is the highest of those that are counted with it.
    numbers: Floats = field(default_factory=lambda: np.empty(0))
    counts: Floats = field(default_factory=lambda: np.empty((2, 0)))
    dropped_bits: int = 0
    #: By label, with None for a missing value. It is None itself once there are too many.
    labels: dict[Any, Floats] | None = field(default_factory=dict)
    #: The types that its parts had.
    types: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, column: pd.Series, frequencies: Floats | None) -> "ValueCounts":
        column = as_ids(column) if is_beyond_doubles(column) else column
        kind = column.dtype.kind
        if kind not in "iufmM":
            return cls._of_labels(column, frequencies)
        values = column / pd.Timedelta(days=1) if kind == "m" else column
        numbers = day_numbers(column) if kind == "M" else values.to_numpy(float, na_value=np.nan)
        if frequencies is None:
            numbers, counts = np.sort(numbers), np.ones((1, len(numbers)))
        else:
            order = numbers.argsort()
            numbers, counts = numbers[order], np.array([np.ones(len(order)), frequencies[order]])
        known = int(numbers.searchsorted(np.nan))
        found = cls(labels={None: counts[:, known:].sum(axis=1)[[0, -1]]})
        if known:
            found.types.add("float32" if column.dtype == np.float32 else kind)
        found._keep(numbers[:known] + 0.0, counts[:, :known])
        return found

    @classmethod
    def _of_labels(cls, column: pd.Series, frequencies: Floats | None) -> "ValueCounts":
        try:
            codes, distinct = pd.factorize(column)
        except TypeError:
            return cls(types={"lists"})
        values = pd.Series(distinct).astype(object)
        is_text = not isinstance(column.dtype, pd.CategoricalDtype)
        if is_text and len(values) and looks_like_dates(values[:9]):
            days, values = pd.factorize(day_texts(values))  # of which there are fewer than times
            codes = np.append(days, -1)[codes]
        counts = [np.bincount(codes + 1, of, len(values) + 1) for of in (None, frequencies)]
        labels = dict(zip([None, *values], np.transpose(counts), strict=True))
        types = {"text" if is_text else "category"} if len(values) else set()
        return cls(labels=labels if len(values) <= MOST_LABELS else None, types=types)

    def _keep(self, numbers: Floats, counts: Floats) -> None:
        """It drops the fewest bits that will do, which depends on nothing but the set of values."""
        if not len(numbers):
            return
        changes = numbers[1:].view(np.uint64) ^ numbers[:-1].view(np.uint64)
        if np.count_nonzero(changes >> np.uint64(self.dropped_bits)) >= _MOST_NUMBERS:
            largest = np.partition(changes, -_MOST_NUMBERS)[-_MOST_NUMBERS]
            self.dropped_bits = int(largest).bit_length()
        starts = np.append(0, np.flatnonzero(changes >> np.uint64(self.dropped_bits)) + 1)
        self.numbers = numbers[np.append(starts[1:], len(numbers)) - 1]
        self.counts = np.add.reduceat(counts, starts, axis=1)[[0, -1]]

    def add(self, other: "ValueCounts") -> None:
        self.types |= other.types
        self.dropped_bits = max(self.dropped_bits, other.dropped_bits)
        order = (numbers := np.append(self.numbers, other.numbers)).argsort(kind="stable")
        self._keep(numbers[order], np.hstack([self.counts, other.counts])[:, order])
        if self.labels is not None and other.labels is not None:
            self.labels |= {x: self.labels.get(x, 0) + own for x, own in other.labels.items()}
        if other.labels is None or len(self.labels or ()) > MOST_LABELS + 1:
            self.labels = None

    def column(self, name: str) -> tuple[pd.Series, Floats] | str:
        """Its values and their counts, or else why it cannot be scanned."""
        if self.labels is None:
            return f"it has over {MOST_LABELS:,} labels"
        if "lists" in self.types:
            return "it holds lists"
        numbers = pd.Series(self.numbers, dtype="float32" if self.types == {"float32"} else float)
        if "M" in self.types or "m" in self.types:
            convert = pd.to_datetime if "M" in self.types else pd.to_timedelta
            numbers = convert(numbers, unit="D")
        # In an order of their own, so that the order of the rows plays no part.
        labels = sorted((x for x, own in self.labels.items() if x is not None), key=str)
        values = pd.Series([*numbers, *labels], dtype=object) if labels else numbers
        values = values.astype("category") if "category" in self.types else values
        counts = [
            *self.counts.T,
            *(self.labels[x] for x in labels),
            self.labels.get(None, np.zeros(2)),
        ]
        column = values.reindex(range(len(counts) - (not counts[-1].any()))).rename(name)
        return column, np.transpose(counts[: len(column)])

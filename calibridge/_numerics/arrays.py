"""Array types, and the two devices that keep passes over many rows fast."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]
#: Events per row: int8 zeros and ones for plain rows, floats for weighted or merged ones.
Counts = NDArray[Any]

_BLOCK = 8192
_SLOTS = 2**15


def blocks(length: int, step: int = _BLOCK) -> Iterator[slice]:
    """Slices short enough that temporaries stay in cache, and BLAS on one thread."""
    return (slice(start, start + step) for start in range(0, length, step))


def by_blocks(function: Callable[[Floats], Any], values: Floats, dtype: DTypeLike = float) -> Any:
    """``function(values)``, for a function of each value alone, worked out a block at a time."""
    result = np.empty(len(values), dtype)
    for part in blocks(len(values), 2 * _BLOCK):
        result[part] = function(values[part])
    return result


def running_total(values: Counts) -> Floats:
    """Element i is the sum of the first i values."""
    totals = np.empty(len(values) + 1)
    totals[0] = 0
    totals[1:] = values
    return np.add.accumulate(totals, out=totals)


class Locator:
    """Counts the knots at or below each value, as ``searchsorted(side="right")`` does.

    A binary search per row mispredicts its branches. So the range is cut into equal slots,
    and only rows whose slot holds several knots are searched.
    """

    def __init__(self, knots: Floats) -> None:
        self.knots = knots

    def __call__(self, values: Floats) -> Indices:
        if len(values) < _BLOCK:
            return self.knots.searchsorted(values, side="right")
        found = self._table.take(self._slot(values))
        found += values >= self._then_endless.take(found)
        unsure = np.flatnonzero(found < 0)
        found[unsure] = self.knots.searchsorted(values[unsure], side="right")
        return found

    def _slot(self, values: Floats) -> Indices:
        first, last = self.knots[0], self.knots[-1]
        scaled = (values - first) * (_SLOTS / max(last - first, 1e-100)) + 1
        return scaled.clip(0, _SLOTS + 2, out=scaled).astype(np.intp)

    @cached_property
    def _table(self) -> Indices:
        """The knots before each slot; or, if it holds several, a mark that stays below 0."""
        held = np.bincount(self._slot(self.knots), minlength=_SLOTS + 3)
        return np.where(held <= 1, held.cumsum() - held, -2)

    @cached_property
    def _then_endless(self) -> Floats:
        return np.append(self.knots, np.inf)

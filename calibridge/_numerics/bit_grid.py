"""Cells of nearly equal width in logarithms, found without a sort or a logarithm."""

import numpy as np

from calibridge._numerics.arrays import Floats, Indices


class BitGrid:
    """A double's bits rise with its logarithm, so dropping the last of them gives its cell.

    1 is an edge. Values beyond the range, such as 0 and infinity, get a cell at each end.
    """

    def __init__(self, low: float, high: float, most: int) -> None:
        first, last = np.array([low, high], float).view(np.int64).tolist()
        self._dropped = min(max(((last - first) // most).bit_length(), 12), 52)
        self._first, self._last = (first >> self._dropped) - 1, (last >> self._dropped) + 1
        edges = (np.arange(self._first, self._last + 2) << self._dropped).view(float)
        self.lowest, self.middles = edges[:-1], (edges[:-1] + edges[1:]) / 2

    @classmethod
    def around(cls, values: Floats, most: int) -> "BitGrid":
        """Over those that are above 0 and finite. If any is not, it reaches 1 too."""
        ends = values.min(), values.max()
        if not 0 < ends[0] <= ends[1] < np.inf:
            inner = values[(values > 0) & (values < np.inf)]
            ends = inner.min(initial=1.0), inner.max(initial=1.0)
        low, high = np.clip(ends, 1e-100, 1e100)
        return cls(low, high, most)

    def cells(self, values: Floats) -> Indices:
        """They take the values' place in memory, which is dearer to get than to work on."""
        cells = values.view(np.int64)
        cells >>= self._dropped
        cells -= self._first
        return cells.clip(0, self._last - self._first, out=cells)

"""Rows in order of date, split so that whatever is fitted comes before what it is tested on."""

from itertools import pairwise

import numpy as np

from calibridge._errors import InputError
from calibridge._numerics.arrays import Counts, Indices

FEWEST_WINDOWS = 3


class Timeline:
    """Test windows that tile the later half of the rows. No date lies on both sides of a cut."""

    def __init__(self, dates: Indices, outcomes: Counts, most_windows: int) -> None:
        self._order = dates.argsort(kind="stable")
        #: The places, in that order, where one date gives way to the next; and both ends.
        self._gaps = np.append(0, np.unique(dates, return_counts=True)[1].cumsum())
        self._events = np.append(0, outcomes[self._order].cumsum(dtype=np.int64))
        rows = len(dates)
        first, *later = (self._gap_near(at) for at in np.linspace(rows / 2, rows, most_windows + 1))
        self._cuts = [first]
        for cut in later:  # a window that lacks a class joins the next, and the last the previous
            if self._has_both_classes(self._cuts[-1], cut):
                self._cuts.append(cut)
        self._cuts[-1] = rows
        if self.windows < FEWEST_WINDOWS:
            raise InputError(
                f"With date (--date), the later half of the rows must give {FEWEST_WINDOWS} test "
                f"windows of whole dates, each with both classes, and it gives {self.windows}. "
                f"The number of distinct dates is {len(self._gaps) - 1:,}."
            )

    @property
    def windows(self) -> int:
        return len(self._cuts) - 1

    def split(self, shares: tuple[float, ...], seed: int) -> list[Indices]:
        """Window number `seed`, after the rows just before it in all but the last of the shares."""
        start, stop = self._cuts[seed : seed + 2]
        ahead = np.cumsum(shares[-2::-1])[::-1] / sum(shares[:-1]) * self._cuts[0]
        edges = [*(self._gap_near(start - rows) for rows in ahead), start, stop]
        if not all(self._has_both_classes(*part) for part in pairwise(edges)):
            raise InputError(
                f"With date (--date), the rows before test window {seed + 1} have too few dates or "
                "events to give both classes to each part that is fitted on."
            )
        return [self._order[slice(*part)] for part in pairwise(edges)]

    def _gap_near(self, place: float) -> int:
        after = min(max(int(self._gaps.searchsorted(place)), 1), len(self._gaps) - 1)
        pair = self._gaps[after - 1 : after + 1]
        return int(pair[abs(pair - place).argmin()])

    def _has_both_classes(self, start: int, stop: int) -> bool:
        return bool(0 < self._events[stop] - self._events[start] < stop - start)

"""The times at which rows leave, in one stratum or several, and sums along them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from calibridge._numerics.arrays import Counts, Flags, Floats, Indices

_ROUND_OFF = np.finfo(float).eps ** 0.5


def tied_times(times: Floats, horizon: float) -> Floats:
    """Those that differ by round-off take the least of their values, as in R's `survfit`; or the
    horizon, if it is among them. A difference of two ages has such round-off.
    """
    distinct = np.unique(np.append(times, horizon))
    is_apart = np.diff(distinct, prepend=-np.inf) > _ROUND_OFF * min(distinct.mean(), horizon)
    if is_apart.all():
        return times
    tie, values = is_apart.cumsum() - 1, distinct[is_apart]
    values[tie[distinct.searchsorted(horizon)]] = horizon
    return values[tie][distinct.searchsorted(times)]


@dataclass(frozen=True)
class RiskTimes:
    """A row has a *place*: one of its own stratum's times, or that stratum's start before them.

    Places are numbered through all the strata in turn. So are times, which omit the starts.
    """

    #: By place.
    is_time: Flags

    @classmethod
    def of(
        cls, times: Floats, leaves: Flags, strata: Indices | None
    ) -> tuple["RiskTimes", Indices]:
        """Also the last place at which each row could leave. At a tied time, only leavers could."""
        distinct = np.unique(times[leaves])
        places, width = distinct.searchsorted(times) + leaves, len(distinct) + 1
        if strata is None:
            return cls(np.arange(width) > 0), places
        keys = strata.astype(np.intp) * width + places
        used = np.union1d(keys[leaves], keys - places)
        return cls(used % width > 0), used.searchsorted(keys, side="right") - 1

    def among(self, places: Indices, leaves: Flags) -> tuple["RiskTimes", Indices]:
        """As `of`, for some of the same rows or leavers. It needs no sort."""
        is_kept = (np.bincount(places, leaves, len(self.is_time)) > 0) | ~self.is_time
        return RiskTimes(self.is_time[is_kept]), (is_kept.cumsum() - 1)[places]

    @cached_property
    def strata(self) -> Indices:
        """By place."""
        return (~self.is_time).cumsum() - 1

    @cached_property
    def ends(self) -> Indices:
        """By place, the last of its stratum."""
        return (np.bincount(self.strata).cumsum() - 1)[self.strata]

    @cached_property
    def _runs(self) -> list[Indices]:
        """For all strata with equally many times, a matrix of those: a thousand need few passes."""
        counts = np.bincount(self.strata) - 1
        firsts = counts.cumsum() - counts
        return [firsts[counts == count, None] + np.arange(count) for count in np.unique(counts)]

    def _accumulated(self, by_time: Floats, way: int) -> Floats:
        # Differences of one long running total would lose a small stratum beside a large one.
        if len(by_time) == len(self.is_time) - 1:
            return by_time[::way].cumsum()[::way]
        sums = np.empty(len(by_time))
        for run in self._runs:
            sums[run[:, ::way]] = by_time[run[:, ::way]].cumsum(axis=1)
        return sums

    def sums_at(self, places: Indices, values: Counts) -> Floats:
        """By time, the sum of the rows' values there."""
        return np.bincount(places, values, len(self.is_time))[self.is_time]

    def sums_from(self, places: Indices, values: Counts) -> Floats:
        """By time, the sum of the rows' values there or later in its stratum."""
        return self._accumulated(self.sums_at(places, values), -1)

    def placed(self, by_time: Floats) -> Floats:
        """By place, with 0 at the starts."""
        by_place = np.zeros(len(self.is_time))
        by_place[self.is_time] = by_time
        return by_place

    def running_total(self, by_time: Floats) -> Floats:
        """By place, the sum over its stratum's times until then."""
        return self.placed(self._accumulated(by_time, 1))

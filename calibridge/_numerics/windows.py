"""Nearest-neighbour windows, exact in floating point.

On tied scores one ulp moves a whole tie group in or out. So each search first brackets its
answer with rearranged arithmetic, then settles it by the very comparison of the definition.
"""

from bisect import bisect_left
from collections.abc import Callable

import numpy as np

from calibridge._numerics.arrays import (
    Counts,
    Flags,
    Floats,
    Indices,
    Locator,
    by_blocks,
    running_total,
)
from calibridge._numerics.sorted_scores import SortedScores

_ROUND_OFF = 2.0**-50


class NearestDistance:
    """The k-th smallest of the distances ``abs(score - point)``, for any points."""

    def __init__(self, view: SortedScores, k: int) -> None:
        # The nearest k rows are one of the shortest runs that hold k rows.
        if view.weights is None:
            self._last = view.scores[k - 1 :]
        else:
            ends = view.entry_holding(view.rows_below(np.arange(len(view))) + k)
            self._last = view.scores[ends[ends < len(view)]]
        self._first = view.scores[: len(self._last)]
        self._centres = self._first + self._last
        self._largest = max(-view.scores[0], view.scores[-1])
        self._plain = self._first.data, self._last.data, self._centres.data

    def __call__(self, points: Floats) -> Floats:
        def distances(run: Indices) -> tuple[Floats, Floats]:
            first, last = self._first.take(run, mode="clip"), self._last.take(run, mode="clip")
            return points - first, last - points

        slack = _ROUND_OFF * (3 * abs(points) + self._largest)
        run = _first_where(lambda i: np.less_equal(*distances(i)), self._centres, 2 * points, slack)
        return np.minimum(np.maximum(*distances(run)), np.maximum(*distances(run - 1)))

    def at(self, point: float) -> float:
        """The same for one point, without NumPy's overhead where the first guess is right."""
        first, last, centres = self._plain
        run = bisect_left(centres, 2 * point)
        if run == 0 or run == len(centres):
            run -= run > 0
            left, right = point - first[run], last[run] - point
            if left <= right if run == 0 else left > right:
                return max(left, right)
        else:
            left, right = point - first[run - 1], last[run] - point
            if left > last[run - 1] - point and point - first[run] <= right:
                return min(left, right)
        return float(self(np.array([point]))[0])


def window_bounds(scores: Floats, points: Floats, radii: Floats) -> tuple[Indices, Indices]:
    """Start and stop of the sorted scores with ``abs(score - point) <= radius``."""

    def reached(i: Indices) -> Flags:
        return points - scores.take(i, mode="clip") <= radii

    def passed(i: Indices) -> Flags:
        return scores.take(i, mode="clip") - points > radii

    low, high, slack = points - radii, points + radii, _ROUND_OFF * (abs(points) + abs(radii))
    # Unless a score lies within round-off outside a window, the widest bounds are the right ones.
    start, stop = scores.searchsorted(low - slack), scores.searchsorted(high + slack, side="right")
    if not reached(start).all():
        start = _first_where(reached, scores, low, slack)
    if passed(stop - 1).any():
        stop = _first_where(passed, scores, high, slack)
    return start, np.maximum(start, stop)


def _first_where(
    holds: Callable[[Indices], Flags], keys: Floats, near: Floats, slack: Floats
) -> Indices:
    """The first position at which `holds`, whose key is known to be within `slack` of `near`."""
    low, high = keys.searchsorted(near - slack), keys.searchsorted(near + slack, side="right")
    # A bracket nearly always holds one value at most, so its two ends settle it.
    if (low == high).all():
        return low
    high = np.where(holds(low), low, high)
    low = np.where(holds(high - 1), low, high)
    # SciPy has no search of positions by an exact comparison.
    while (unsettled := low < high).any():
        middle = (low + high) // 2
        found = holds(middle)
        high = np.where(found, middle, high)
        low = np.where(unsettled & ~found, middle + 1, low)
    return low


def nearest_events(
    view: SortedScores, scores: Floats, outcomes: Counts, points: Floats, k: int
) -> Floats:
    """Events among exactly the k rows nearest each point, ties going to the earlier row.

    `scores` and `outcomes` are the rows of the unweighted `view` in their original order.
    """
    radii = NearestDistance(view, k)(points)
    start, stop = window_bounds(view.scores, points, radii)
    if (stop - start == k).all():
        return view.events_below[stop] - view.events_below[start]
    core_start, core_stop = window_bounds(view.scores, points, np.nextafter(radii, -np.inf))
    rim = np.array([start, core_start, core_stop, stop])
    core_events = view.events_below[core_stop] - view.events_below[core_start]
    return core_events + _earliest_events(view, scores, outcomes, rim, k - (core_stop - core_start))


def _earliest_events(
    view: SortedScores, scores: Floats, outcomes: Counts, rim: Indices, wanted: Indices
) -> Floats:
    """Events in the earliest `wanted` rows of sorted positions rim[0]:rim[1] and rim[2]:rim[3]."""
    # Group the rows by the stretches between rim positions, keeping their order in each.
    cuts = np.unique(rim[rim < len(view)])
    stretch = by_blocks(Locator(view.scores[cuts]), scores, np.min_scalar_type(len(cuts)))
    rows = stretch.argsort(kind="stable")
    running = running_total(outcomes[rows])

    first = np.where(rim[0] < rim[1], rim[0], rim[2])
    events = running[first + wanted] - running[first]
    rank = cuts.searchsorted(rim)
    several_stretches = (rank[1] - rank[0] + rank[3] - rank[2] > 1).nonzero()[0]
    sharing: dict[tuple[range, range], list[int]] = {}
    for point in several_stretches:
        a, b, c, d = rim[:, point]
        sharing.setdefault((range(a, b), range(c, d)), []).append(point)
    for sides, points in sharing.items():
        merged = np.concatenate([rows[side.start : side.stop] for side in sides])
        merged.sort()
        events[points] = running_total(outcomes[merged])[wanted[points]]
    return events

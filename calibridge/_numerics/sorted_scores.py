"""The one sorted view of the scores that metrics, curves, fits and cut-offs all read."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from calibridge._numerics.arrays import Counts, Floats, Indices, running_total

_MANY = 20_000


@dataclass(frozen=True)
class SortedScores:
    """Ascending scores, with the events and the weight (None for 1) of each entry."""

    scores: Floats
    events: Counts
    weights: Floats | None = None

    def __len__(self) -> int:
        return len(self.scores)

    @cached_property
    def events_below(self) -> Floats:
        """Element i is the number of events in the first i entries."""
        return running_total(self.events)

    @cached_property
    def _weight_below(self) -> Floats | None:
        return None if self.weights is None else running_total(self.weights)

    def rows_below(self, positions: Indices) -> Floats:
        """The number of rows in the entries before each position."""
        running = self._weight_below
        return positions.astype(float) if running is None else running[positions]

    def entry_holding(self, rows: Floats) -> Indices:
        """The first entry by whose end each number of rows has been reached."""
        running = self._weight_below
        if running is None:
            return np.ceil(rows).astype(np.intp) - 1
        # The tolerance keeps round-off in fractional weights from skipping an entry.
        return running.searchsorted(rows - 1e-13 * running[-1]) - 1

    def score_at(self, ranks: Floats | float) -> Floats:
        """The order statistics, counted from 1. Ranks beyond the rows go to the ends."""
        return self.scores.take(self.entry_holding(np.asarray(ranks, float)), mode="clip")

    @property
    def total_rows(self) -> float:
        running = self._weight_below
        total = float(len(self) if running is None else running[-1])
        # Windows are counted in rows, so round-off in rescaled weights must not move a count.
        return float(round(total)) if abs(total - round(total)) < 1e-11 * total else total

    @property
    def total_events(self) -> float:
        return float(self.events_below[-1])

    def tie_edges(self) -> Indices:
        """Where each run of equal scores starts, and then the end."""
        is_edge = np.ones(len(self) + 1, dtype=bool)
        np.not_equal(self.scores[1:], self.scores[:-1], out=is_edge[1:-1])
        return is_edge.nonzero()[0]

    def totals(self, edges: Indices) -> tuple[Floats, Floats]:
        """Rows and events between consecutive edges, which rise strictly from 0 to the end."""
        if self.weights is None:
            rows = (edges[1:] - edges[:-1]).astype(float)
            if "events_below" in vars(self) or len(self) < _MANY:
                return rows, np.diff(self.events_below[edges])
            return rows, np.add.reduceat(
                self.events.astype(np.int32), edges[:-1], dtype=np.int32
            ) * 1.0
        # Differences of running totals would lose a small weight that follows large ones.
        starts = edges[:-1]
        return np.add.reduceat(self.weights, starts), np.add.reduceat(self.events, starts)

    def merge_ties(self) -> "SortedScores":
        """The same data with one entry per distinct score."""
        edges = self.tie_edges()
        if len(edges) > len(self):
            return self
        rows, events = self.totals(edges)
        return SortedScores(self.scores[edges[:-1]], events, rows)

    def weigh(self, values: Floats, part: slice = slice(None)) -> Floats:
        """`values`, one per entry of `part`, times those entries' weights."""
        return values if self.weights is None else values * self.weights[part]


def sort_scores(scores: Floats, events: Counts, weights: Floats | None = None) -> SortedScores:
    """Sort rows by score."""
    if weights is not None:
        order = ascending_order(scores)
        return SortedScores(scores[order], events[order], weights[order])
    if scores.min() >= 0:
        return SortedScores(*_sort_by_magnitude(scores, events))
    negative = scores < 0
    low_scores, low_events = _sort_by_magnitude(scores[negative], events[negative])
    high_scores, high_events = _sort_by_magnitude(scores[~negative], events[~negative])
    return SortedScores(
        np.concatenate([-low_scores[::-1], high_scores]),
        np.concatenate([low_events[::-1], high_events]),
    )


def ascending_order(scores: Floats) -> Indices:
    """An `argsort`, in half its time for many scores that are not below 0.

    Each row's number replaces the last bits of its score, so that a plain sort does the work. The
    few rows that those bits would have told apart are then put right.
    """
    if len(scores) < _MANY or not scores.min() >= 0:
        return scores.argsort()
    bits = np.uint64((len(scores) - 1).bit_length())
    keys = (scores.view(np.uint64) << np.uint64(1)) >> bits << bits
    keys |= np.arange(len(scores), dtype=np.uint64)
    keys.sort()
    is_close = np.zeros(len(scores) + 1, dtype=bool)
    is_close[1:-1] = (keys[1:] ^ keys[:-1]) >> bits == 0
    order = (keys & ((np.uint64(1) << bits) - np.uint64(1))).view(np.intp)
    close = np.flatnonzero(is_close[1:] | is_close[:-1])
    order[close] = order[close][scores[order[close]].argsort(kind="stable")]
    return order


def _sort_by_magnitude(scores: Floats, outcomes: Counts) -> tuple[Floats, Counts]:
    # Magnitudes order as their bit patterns do. Shifting out the sign frees a bit for the
    # outcome, so that a plain sort does the work of an argsort and two gathers.
    keys = scores.view(np.uint64) << np.uint64(1)
    keys |= outcomes.view(np.uint8)
    keys.sort()
    ordered_outcomes = keys.astype(np.int8)
    ordered_outcomes &= 1
    keys >>= np.uint64(1)
    return keys.view(np.float64), ordered_outcomes

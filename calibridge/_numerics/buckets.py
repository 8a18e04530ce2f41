"""Sorted rows in a bounded number of buckets, on which a bootstrap costs the same at any size."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from calibridge._numerics.arrays import Floats, Indices, Locator, by_blocks
from calibridge._numerics.log_odds import log_odds, sigmoid
from calibridge._numerics.sorted_scores import SortedScores

#: Of the fixed grid on which a streamed table's scores are merged.
BUCKETS_PER_LOG_ODDS = 256
#: Enough entries to place the edges by.
_SURVEYED = 50_000


@dataclass(frozen=True)
class Buckets:
    lowest: Floats
    #: The mean score of each bucket.
    scores: Floats
    rows: Floats
    events: Floats

    def __len__(self) -> int:
        return len(self.scores)

    @property
    def rates(self) -> Floats:
        return self.events / self.rows

    @cached_property
    def shares(self) -> Floats:
        return self.rows / self.rows.sum()

    @cached_property
    def view(self) -> SortedScores:
        return SortedScores(self.scores, self.events, self.rows)

    @property
    def variances(self) -> Floats:
        """Of each one's events, if its score is true. A trace keeps them above 0."""
        return self.rows * (self.scores * (1 - self.scores) + 1e-300)

    def holding(self, scores: Floats) -> Indices:
        if len(self) == 1:
            return np.zeros(len(scores), np.intp)
        return by_blocks(Locator(self.lowest[1:]), scores, np.intp)

    def at_shares(self, shares: Floats) -> Indices:
        """The bucket in which each share of the rows is reached."""
        return self.shares.cumsum().searchsorted(shares + 1e-9).clip(max=len(self) - 1)


def bucket_scores(view: SortedScores, most: int, bin_edges: Indices | None = None) -> Buckets:
    """Each distinct score if there are few; else about `most` buckets, cut at any `bin_edges` too.

    Half the cuts are even in the rows, and half in the variance, which follows rare events.
    """
    step = len(view) // _SURVEYED + 1
    surveyed = view.scores[::step]
    if (
        np.count_nonzero(surveyed[1:] != surveyed[:-1]) >= most
        or len(edges := view.tie_edges()) > most + 1
    ):
        weights = np.ones(len(surveyed)) if view.weights is None else view.weights[::step]
        levels, starts = np.arange(most // 2) / (most // 2) + 1e-9, [np.array([0, len(view)])]
        for mass in (weights.cumsum(), (weights * surveyed * (1 - surveyed)).cumsum()):
            starts.append(view.scores.searchsorted(surveyed[mass.searchsorted(levels * mass[-1])]))
        edges = np.unique(np.concatenate([*starts, [0] if bin_edges is None else bin_edges]))
    rows, events = view.totals(edges)
    lowest, highest = view.scores[edges[:-1]], view.scores[edges[1:] - 1]
    means = np.add.reduceat(view.weigh(view.scores), edges[:-1]) / rows
    return Buckets(lowest, means.clip(lowest, highest), rows, events)


def on_the_grid(view: SortedScores, buckets: Buckets) -> Buckets:
    """With each cut moved down to where a streamed table could make it too."""
    steps = np.floor(BUCKETS_PER_LOG_ODDS * log_odds(buckets.lowest))
    cuts = np.minimum(sigmoid(steps / BUCKETS_PER_LOG_ODDS), buckets.lowest)
    return bucket_scores(view, 2, view.scores.searchsorted(cuts))

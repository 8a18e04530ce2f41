"""Quantile and equal-width bins of the sorted scores."""

from dataclasses import dataclass

import numpy as np

from calibridge._numerics.arrays import Floats, Indices
from calibridge._numerics.sorted_scores import SortedScores


@dataclass(frozen=True)
class Bins:
    """The bins that hold rows. `labels` count from 1; `edges` are positions in the view."""

    labels: Indices
    edges: Indices
    rows: Floats
    events: Floats
    mean_score: Floats

    @property
    def event_rate(self) -> Floats:
        return self.events / self.rows

    def average(self, values: Floats) -> float:
        """The mean over rows of a value given per bin."""
        return float(self.rows @ values / self.rows.sum())


def quantiles(view: SortedScores, probabilities: Floats) -> Floats:
    """R's type 7 quantiles, to the bit: `np.quantile` rounds differently, and moves bins."""
    position = 1 + max(view.total_rows - 1, 0) * probabilities
    rank = np.floor(position)
    fraction = position - rank
    lower = view.scores.take(view.entry_holding(rank), mode="clip")
    upper = view.scores.take(view.entry_holding(rank + 1), mode="clip")
    return np.where(lower == upper, lower, (1 - fraction) * lower + fraction * upper)


def quantile_bins(view: SortedScores, n_bins: int) -> Bins:
    """Bins (low, high] between quantiles, the first closed, with equal quantiles merged."""
    breaks = quantiles(view, np.arange(n_bins + 1) / n_bins)
    breaks.sort()  # between scores an ulp apart, round-off can disorder them
    is_last_of_equals = np.concatenate([breaks[:-1] < breaks[1:], [True]])
    labels = is_last_of_equals.nonzero()[0]
    labels = labels[1:] if len(labels) > 1 else labels
    return _fill(view, labels, view.scores.searchsorted(breaks[labels[:-1]], side="right"))


def uniform_bins(view: SortedScores, n_bins: int) -> Bins:
    """Bins [low, high) with edges j / n_bins, the last closed."""
    labels = np.arange(1, n_bins + 1)
    return _fill(view, labels, view.scores.searchsorted(labels[:-1] / n_bins))


def _fill(view: SortedScores, labels: Indices, inner_edges: Indices) -> Bins:
    edges = np.concatenate([[0], inner_edges, [len(view)]])
    opens_bin = np.concatenate([edges[:-1] < edges[1:], [True]])
    edges = edges[opens_bin]
    rows, events = view.totals(edges)
    score_sums = np.add.reduceat(view.weigh(view.scores), edges[:-1])
    return Bins(labels[opens_bin[:-1]], edges, rows, events, score_sums / rows)


def histogram(view: SortedScores, n_bins: int) -> Floats:
    """The rows in each equal-width bin, empty bins included."""
    edges = view.scores.searchsorted(np.arange(n_bins + 1) / n_bins)
    edges[-1] = len(view)
    below = view.rows_below(edges)
    return below[1:] - below[:-1]

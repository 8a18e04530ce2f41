"""Quantile and equal-width bins of the sorted scores."""

from dataclasses import dataclass

import numpy as np

from calibridge._numerics.arrays import Floats, Indices
from calibridge._numerics.sorted_scores import SortedScores

_DOUBLE_ROUND_OFF = 1e-14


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

    @property
    def gaps(self) -> Floats:
        return abs(self.mean_score - self.event_rate)

    def average(self, values: Floats) -> float:
        """The mean over rows of a value given per bin."""
        return float(self.rows @ values / self.rows.sum())


def quantiles(view: SortedScores, probabilities: Floats) -> Floats:
    """Type 7 of Hyndman and Fan (1996): linear at the rank ``1 + (rows - 1) * probability``.

    They are R's to the bit; `np.quantile` rounds differently, and moves bins.
    """
    position = 1 + max(view.total_rows - 1, 0) * probabilities
    rank = np.floor(position)
    fraction = position - rank
    lower = view.score_at(rank)
    upper = view.score_at(rank + 1)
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
    return _fill(view, labels, _first_on_edges(view.scores, labels[:-1] / n_bins))


def round_off_zones(edges: Floats) -> tuple[Floats, Floats]:
    """The lowest float32 and the lowest double that miss each edge by round-off alone."""
    # One step of float32 at the edge, and the error that `1 - x` inherits from x.
    return edges - (edges + 0.25) * 2.0**-23, edges - _DOUBLE_ROUND_OFF


def _first_on_edges(scores: Floats, edges: Floats) -> Indices:
    """Where sorted scores reach each edge, or miss it by round-off alone.

    Only a score that was once a float32 gets that type's tolerance, so that doubles which merely
    lie near an edge stay where they are.
    """
    near, first = map(scores.searchsorted, round_off_zones(edges))
    for i in np.flatnonzero(near < first):
        singles = filter(_was_single, np.unique(scores[near[i] : first[i]]).tolist())
        if (lowest := next(singles, None)) is not None:
            first[i] = scores.searchsorted(lowest)
    return first


def _was_single(score: float) -> bool:
    """Whether it is a float32, exactly or as a text file holds one."""
    single = float(np.float32(score))
    return any(abs(float(f"{single:.{digits}g}") - score) < 1e-15 for digits in (7, 8, 9, 17))


def _fill(view: SortedScores, labels: Indices, inner_edges: Indices) -> Bins:
    edges = np.concatenate([[0], inner_edges, [len(view)]])
    opens_bin = np.concatenate([edges[:-1] < edges[1:], [True]])
    edges = edges[opens_bin]
    rows, events = view.totals(edges)
    score_sums = np.add.reduceat(view.weigh(view.scores), edges[:-1])
    return Bins(labels[opens_bin[:-1]], edges, rows, events, score_sums / rows)


def histogram(view: SortedScores, n_bins: int) -> Floats:
    """The rows in each equal-width bin, empty bins included."""
    edges = _first_on_edges(view.scores, np.arange(n_bins + 1) / n_bins)
    edges[-1] = len(view)
    return np.diff(view.rows_below(edges))

"""Errors, costs and the cheapest cut-off, read from the running counts."""

import numpy as np

from calibridge._numerics.arrays import Floats, Indices
from calibridge._numerics.sorted_scores import SortedScores

#: Costs that differ by less than this share differ by round-off alone.
_SAME_COST = 1e-12


def errors_at(view: SortedScores, cuts: Indices) -> tuple[Floats, Floats]:
    """False positives and false negatives when acting on the entries from each cut on."""
    missed = view.events_below[cuts]
    spared = view.rows_below(cuts)
    spared -= missed
    return np.subtract(view.total_rows - view.total_events, spared, out=spared), missed


def standard_rates(view: SortedScores, thresholds: Floats) -> dict[str, Floats]:
    """Accuracy and its kin when scores above each threshold count as positive."""
    false_positives, missed = errors_at(view, view.scores.searchsorted(thresholds, side="right"))
    # With no rows of a class, the rates among them are undefined.
    events = view.total_events or np.nan
    others = (view.total_rows - view.total_events) or np.nan
    error_rate = (false_positives + missed) / view.total_rows
    return {
        "accuracy": 1 - error_rate,
        "misclassification": error_rate,
        "sensitivity": (events - missed) / events,
        "specificity": (others - false_positives) / others,
        "false_positive_rate": false_positives / others,
    }


def area_under_roc(view: SortedScores) -> float:
    """``P(s1 > s0) + P(s1 = s0) / 2``, s1 being an event's score (Hanley and McNeil, 1982)."""
    view = view.merge_ties()
    others = (1 if view.weights is None else view.weights) - view.events
    at_or_above = view.total_events - view.events_below[:-1]
    at_or_above -= view.events / 2
    at_or_above *= others
    return float(at_or_above.sum() / (view.total_events * others.sum()))


def cost_per_row(view: SortedScores, thresholds: Floats, ratios: Floats) -> Floats:
    """``(ratio * false positives + misses) / rows``, when acting on ``score >= threshold``."""
    false_positives, missed = errors_at(view, view.scores.searchsorted(thresholds))
    return (ratios * false_positives + missed) / view.total_rows


class Cutoffs:
    """The ways to cut the scores that can be the cheapest, and their errors."""

    def __init__(self, view: SortedScores) -> None:
        self._rows = view.total_rows
        distinct = view.merge_ties()
        # A cut with only events just below it, or none just above it, loses to its neighbour.
        is_candidate = np.ones(len(distinct) + 1, dtype=bool)
        is_candidate[:-1] = distinct.events > 0
        is_candidate[1:] &= distinct.events < (1 if distinct.weights is None else distinct.weights)
        self._scores, self._cuts = distinct.scores, is_candidate.nonzero()[0]
        self._false_positives, self._missed = errors_at(distinct, self._cuts)

    def _costs(self, ratio: float) -> Floats:
        return self._false_positives * ratio + self._missed

    def least_costs(self, ratios: Floats) -> Floats:
        """The least cost per row at each ratio, a missed event costing 1."""
        return np.array([self._costs(ratio).min() for ratio in ratios]) / self._rows

    def _cheapest(self, ratio: float) -> Indices:
        costs = self._costs(ratio)
        least = costs.min()
        return self._cuts[costs <= least + _SAME_COST * abs(least)]

    def _thresholds(self, cuts: Indices, beyond: float) -> Floats:
        """Midpoints; the cuts at the two ends lie `beyond` the scores."""
        scores = self._scores
        below, above = scores.take(cuts - 1, mode="clip"), scores.take(cuts, mode="clip")
        midpoints = (below + above) / 2
        thresholds = np.where(midpoints > below, midpoints, above)
        thresholds[cuts == 0] -= beyond
        thresholds[cuts == len(scores)] += beyond
        return thresholds

    def best(self, ratio: float) -> float:
        """A true minimiser: the middle one of the cheapest thresholds."""
        cuts = self._cheapest(ratio)
        return float(self._thresholds(cuts, np.inf)[len(cuts) // 2])

    def study_medians(self, ratios: Floats) -> Floats:
        """The study's choices, which can be dearer when the cheapest are not adjacent."""
        cheapest = [self._cheapest(ratio) for ratio in ratios]
        middles = [(cuts[(len(cuts) - 1) // 2], cuts[len(cuts) // 2]) for cuts in cheapest]
        return self._thresholds(np.array(middles), 1e-9).mean(axis=1)

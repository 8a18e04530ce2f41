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
    """The chance that an event outscores a non-event, ties counting half."""
    view = view.pooled()
    others = (1 if view.weights is None else view.weights) - view.events
    at_or_above = view.total_events - view.events_below[:-1]
    at_or_above -= view.events / 2
    at_or_above *= others
    return float(at_or_above.sum() / (view.total_events * others.sum()))


def cost_per_row(
    view: SortedScores, thresholds: Floats, cost_fp: Floats | float, cost_fn: float
) -> Floats:
    """The mean cost of acting when ``score >= threshold``."""
    false_positives, missed = errors_at(view, view.scores.searchsorted(thresholds))
    return (cost_fp * false_positives + cost_fn * missed) / view.total_rows


class Cutoffs:
    """Every distinct way to cut the scores, and its errors."""

    def __init__(self, view: SortedScores) -> None:
        self._view = view
        self._cuts = view.tie_edges()
        self._false_positives, self._missed = errors_at(view, self._cuts)

    def _costs(self, cost_fp: float, cost_fn: float) -> Floats:
        costs = self._false_positives * (cost_fp / cost_fn)
        costs += self._missed
        return costs

    def least_cost(self, cost_fp: float, cost_fn: float) -> float:
        return float(self._costs(cost_fp, cost_fn).min() * cost_fn / self._view.total_rows)

    def cheapest(self, cost_fp: float, cost_fn: float, *, beyond: float) -> Floats:
        """The rising thresholds of least cost; the two outer ones lie `beyond` the scores."""
        costs = self._costs(cost_fp, cost_fn)
        least = costs.min()
        cuts = self._cuts[costs <= least + _SAME_COST * abs(least)]
        scores = self._view.scores
        below, above = scores.take(cuts - 1, mode="clip"), scores.take(cuts, mode="clip")
        midpoints = (below + above) / 2
        thresholds = np.where(midpoints > below, midpoints, above)
        if cuts[0] == 0:
            thresholds[0] -= beyond
        if cuts[-1] == len(scores):
            thresholds[-1] += beyond
        return thresholds

    def best(self, cost_fp: float, cost_fn: float) -> float:
        """A true minimiser: the middle one of the cheapest thresholds."""
        thresholds = self.cheapest(cost_fp, cost_fn, beyond=np.inf)
        return float(thresholds[len(thresholds) // 2])

    def study_median(self, cost_fp: float, cost_fn: float) -> float:
        """The study's choice, which can be dearer when the cheapest are not adjacent."""
        thresholds = self.cheapest(cost_fp, cost_fn, beyond=1e-9)
        count = len(thresholds)
        return float(thresholds[(count - 1) // 2] + thresholds[count // 2]) / 2

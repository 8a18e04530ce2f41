"""What errors cost."""

from dataclasses import dataclass

import numpy as np

from calibridge._numerics.confusion import Cutoffs, errors_at
from calibridge._numerics.sorted_scores import SortedScores
from calibridge._rows import checks


@dataclass(frozen=True)
class Costs:
    """Of acting on a non-event, and of missing an event."""

    fp: float
    fn: float

    @classmethod
    def checked(cls, cost_fp: float, cost_fn: float) -> "Costs":
        costs = cls(checks.as_positive(cost_fp, "cost_fp"), checks.as_positive(cost_fn, "cost_fn"))
        checks.as_real(costs.fp / costs.fn, "The cost ratio", 1e-12, 1e12)
        return costs

    @property
    def bayes_threshold(self) -> float:
        return self.fp / (self.fp + self.fn)

    def best_threshold(self, view: SortedScores) -> float:
        return Cutoffs(view).best(self.fp / self.fn)

    def at_threshold(self, view: SortedScores, threshold: float) -> float:
        """The mean cost of acting when ``score >= threshold``."""
        false_positives, missed = errors_at(view, view.scores.searchsorted(np.array([threshold])))
        return float(self.fp * false_positives[0] + self.fn * missed[0]) / view.total_rows

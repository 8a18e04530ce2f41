"""What decisions on some rows cost, in the user's units."""

import numpy as np

from calibridge._findings.contest.arms import Arm
from calibridge._numerics.arrays import Floats
from calibridge._numerics.confusion import Cutoffs, cost_per_row
from calibridge._numerics.crossings import mapped_for
from calibridge._numerics.sorted_scores import SortedScores
from calibridge._rows.rows import Rows
from calibridge._rules.correction import Values
from calibridge._rules.part import RulePart
from calibridge._rules.pricing import Pricing


class Bill:
    def __init__(self, test: Rows, pricing: Pricing, features: Values | None = None) -> None:
        self._features = features
        self.test, self.pricing, self._weighted = test, pricing, pricing.weighted(test)
        self._unit = pricing.miss * (self._weighted.total / test.total)
        self._beyond = pricing.beyond_errors(test)

    def _view(self, probabilities: Floats) -> SortedScores:
        return self._weighted.rescored(self.pricing.shifted(probabilities)).view

    def of_arm(self, arm: Arm, part: RulePart, cuts: Floats, ratios: Floats) -> Floats:
        """At each ratio: the whole cost, and that of the misses."""
        beyond = self._beyond
        if arm.cutoff == "half":
            view = self._weighted.view
            beyond = self.pricing.beyond_errors(self.test, self.test.scores >= cuts[0])
        elif self.pricing.costs.varying or part.is_corrected:
            view = self._view(part.probabilities(self.test.scores, self._features))
        else:
            view = mapped_for(self.test.view, part.map, cuts)
        errors, misses = (self._unit * cost_per_row(view, cuts, of) for of in (ratios, 0 * ratios))
        return np.array([errors + beyond, misses])

    def oracle(self, ratios: Floats) -> Floats:
        least = Cutoffs(self._view(self.test.scores)).least_costs(ratios)
        return self._unit * least + self._beyond


def blind_costs(rows: Rows, pricing: Pricing, ratios: Floats) -> tuple[Floats, float]:
    """At each ratio, of never and always acting; and what the first costs in misses."""
    weighted = pricing.weighted(rows)
    misses, alarms = (
        pricing.miss * of.sum() / rows.total for of in (weighted.events, weighted.non_events)
    )
    beyond = [pricing.beyond_errors(rows, acts) for acts in (False, True)]
    return np.column_stack([np.full(len(ratios), misses), ratios * alarms]) + beyond, float(misses)

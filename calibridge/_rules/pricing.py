"""Four costs, which may vary by row, as one ratio and weights. One cut-off then serves all rows."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from calibridge._decisions.costs import Costs
from calibridge._numerics.arrays import Floats, Indices
from calibridge._rows.rows import Rows
from calibridge._rules.policy import ByGain, ByProbability, Policy


@dataclass(frozen=True)
class Pricing:
    """Costs by row become weights (Zadrozny, Langford and Abe, 2003). A cut-off is then that of a
    row with the mean costs, and any other row's moves with its own break-even log-odds.
    """

    costs: Costs
    #: The mean price of a false alarm and of a miss, in the whole table.
    alarm: float
    miss: float

    @classmethod
    def of(cls, costs: Costs, weights: Floats | None) -> "Pricing":
        if not costs.varying:
            return cls(costs, *costs.prices)
        means = (np.average(price * costs.is_open, weights=weights) for price in costs.prices)
        return cls(costs, *(float(mean) or 1.0 for mean in means))

    def take(self, which: Indices) -> "Pricing":
        return replace(self, costs=self.costs.take(which))

    @cached_property
    def _stakes(self) -> list[Floats]:
        """A row in which one action is always best keeps only a trace."""
        means = zip(self.costs.prices, (self.alarm, self.miss), strict=True)
        return [price * self.costs.is_open / mean + 1e-30 for price, mean in means]

    def shifted(self, probabilities: Floats) -> Floats:
        """Those that would pay as well in a row with the mean costs."""
        if not self.costs.varying:
            return probabilities
        of_event = probabilities * self._stakes[1]
        return of_event / (of_event + (1 - probabilities) * self._stakes[0])

    def weighted(self, rows: Rows) -> Rows:
        if not self.costs.varying:
            return rows
        stakes = np.where(rows.outcomes > 0, self._stakes[1], self._stakes[0])
        return replace(rows, design=rows.design.reweighted(stakes))

    def beyond_errors(self, rows: Rows, acts: Any = None) -> float:
        """The cost per row that those weights leave out: of right decisions, and of the rows in
        which one action is always best. They get that action, unless a rule that ignores the costs
        `acts` otherwise.
        """
        acts = self.costs.gain(rows.scores) >= 0 if acts is None else acts
        acts = np.where(self.costs.is_open, rows.outcomes > 0, acts)
        return float(np.average(self.costs.incurred(rows.outcomes, acts), weights=rows.weights))

    def break_even(self, ratios: Floats) -> Floats:
        return ratios * self.miss / (ratios * self.miss + self.miss)

    def policy(self, cut: float) -> Policy:
        """For a cut-off on `shifted` probabilities."""
        if not self.costs.varying:
            return ByProbability(cut)
        cut = min(max(cut, 1e-30), 1 - 1e-16)
        return ByGain(0.0, cut / (1 - cut) * self.miss / self.alarm)

"""The user's four costs in the study's terms, in which a miss costs 1 and a false alarm a ratio."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from calibridge._decisions.costs import Costs
from calibridge._numerics.arrays import Floats, Indices
from calibridge._numerics.maps import OddsRatioMap
from calibridge._numerics.score_map import ScoreMap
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
        return cls(costs, *map(float, means))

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

    def as_stored(self, fitted: ScoreMap, cut: float) -> tuple[ScoreMap, Policy]:
        """A rule file holds a cut-off on `shifted` probabilities as a shift of the map."""
        if not self.costs.varying:
            return fitted, ByProbability(cut)
        if not 0 < cut < 1:
            return fitted, ByGain(np.inf if cut > 0 else -np.inf)
        return OddsRatioMap(self.alarm / self.miss * (1 - cut) / cut, fitted), ByGain(0.0)

"""What one rule saves on another, with all the doubt that the advice must allow for."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from calibridge._findings.contest.record import Saving
from calibridge._findings.contest.standings import Standings
from calibridge._inference.paired import ALPHA, overlap_inflation
from calibridge._rows.rows import Rows
from calibridge._rows.units import Spread
from calibridge._rules.pricing import Pricing


@dataclass(frozen=True)
class Gap:
    mean: float
    spread: Spread

    @property
    def p_value(self) -> float:
        if not self.spread.error:
            return 1.0
        return float(2 * special.stdtr(self.spread.df, -abs(self.mean) / self.spread.error))

    def saving(self, searched: int = 1) -> Saving:
        """A t interval, which by Bonferroni's method holds if the rule was picked from so many."""
        half_width = self.spread.half_width(1 - ALPHA / searched)
        return Saving(self.mean, self.mean - half_width, self.mean + half_width)


class Evidence:
    """The rules' costs at the first cost ratio, beside those of never and always acting."""

    def __init__(self, standings: Standings, rows: Rows, pricing: Pricing) -> None:
        self.standings, self.settings = standings, standings.settings
        self.ratio = self.settings.cost_ratio[0]
        self._rate, rate_spread = rows.mean(rows.outcomes.astype(float))
        # Stratified splits all have one event rate, so their spread hides that it is an estimate.
        self._rate_error = 0.0 if self.settings.date is not None else rate_spread.error
        weighted = pricing.weighted(rows)
        misses, alarms = (
            pricing.miss * stakes.sum() / rows.total / weighted.effective_units(stakes > 0)
            for stakes in (weighted.events, weighted.non_events)
        )
        # Nor does it show errors too rare to have been seen: allow for one more of each kind.
        self._unseen = math.hypot(misses, self.ratio * alarms)

    def costs(self, scope: str, size: int) -> dict[str, np.ndarray]:
        return self.standings.seed_costs(scope, size, self.ratio)

    def gap(self, scope: str, size: int, rule: str, rival: str) -> Gap:
        """What `rule` saves on `rival`: the mean of J splits' savings, whose variance is s².

        The mean's variance has three parts, of which the last two are our own.

        1. ``s² (1/J + t / (1 - t))`` for splits that overlap, with a test share t (Nadeau and
           Bengio, 2003). Windows of dates have the further factor of `overlap_inflation`.
        2. ``(a - b)² var(π)``. With a saved per event and b per non-event, the saving is
           ``π a + (1 - π) b``, and stratified splits all repeat one estimate of the event rate π.
        3. ``(π / events)² + (R (1 - π) / non-events)²``, at the cost ratio R. That is what one more
           error of each kind would cost, where errors are too rare to have been seen. Under weights
           or costs by row, the counts are Kish's.
        """
        costs, settings = self.costs(scope, size), self.settings
        saved = costs[rival] - costs[rule]
        df = min(len(saved) - 1, settings.freedom)
        if np.allclose(costs[rival], costs[rule], rtol=1e-12, atol=0):
            return Gap(0.0, Spread(0.0, df))
        misses = self.standings.mean_misses(scope, size, self.ratio)
        on_events = misses[rival] - misses[rule]
        slope = on_events / self._rate - (saved.mean() - on_events) / (1 - self._rate)
        inflation = overlap_inflation(saved, settings.test_share, settings.date is not None)
        between_splits = saved.std(ddof=1) * inflation / math.sqrt(len(saved))
        error = math.hypot(between_splits, slope * self._rate_error, self._unseen)
        return Gap(float(saved.mean()), Spread(error, df))

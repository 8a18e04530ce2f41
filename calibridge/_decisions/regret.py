"""Regret: what the best other cut-off would save on acting on the scores at face value (Rossellini
and others, 2025). Its limits are calibridge's own: see ``docs/derivations.md``.
"""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from calibridge._decisions.costs import Costs
from calibridge._decisions.face_value import FaceValue
from calibridge._decisions.savings import Savings, Sum
from calibridge._decisions.stakes import Stakes
from calibridge._metrics.sample import Sample
from calibridge._numerics.arrays import Floats, running_total
from calibridge._numerics.log_odds import sigmoid

_ALPHA = 0.05
#: The cut-offs that the lower limit tries, as shares of the stakes on one side of break-even.
_TRIED = np.append(sigmoid(np.linspace(-6.5, 4.5, 23)), 1)


class Loss(NamedTuple):
    """Per row, with one-sided 95% limits; and the same as shares of the cost."""

    regret: float
    lower: float
    upper: float
    share: float
    share_lower: float
    share_upper: float


class _Rivals(NamedTuple):
    """Other ways to decide, of which the best is sought."""

    estimate: float
    #: The largest of their upper limits needs no adjustment (Berger, 1982).
    every: Savings
    #: A few, whose lower limits share the chance of error so many ways, by Bonferroni's method.
    tried: Savings
    ways: int

    @classmethod
    def of_cutoffs(cls, stakes: Stakes, smoothed: Floats, threshold: float) -> "_Rivals":
        """The sample's own best saving owes much to luck, so the estimate is a smooth curve's."""
        gains, estimates, every, tried = (stakes.prices * [-1, 1]) @ smoothed, [], [], []
        for acts in (0, 1):
            estimates.append(
                running_total((-1) ** acts * gains[stakes.side(threshold, acts)]).max()
            )
            every.append(side := Savings.of_side(stakes, threshold, acts))
            reached = side.removed.total + side.added.total
            tried.append(side.take(np.unique(reached.searchsorted(_TRIED * reached[-1]))))
        few = Savings.joined(*tried)
        return cls(max(estimates), Savings.joined(*every), few, len(few.saved))

    def lower(self, cost: Sum, alpha: float) -> tuple[float, float]:
        return self.tried.lower(cost, alpha / self.ways)

    def loss(self, cost: Sum) -> Loss:
        (lower, least), (upper, most) = self.lower(cost, _ALPHA), self.every.upper(cost, _ALPHA)
        regret = float(np.fmin(np.fmax(max(self.estimate, 0), lower), upper))
        share = min(regret / cost.total, 1.0) if cost.total else 0.0
        return Loss(regret, lower, upper, share, least, most)


class Regret:
    """Of some rows, in the user's own costs."""

    def __init__(self, sample: Sample, costs: Costs | FaceValue) -> None:
        rows = sample.cohort
        self.rows = len(rows) if rows.design.frequencies is None else rows.headcount()[0]
        self.face_value = at = FaceValue.of(sample, costs) if isinstance(costs, Costs) else costs
        self._cutoffs = _Rivals.of_cutoffs(at.stakes, at.stakes.smoothed(), at.threshold)
        # The curve was fitted to these rows, so its lower limit is as strict as a searched one.
        moved = Savings.of_all(at.reversed, 0.5)
        self._recalibrating = _Rivals(moved.saved[0], moved, moved, 2 * len(_TRIED))
        self._outlay = Sum(*at.outlay, self._cutoffs.every.removed.unseen.max())

    @cached_property
    def of_cutoff(self) -> Loss:
        return self._cutoffs.loss(self._outlay)

    @cached_property
    def of_recalibrating(self) -> Loss:
        """That can do what no one cut-off can, if costs vary by row or if the true curve falls."""
        return self._recalibrating.loss(self._outlay)

    def shares(self, alpha: float) -> tuple[float, float, float]:
        """Of the better of those: its share of the cost, a lower limit that is wrong with a chance
        of `alpha`, and the upper one.
        """
        found = [(self._cutoffs, self.of_cutoff)]
        if beats_cutoffs(self.of_recalibrating.upper, self.of_cutoff.upper):
            found.append((self._recalibrating, self.of_recalibrating))
        shares = [
            (of.share, own.lower(self._outlay, alpha)[1], of.share_upper) for own, of in found
        ]
        return tuple(np.max(shares, axis=0))


def beats_cutoffs(recalibrating_upper: float, upper: float) -> bool:
    """Whether recalibrating may save more, beyond the grain of the search for a cut-off."""
    return bool(recalibrating_upper > 1.01 * upper)


def regret_curve(stakes: Stakes, thresholds: Floats) -> list[Loss]:
    """At each threshold t, if a false alarm costs t and a miss 1 - t."""
    found, smoothed = [], stakes.smoothed()
    for threshold in thresholds:
        priced = replace(stakes, prices=np.array([threshold, 1 - threshold]))
        errors = Sum(*Savings.of_all(priced, threshold).bands[:3, 0])
        found.append(_Rivals.of_cutoffs(priced, smoothed, threshold).loss(errors))
    return found

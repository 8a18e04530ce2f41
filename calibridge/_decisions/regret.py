"""Regret: what the best other cut-off would save on acting on the scores at face value.

Moving the cut-off from the break-even probability t to c reverses the decision for a band of rows.
That removes the cost G of the band's errors, and adds the cost B of its right decisions. Regret is
the largest ``G - B`` over c (Rossellini and others, 2025). Its limits are calibridge's own: see
``docs/derivations.md``.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from calibridge._decisions.costs import Costs
from calibridge._decisions.face_value import FaceValue
from calibridge._decisions.stakes import Stakes
from calibridge._numerics.arrays import Floats, running_total
from calibridge._numerics.log_odds import sigmoid
from calibridge._rows.rows import Rows
from calibridge._rows.units import FEWEST_UNITS, korn_graubard

_ALPHA = 0.05
SHARES = ["share", "share_lower", "share_upper"]
_FIGURES = ["threshold", "cost", "regret", "lower", "upper", *SHARES, "never", "always"]
#: The cut-offs that the lower limit tries, as shares of the stakes on one side of break-even.
_TRIED = np.append(sigmoid(np.linspace(-6.5, 4.5, 23)), 1)


class _Sum(NamedTuple):
    """Of some errors' costs, per row of the whole table."""

    total: Any
    variance: Any
    #: What one more such error might add.
    unseen: Any

    def distances(self, tail: float, df: float) -> tuple[Any, Any]:
        """Down and up to its gamma limits (Fay and Feuer, 1997)."""
        z, few = -ndtri(tail), korn_graubard(df, tail)
        variance = few * self.variance
        unseen = np.maximum(few * self.unseen, variance / (self.total + 1e-300))
        upper = _gamma_quantile(self.total + unseen, variance + unseen**2, z)
        return self.total - _gamma_quantile(self.total, variance, -z), upper - self.total


def _gamma_quantile(mean: Any, variance: Any, z: float) -> Any:
    """Its cube root is nearly normal (Wilson and Hilferty, 1931)."""
    spread = np.sqrt(variance) / (3 * mean + 1e-300)
    return mean * np.maximum(1 - spread**2 + z * spread, 0) ** 3


class Savings:
    """Of every other cut-off, if a false alarm and a miss of stake 1 have these `prices`."""

    def __init__(self, stakes: Stakes, threshold: float, prices: Floats, unseen: Floats) -> None:
        """`unseen` has the stake of an error that was not seen, by decision and outcome."""
        self._stakes, self._prices = stakes, prices
        first_acted = stakes.scores.searchsorted(threshold)
        # The cells of the spared rows and of those acted on, each outward from the threshold.
        self._sides = np.arange(first_acted)[::-1], np.arange(first_acted, len(stakes.scores))
        by_side = [self._bands(acts, unseen[acts]) for acts in (0, 1)]
        *sums, self._unreached, is_tried = np.concatenate(by_side, axis=1)
        self._removed, self._added, self._is_tried = _Sum(*sums[:3]), _Sum(*sums[3:]), is_tried > 0
        self._saved = self._removed.total - self._added.total
        self._df = stakes.units - 1 if stakes.units > FEWEST_UNITS - 0.5 else np.nan

    def _bands(self, acts: int, unseen: Floats) -> list[Any]:
        """On one side, from the empty band to the whole."""
        stakes, cells, found = self._stakes, self._sides[acts], []
        effects = stakes.design_effects(self._prices * [-1, 1], cells)
        effects = np.append(effects[:1] if len(cells) else 1, effects)
        for outcome in (1 - acts, acts):
            price = self._prices[outcome]
            found += [
                price * running_total(stakes.totals[outcome, cells]),
                price**2 * running_total(stakes.squares[outcome, cells]) * effects,
                price * unseen[outcome] * stakes.unseen[outcome] * effects,
            ]
        reached = running_total((self._prices @ stakes.totals)[cells])
        is_tried = np.bincount(reached.searchsorted(_TRIED * reached[-1]), minlength=len(reached))
        # Whether it has the event moves a row's saving by the price of both errors.
        return [*found, self._prices @ unseen * running_total(stakes.unreached[cells]), is_tried]

    @property
    def errors(self) -> _Sum:
        """What those at face value cost."""
        whole_sides = [len(self._sides[0]), -1]
        total, variance, unseen = (of[whole_sides] for of in self._removed)
        return _Sum(total.sum(), variance.sum(), unseen.max())

    def figures(self, cost: _Sum) -> tuple[Floats, Floats]:
        """The regret and its one-sided 95% limits; and the same as shares of `cost`.

        The sample's own maximum owes much to luck, so the estimate is that of the smooth curve. It
        is kept within the limits, since that may round off a jump.
        """
        gains = (self._prices * [-1, 1]) @ self._stakes.smoothed
        spared, acted = (gains[cells] for cells in self._sides)
        smooth = max(running_total(spared).max(), running_total(-acted).max())
        (lower, least), (upper, most) = self.lower(cost, _ALPHA), self.upper(cost)
        regret = np.fmin(np.fmax(smooth, lower), upper)
        share = min(regret / cost.total, 1) if cost.total else 0
        return np.array([regret, lower, upper]), np.array([share, least, most])

    def upper(self, cost: _Sum) -> tuple[float, float]:
        """The largest of all cut-offs' limits (Berger, 1982), and of their shares of `cost`.

        Each combines the limits of its terms, by MOVER (Zou and Donner, 2008).
        """
        saved, df, alpha = self._saved + self._unreached, self._df, _ALPHA
        reach = np.hypot(self._removed.distances(alpha, df)[1], self._added.distances(alpha, df)[0])
        doubt = cost.distances(alpha, df)[0]
        room = cost.total**2 - doubt**2
        shares = saved * cost.total + np.sqrt((saved * doubt) ** 2 + reach**2 * room)
        share = shares.max() / room if room > 1e-9 * cost.total**2 else 1.0
        return float((saved + reach).max()), float(np.where(np.isnan(df), df, np.minimum(share, 1)))

    def lower(self, cost: _Sum, alpha: float) -> tuple[float, float]:
        """As `upper`, but over a few cut-offs that share `alpha`, by Bonferroni's method."""
        tail, df = alpha / self._is_tried.sum(), self._df
        reach = np.hypot(self._removed.distances(tail, df)[0], self._added.distances(tail, df)[1])
        saved = self._saved - self._unreached
        is_shown = self._is_tried & (saved > reach)
        saved, reach, doubt = saved[is_shown], reach[is_shown], cost.distances(tail, df)[1]
        room = saved**2 - reach**2
        shares = room / (saved * cost.total + np.sqrt(doubt**2 * room + (reach * cost.total) ** 2))
        least = np.nan if np.isnan(df) else 0
        return float((saved - reach).max(initial=least)), float(shares.max(initial=least))


class Regret:
    """Of some rows, in the user's own costs."""

    def __init__(self, rows: Rows, costs: Costs) -> None:
        self.rows = len(rows) if rows.design.frequencies is None else rows.headcount()[0]
        self._at = at = FaceValue.of(rows, costs)
        self._savings = Savings(at.stakes, at.threshold, at.prices, at.unseen)
        self._outlay = _Sum(*at.outlay, self._savings.errors.unseen)

    @cached_property
    def figures(self) -> dict[str, float]:
        cost, *blind = self._at.costs
        amounts, shares = self._savings.figures(self._outlay)
        found = self._at.threshold, cost, *amounts, *shares, *blind
        return dict(zip(_FIGURES, found, strict=True))

    def least_share(self, alpha: float) -> float:
        """The lower limit that is wrong with this chance."""
        return self._savings.lower(self._outlay, alpha)[1]

    @cached_property
    def most_share(self) -> float:
        return self._savings.upper(self._outlay)[1]


def regret_curve(stakes: Stakes, thresholds: Floats) -> Floats:
    """At each threshold t, if a false alarm costs t and a miss 1 - t: the regret and its one-sided
    95% limits, as shares of the cost.
    """
    found = (Savings(stakes, t, np.array([t, 1 - t]), np.ones((2, 2))) for t in thresholds)
    return np.array([savings.figures(savings.errors)[1] for savings in found])

"""What reversing the decision in a band of rows would save, and its limits.

That removes the cost G of the band's errors, and adds the cost B of its right decisions. The limits
of ``G - B`` are calibridge's own: see ``docs/derivations.md``.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from calibridge._decisions.stakes import Stakes
from calibridge._numerics.arrays import Floats, running_total
from calibridge._rows.units import FEWEST_UNITS, korn_graubard


class Sum(NamedTuple):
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
    """Of some bands. Each limit combines those of its terms, by MOVER (Zou and Donner, 2008)."""

    def __init__(self, bands: Floats, units: float) -> None:
        """`bands` has a column for each: G and B as a `Sum`, and how far the rows that no known
        outcome stands for could move their difference.
        """
        self.bands, self._units = bands, units
        self.removed, self.added, self._doubt = Sum(*bands[:3]), Sum(*bands[3:6]), bands[6]
        self.saved = self.removed.total - self.added.total
        self._df = units - 1 if units > FEWEST_UNITS - 0.5 else np.nan

    @classmethod
    def of_side(cls, stakes: Stakes, threshold: float, acts: int) -> "Savings":
        """Outward from the threshold: from the empty band to all the rows with this decision."""
        cells, bands = stakes.side(threshold, acts), []
        effects = stakes.design_effects(cells)
        for outcome in (1 - acts, acts):
            price, typical = stakes.prices[outcome], stakes.typical[acts, outcome]
            total, squares = (
                running_total(of[outcome, cells]) for of in (stakes.totals, stakes.squares)
            )
            if outcome != acts:  # a few errors seldom show how large the stakes can be
                squares = np.maximum(squares, total * typical * stakes.lightest)
            unseen = price * typical * stakes.unseen[outcome]
            bands += [price * total, price**2 * squares * effects, unseen * effects]
        # Whether it has the event moves a row's saving by the price of both errors.
        doubt = stakes.prices @ stakes.typical[acts] * running_total(stakes.unreached[cells])
        return cls(np.array([*bands, doubt]), stakes.units)

    @classmethod
    def of_all(cls, stakes: Stakes, threshold: float) -> "Savings":
        """One band, which reverses every decision."""
        sides = np.array([cls.of_side(stakes, threshold, acts).bands[:, -1] for acts in (0, 1)])
        is_unseen = np.arange(7) % 3 == 2
        return cls(np.where(is_unseen, sides.max(axis=0), sides.sum(axis=0))[:, None], stakes.units)

    def take(self, which: Any) -> "Savings":
        return Savings(self.bands[:, which], self._units)

    def joined(self, other: "Savings") -> "Savings":
        return Savings(np.append(self.bands, other.bands, axis=1), self._units)

    def upper(self, cost: Sum, tail: float) -> tuple[float, float]:
        """The largest of the bands' limits, and of those of their shares of `cost`."""
        saved, df = self.saved + self._doubt, self._df
        if np.isnan(df):
            return df, df
        reach = np.hypot(self.removed.distances(tail, df)[1], self.added.distances(tail, df)[0])
        most, share = float((saved + reach).max(initial=0)), 1.0
        if (fall := cost.distances(tail, df)[0]) < cost.total * (1 - 1e-9):
            saved, reach, fall = (of / cost.total for of in (saved, reach, fall))
            room = 1 - fall**2
            share = ((saved + np.hypot(saved * fall, reach * np.sqrt(room))) / room).max(initial=0)
        return most, min(float(share), 1)

    def lower(self, cost: Sum, tail: float) -> tuple[float, float]:
        saved, df = self.saved - self._doubt, self._df
        if np.isnan(df):
            return df, df
        reach = np.hypot(self.removed.distances(tail, df)[0], self.added.distances(tail, df)[1])
        if not (is_shown := saved > reach).any():
            return 0.0, 0.0
        least, rise = float((saved - reach).max()), cost.distances(tail, df)[1]
        saved, reach, rise = (of / cost.total for of in (saved[is_shown], reach[is_shown], rise))
        room = saved**2 - reach**2
        return least, float((room / (saved + np.sqrt(rise**2 * room + reach**2))).max())

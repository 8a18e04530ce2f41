"""Standard errors from the totals of *units*: the rows or clusters that were drawn apart."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from calibridge._numerics.arrays import Flags, Floats

#: With fewer units than this, in all or of a class, a variance cannot be trusted.
FEWEST_UNITS = 5


class Spread(NamedTuple):
    """A standard error, and the degrees of freedom with which it is known."""

    error: float
    df: float
    #: The variance that `UnseenCases` would add.
    unseen: float = 0.0

    def half_width(self, level: float = 0.95) -> float:
        """Of the t interval; or of the normal one with the `unseen` variance, if that is wider."""
        from scipy.special import stdtrit

        t, z = stdtrit([self.df, np.inf], (1 + level) / 2)
        return float(max(t * self.error, z * math.sqrt(self.error**2 + self.unseen)))

    def limits(self, value: float, level: float = 0.95) -> tuple[float, float]:
        """The t interval about an estimate."""
        half_width = self.half_width(level)
        return value - half_width, value + half_width


RunningMeans = Callable[[list[Any], list[float]], tuple[float, Spread]]


class Units(ABC):
    @property
    @abstractmethod
    def weights(self) -> Floats | None:
        """What each row counts for in an estimate; None for 1."""

    @abstractmethod
    def totals(self, terms: Floats) -> Floats:
        """Each unit's part in the weighted sum of the rows' terms."""

    @property
    @abstractmethod
    def repeats(self) -> Floats | None:
        """How many alike units each of `totals` stands for; None for 1."""

    def spread(self, terms: Floats) -> Spread:
        """Of an estimate whose error is the weighted sum of these terms, which sum to zero.

        The sandwich variance of k units' totals T is ``k / (k - 1) * ΣT²`` (Binder, 1983).
        """
        return self._spread_of(self.totals(terms))

    def _spread_of(self, totals: Floats) -> Spread:
        squares = np.square(totals)
        units = len(squares) if self.repeats is None else float(self.repeats.sum())
        total = float(product(squares, self.repeats).sum())
        if units < 2 or math.isnan(total):
            return Spread(math.nan, math.nan)
        return Spread(math.sqrt(total * units / (units - 1)), satterthwaite(squares, self.repeats))

    def centred(self, values: Floats) -> tuple[float, Floats]:
        """The mean, and its terms for `spread`."""
        total = len(values) if self.weights is None else self.weights.sum()
        mean = float(np.average(values, weights=self.weights))
        return mean, (values - mean) / total

    def mean(self, values: Floats) -> tuple[float, Spread]:
        mean, terms = self.centred(values)
        return mean, self.spread(terms)

    def running_means(self) -> RunningMeans:
        """`mean` of a sum of columns times factors, where those change little between calls."""
        return lambda columns, factors: self.mean(sum(map(np.multiply, columns, factors)))

    def sum_of_squares(self, terms: Floats) -> float:
        totals = self.totals(terms)
        return float(totals @ product(totals, self.repeats))

    def effective_units(self, chosen: Flags) -> float:
        """``(ΣT)² / ΣT²``, where T is a unit's weight in the chosen rows (Kish, 1965)."""
        totals = self.totals(chosen.astype(float))
        repeated = product(totals, self.repeats)
        return float(repeated.sum() ** 2 / (repeated @ totals)) if totals.any() else 0.0


def satterthwaite(squares: Floats, repeats: Floats | None) -> float:
    """The degrees of freedom of a sum of k squares T², which match two moments (Satterthwaite,
    1946): ``2 / (ΣT⁴ / (ΣT²)² - 1 / k)``, and at most k - 1.
    """
    units = len(squares) if repeats is None else float(repeats.sum())
    repeated = product(squares, repeats)
    total = float(repeated.sum())
    unevenness = float(repeated @ (squares / total)) / total - 1 / units if total else 0
    return min(units - 1, 2 / max(unevenness, 1e-300))


def effective_cases(cases: Floats, variance: Floats, if_independent: Floats) -> Floats:
    """The effective sample size ``n / deff`` (Kish, 1965), and never more than n.

    The design effect is an estimate's variance over what it would be in n independent cases.
    """
    return cases / (variance / (if_independent + 1e-300)).clip(1)


def korn_graubard(df: Floats | float, tail: float) -> Floats:
    """``(t / z)²`` at this tail: the divisor of an effective sample size whose variance has few
    degrees of freedom (Korn and Graubard, 1998). Their numerator, t on n - 1, is taken as z.
    """
    from scipy.special import ndtri, stdtrit

    return (stdtrit(df, tail) / ndtri(tail)) ** 2


def product(values: Floats, factors: Floats | None) -> Floats:
    return values if factors is None else values * factors


def or_ones(weights: Floats | None, rows: int) -> Floats:
    return np.ones(rows) if weights is None else weights

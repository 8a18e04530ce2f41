"""Limits for the mean gap between score and true event rate, which sampling error inflates.

T is the mean of the bins' observed gaps, or of their squares. True rates for the bins give T a mean
and a variance, by the binomial. The limits are the least and the greatest true gap among all the
rates that a normal test of T accepts. The method is calibridge's own: see ``docs/derivations.md``.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import betainc, chdtrc, ndtri

from calibridge._metrics.smooth_curve import SmoothCurve
from calibridge._numerics.arrays import Floats, Indices
from calibridge._numerics.binomial import binomial_interval

#: The true rates that are tried for a bin, in standard errors from its observed one.
_TRIED = np.linspace(-6, 6, 49)
BINS = 10
#: Bands of the cosines that those bins could hide, the finest first: each one's first and last
#: cosine, and its test's level. Twice the last is four bins to a full wave.
_BANDS = [(41, 80, 0.05 / 16), (21, 40, 0.05 / 8), (11, 20, 0.05 / 4), (5, 10, 0.05 / 2)]


class _Terms(NamedTuple):
    """By bin and true rate, its parts in the true gap, and in the mean and the variance of T."""

    gaps: Floats
    means: Floats
    variances: Floats


class GapLimits:
    def __init__(self, curve: SmoothCurve, starts: Indices, power: int, of_scores: float) -> None:
        """Bins start at these buckets. `of_scores` is the sd that another sample's scores add."""
        buckets, self._bootstrap = curve.buckets, curve.bootstrap
        self._power, self._of_scores = power, of_scores
        self.shares = shares = np.add.reduceat(buckets.shares, starts)
        self.scores, rates, fitted = (
            (np.add.reduceat(buckets.shares * of, starts) / shares).clip(0, 1)
            for of in (buckets.scores, buckets.rates, curve.fitted)
        )
        self.cases = cases = self._bootstrap.cases(starts).round().clip(1)
        self.rates = rates
        self._observed = float(shares @ abs(rates - self.scores) ** power)
        angles = np.arcsin(np.sqrt(rates))[:, None] + np.outer(0.5 / np.sqrt(cases), _TRIED)
        tried = np.sin(angles.clip(0, np.pi / 2)) ** 2
        self._tried = self._terms(np.column_stack([tried, self.scores.clip(*tried.T[[0, -1]])]))
        # Clusters make the bins err together.
        signs = np.array([np.ones(len(starts)), np.where(rates < self.scores, -1, 1)])
        features = signs.repeat(np.diff(starts, append=len(buckets)), axis=1) / buckets.rows.sum()
        together = self._bootstrap.covariance(features, curve.fitted).diagonal().max()
        self._dependence = max(together / (shares**2 @ (fitted * (1 - fitted) / cases) + 1e-300), 1)
        whole = buckets.shares @ abs(curve.fitted - buckets.scores) ** power
        #: What the smooth curve adds within the bins, where T cannot see.
        self.hidden = float(whole - shares @ abs(fitted - self.scores) ** power)

    def _terms(self, rates: Floats) -> _Terms:
        shares, scores, cases = (of[:, None] for of in (self.shares, self.scores, self.cases))
        gaps, variances = abs(rates - scores), rates * (1 - rates) / cases
        if self._power == 1:
            excess = 2 * _crossing(rates, scores, cases)
            variances = (variances - excess * (2 * gaps + excess)).clip(0)
        else:
            skew = (rates - scores) * (1 - 2 * rates) / cases
            kurtosis = (1 - 6 * rates * (1 - rates)) / cases**2
            gaps, excess = gaps**2, variances
            variances = variances * (4 * gaps + 4 * skew + 2 * variances + kurtosis)
        return _Terms(shares * gaps, shares * (gaps + excess), shares**2 * variances)

    def upper(self, tail: float, observed: float | None = None) -> float:
        """Luck earns nothing: T counts as no less than a calibrated model's mean."""
        calibrated = float(self._terms(self.scores[:, None]).means.sum())
        return self._limit(
            max(self._observed if observed is None else observed, calibrated), tail, 1
        )

    def uppers(self, rates: Floats, tail: float) -> Floats:
        """Of other samples like this one, from their rates by sample and bin; by interpolation."""
        observed = abs(rates - self.scores) ** self._power @ self.shares
        knots = np.quantile(observed, [0, 0.3, 0.55, 0.8, 1])
        return np.asarray(np.interp(observed, knots, [self.upper(tail, knot) for knot in knots]))

    def lower(self, tail: float) -> float:
        return self._limit(self._observed, tail, -1)

    def _limit(self, observed: float, tail: float, side: int) -> float:
        """The extreme of the gap where ``mean(T) - side * z * sd(T)`` is the observed T, bounded by
        the Lagrangian dual, with the sd replaced by its tangent in the variance.
        """
        gaps, means, variances = self._tried
        variances = variances * self._dependence * self._bootstrap.korn_graubard(tail)
        z, bins = -ndtri(tail), np.arange(len(gaps))
        sd, bounds = np.sqrt(variances.mean(axis=1).sum()) + 1e-15, []
        for _ in range(3):
            costs = side * means - z * variances / (2 * sd)
            bound, chosen = _dual(side * gaps, costs, side * observed + z * sd / 2)
            sd = np.sqrt(variances[bins, chosen].sum()) + 1e-15
            bounds.append(bound)
        return max(side * (min(bounds) + z * (np.hypot(sd, self._of_scores) - sd)), 0)


def _dual(values: Floats, costs: Floats, budget: float) -> tuple[float, Indices]:
    """A bound on the sum of a value from each row, if their costs are within budget; and which."""
    rows, cheap, dear = np.arange(len(values)), 1e-3, 1e3
    # Spending is a step function, which SciPy's brentq takes three times as long to search.
    for _ in range(24):
        price = (cheap * dear) ** 0.5
        spent = costs[rows, (values - price * costs).argmax(axis=1)].sum()
        cheap, dear = (price, dear) if spent > budget else (cheap, price)
    profits = values - dear * costs
    return float(profits.max(axis=1).sum() + dear * budget), profits.argmax(axis=1)


def _crossing(rates: Floats, scores: Floats, cases: Floats) -> Floats:
    """``E max(s - X / n, 0)`` for binomial X of a rate above the score s; mirrored if below."""
    rates, scores = (np.where(rates < scores, 1 - of, of) for of in (rates, scores))
    most = np.minimum(np.floor(cases * scores), cases - 1)
    # The chance of at most so many events; and of one fewer, in one case fewer.
    chance = betainc(cases - most, most + 1, 1 - rates)
    fewer = betainc(cases - most, most.clip(1), 1 - rates) * (most > 0)
    return (scores * chance - rates * fewer).clip(0)


def bins_needed(curve: SmoothCurve) -> int:
    """Gaps of opposite sign cancel within a bin, so the finest waves that are shown get more.

    As in `calibration_p_value`, a band's statistic is ``ΣS²`` over its cosines. It is taken as a
    chi-square with the same mean and variance (Satterthwaite, 1946).
    """
    buckets = curve.buckets
    variances = buckets.rows * curve.fitted * (1 - curve.fitted) + 1e-300
    position = (variances.cumsum() - variances / 2) / variances.sum()
    for first, last, level in _BANDS:
        cosines = np.cos(np.pi * np.arange(first, last + 1)[:, None] * position)
        sums = cosines @ (buckets.events - buckets.rows * buckets.scores)
        covariance = curve.bootstrap.covariance(cosines, curve.fitted)
        scale = covariance.trace() / (np.square(covariance).sum() + 1e-300)
        if chdtrc(covariance.trace() * scale, sums @ sums * scale) < level:
            return 2 * last
    return BINS


def bins_by_chance(studies: int) -> Indices:
    """`bins_needed` in so many studies of a smooth curve."""
    bins = [2 * last for _, last, level in _BANDS for _ in range(round(level * studies))]
    return np.array(bins + [BINS] * (studies - len(bins)))


def mean_gap_limits(curve: SmoothCurve, tail: float) -> tuple[float, float]:
    """Exact limits (Clopper and Pearson, 1934) of the event rate, less the mean score.

    Under a design, the rows are as many as would be equally precise (Korn and Graubard, 1998).
    """
    buckets, bootstrap = curve.buckets, curve.bootstrap
    effect = bootstrap.design_effects(np.ones((1, len(buckets))), curve.fitted)
    cases = buckets.rows.sum() / effect / bootstrap.korn_graubard(tail)
    events = cases * min(float(buckets.shares @ buckets.rates), 1)
    _, (lower,), (upper,) = binomial_interval(events, cases, 1 - 2 * tail, "exact")
    expected = float(buckets.shares @ buckets.scores)
    return lower - expected, upper - expected

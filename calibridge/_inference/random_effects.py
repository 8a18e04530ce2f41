"""A random-effects meta-analysis of each group's own likelihood (Stijnen, Hamza and Özdemir, 2010).

Weighting estimates by their standard errors would favour the groups that happen to have more
events, and lose those that have none.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple, Protocol

import numpy as np
from scipy.optimize import brentq
from scipy.special import chdtrc, chdtri

from calibridge._numerics.arrays import Floats
from calibridge._rows.units import Spread

#: The mean is sought no further from 0, and τ no higher. Both are logs or log-odds, or as large.
FURTHEST, _MOST_TAU = 50.0, 10.0
#: A density that is this far below its peak, in logs, is lost in round-off.
_NEGLIGIBLE = 36
_STEPS = np.linspace(0, 1, 48)


class Likelihoods(Protocol):
    """Of one parameter θ in each group. Each has a single peak, which may be at infinity."""

    def __len__(self) -> int: ...

    def __call__(self, thetas: Floats) -> Floats:
        """The log-likelihoods, with a row for each group and a column for each θ."""

    def moments(self, theta: float) -> tuple[Floats, Floats]:
        """The variance and the excess kurtosis of each group's score, if θ is true."""


class Pooled(NamedTuple):
    value: float
    lower: float
    upper: float
    #: The standard deviation of the groups' true values.
    tau: float
    #: Of a new group's true value.
    prediction_lower: float
    prediction_upper: float
    #: Against groups that do not differ.
    p_value: float


def pool(groups: Likelihoods) -> Pooled | None:
    """The mean μ and sd τ of normal θs, or None if the likelihood does not bound μ.

    With each group's `marginal` score u and information w, they solve ``Σu = 0`` and REML's
    equation ``Σ(u² - w) + Σw² / Σw = 0``. The mean's variance is ``max(Q / (k - 1), 1) / Σw``, on
    k - 1 degrees of freedom (Knapp and Hartung, 2003), where Q sums each u² over its variance. A
    prediction adds τ², on k - 2 (Higgins, Thompson and Spiegelhalter, 2009). Both are 95%.
    For normal likelihoods, all this is metafor's ``rma(test="adhoc")``. But groups may seem alike
    by chance, so the prediction also holds if τ² is known to be one that would be `_just_shown`.

    Skewed ones, as of few events, make μ drift with τ² at the rate ``-(dΣw / dμ) / 2Σw``. By the
    delta method, μ's variance gains that squared times ``2 / Σw²``, the variance of τ².
    """
    count = len(groups)

    def common(thetas: Floats) -> Floats:
        return groups(thetas.repeat(count, axis=0)).sum(axis=0, keepdims=True)

    ends = np.array([[-FURTHEST, FURTHEST]])
    (start,), (doubt,) = _mean_and_variance(common, *ends.T)
    if not common(np.array([[start]])).item() - common(ends).max() > chdtri(1, 0.05) / 2:
        return None

    least = math.sqrt(doubt) / 200

    def at(mean: float, tau: float) -> tuple[Floats, Floats]:
        """`marginal` is 0 / 0 at τ = 0, so a trace of variance is added and then taken off."""
        scores, weights = marginal(groups, mean, tau or least)
        kept = 1 if tau else (1 - weights * least**2).clip(0.5)
        return scores / kept, weights / kept

    @cache
    def fit(tau: float) -> tuple[float, Floats, Floats]:
        """By Newton's steps, or by halving where one would leave what the signs have shown."""
        mean, low, high = start, -FURTHEST, FURTHEST
        for _ in range(100):
            scores, weights = at(mean, tau)
            step = scores.sum() / max(weights.sum(), 1e-300)
            low, high = (mean, high) if step > 0 else (low, mean)
            if min(abs(step), high - low) < 1e-4 * least:
                break
            mean = mean + step if low < mean + step < high else (low + high) / 2
        return mean, scores, weights

    def gradient(log_tau: float) -> float:
        """As a ratio, which is nearly straight in log τ."""
        _, scores, weights = fit(math.exp(log_tau))
        expected = weights.sum() - weights @ weights / max(weights.sum(), 1e-300)
        return math.log(scores @ scores + 1e-300) - math.log(max(expected, 1e-300))

    tau, logs = 0.0, (math.log(least), math.log(_MOST_TAU))
    if gradient(logs[0]) > 0:
        tau = _MOST_TAU if gradient(logs[1]) >= 0 else math.exp(brentq(gradient, *logs, xtol=1e-8))
    mean, scores, weights = fit(tau)
    misfit = scores**2 @ (1 / groups.moments(mean)[0] + tau**2)
    # Groups that agree better than chance allows must not narrow the interval.
    variance = max(misfit / (count - 1), 1) / weights.sum()
    step = 0.1 / math.sqrt(weights.sum())
    drift = (at(mean - step, tau)[1].sum() / weights.sum() - 1) / (2 * step)
    variance += drift**2 * 2 / (weights @ weights)
    limits = Spread(math.sqrt(variance), count - 1).limits(mean)
    # Two groups leave no degree of freedom, and so limits of NaN.
    reach = np.maximum(
        Spread(math.sqrt(variance + tau**2), count - 2).half_width(),
        Spread(math.sqrt(variance + _just_shown(fit(0.0)[2])), math.inf).half_width(),
    )
    return Pooled(mean, *limits, tau, mean - reach, mean + reach, _test(groups, *fit(0.0)[:2]))


def _just_shown(weights: Floats) -> float:
    """The τ² of DerSimonian and Laird (1986), were Q at its 5% critical value."""
    df = len(weights) - 1
    return float((chdtri(df, 0.05) - df) / (weights.sum() - weights @ weights / weights.sum()))


def marginal(groups: Likelihoods, mean: float, tau: float) -> tuple[Floats, Floats]:
    """Each group's score and information for μ, once its θ is integrated out.

    They are ``E(θ - μ) / τ²`` and ``1 / τ² - var(θ) / τ⁴``, given the group's data (Louis, 1982).
    """
    reach = np.full(len(groups), FURTHEST / tau + math.sqrt(2 * _NEGLIGIBLE))
    shifts, variances = _mean_and_variance(
        lambda z: groups(mean + tau * z) - z**2 / 2, -reach, reach
    )
    return shifts / tau, (1 - variances).clip(0) / tau**2


def _test(groups: Likelihoods, mean: float, scores: Floats) -> float:
    """Pearson's chi-square, which for normal likelihoods is Cochran's Q.

    Few events add their kurtosis to its variance, so it is scaled to match (Satterthwaite, 1946).
    """
    variances, kurtoses = groups.moments(mean)
    scale = 1 + max(kurtoses.mean(), 0) / 2
    return float(chdtrc((len(groups) - 1) / scale, (scores**2 / variances).sum() / scale))


def _mean_and_variance(
    log_density: Callable[[Floats], Floats], low: Floats, high: Floats
) -> tuple[Floats, Floats]:
    """Of densities with one peak, by the trapezoid rule on grids that close in on their mass.

    Gauss and Hermite's rule would not follow a density that ends where a risk reaches 1.
    """
    while True:
        width = high - low
        points = low[:, None] + width[:, None] * _STEPS
        logs = log_density(points)
        logs -= logs.max(axis=1, keepdims=True)
        has_mass = logs > -_NEGLIGIBLE
        low = low + width * _STEPS[(has_mass.argmax(axis=1) - 1).clip(0)]
        high = high - width * _STEPS[(has_mass[:, ::-1].argmax(axis=1) - 1).clip(0)]
        if (high - low >= 0.6 * width).all():
            break
    masses = np.exp(logs)
    masses /= masses.sum(axis=1, keepdims=True)
    means = (masses * points).sum(axis=1)
    return means, (masses * (points - means[:, None]) ** 2).sum(axis=1)

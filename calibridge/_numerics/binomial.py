"""The nine intervals for a proportion of R's ``binom::binom.confint``.

Of x events in n rows, p is x / n; z is the normal quantile at 1 - alpha / 2.
"""

from collections.abc import Callable

import numpy as np
from scipy import special
from scipy.optimize import elementwise

from calibridge._numerics.arrays import Floats

Limits = tuple[Floats, Floats]
#: Takes events, rows and the probability left outside the interval.
Interval = Callable[[Floats, Floats, float], Limits]


def _z(alpha: float) -> float:
    return float(special.ndtri(1 - alpha / 2))


def _exact(x: Floats, n: Floats, alpha: float) -> Limits:
    """Quantiles of Beta(x, n - x + 1) and Beta(x + 1, n - x) (Clopper and Pearson, 1934)."""
    lower, upper = np.zeros_like(x), np.ones_like(x)
    special.betaincinv(x, n - x + 1, alpha / 2, out=lower, where=x > 0)
    special.betaincinv(x + 1, n - x, 1 - alpha / 2, out=upper, where=x < n)
    return lower, upper


def _asymptotic(x: Floats, n: Floats, alpha: float) -> Limits:
    """Wald: ``p ± z sqrt(p (1 - p) / n)``."""
    p = x / n
    half_width = _z(alpha) * np.sqrt(p * (1 - p) / n)
    return p - half_width, p + half_width


def _agresti_coull(x: Floats, n: Floats, alpha: float) -> Limits:
    """Wald's interval for ``x + z² / 2`` events in ``n + z²`` rows (Agresti and Coull, 1998)."""
    added = _z(alpha) ** 2
    return _asymptotic(x + added / 2, n + added, alpha)


def _score_limit(p: Floats, n: Floats, z: float) -> Floats:
    spread = np.sqrt(np.maximum(p * (1 - p), 0) / n + (z / (2 * n)) ** 2)
    return (p + z * z / (2 * n) + z * spread) / (1 + z * z / n)


def _wilson(x: Floats, n: Floats, alpha: float) -> Limits:
    """``(p + z² / 2n ± z √(p (1 - p) / n + z² / 4n²)) / (1 + z² / n)`` (Wilson, 1927)."""
    return _score_limit(x / n, n, -_z(alpha)), _score_limit(x / n, n, _z(alpha))


def _prop_test(x: Floats, n: Floats, alpha: float) -> Limits:
    """Wilson's interval with a continuity correction: its limits at x - 1/2 and x + 1/2."""
    # prop.test corrects for continuity by no more than the distance from its null, 1/2.
    correction = np.minimum(0.5, abs(x - n / 2))
    low, high = (x - correction) / n, (x + correction) / n
    return (
        np.where(low <= 0, 0.0, _score_limit(low, n, -_z(alpha))),
        np.where(high >= 1, 1.0, _score_limit(high, n, _z(alpha))),
    )


def _bayes(x: Floats, n: Floats, alpha: float) -> Limits:
    """The highest-density interval of the posterior Beta(x + 1/2, n - x + 1/2) (Jeffreys, 1946)."""
    a, b = x + 0.5, n - x + 0.5

    def limits(tail: Floats, a: Floats, b: Floats) -> Floats:
        return np.array([special.betaincinv(a, b, tail), special.betainccinv(a, b, alpha - tail)])

    def imbalance(tail: Floats, a: Floats, b: Floats) -> Floats:
        ends = limits(tail, a, b)
        below, above = special.xlogy(a - 1, ends) + special.xlog1py(b - 1, -ends)
        return np.tanh(below - above)  # finite, even where an end has no density

    # The mass below the interval that makes both ends equally dense, if the density has a peak.
    found = elementwise.find_root(imbalance, (0, alpha), args=(a, b))
    return tuple(limits(np.where(np.minimum(a, b) > 1, found.x, alpha * (a > b)), a, b))


def _on_link_scale(
    link: Callable[[Floats], Floats],
    inverse: Callable[[Floats], Floats],
    derivative: Callable[[Floats], Floats],
) -> Interval:
    """The delta method: ``inverse(link(p) ± z derivative(p) sqrt(p (1 - p) / n))``.

    At p = 0 and p = 1 it gives the exact interval.
    """

    def interval(x: Floats, n: Floats, alpha: float) -> Limits:
        extreme = (x <= 0) | (x >= n)
        p = np.where(extreme, 0.5, x / n)
        centre, half_width = link(p), _z(alpha) * np.sqrt(p * (1 - p) / n) * derivative(p)
        lower, upper = inverse(centre - half_width), inverse(centre + half_width)
        lower[extreme], upper[extreme] = _exact(x[extreme], n[extreme], alpha)
        return lower, upper

    return interval


INTERVALS: dict[str, Interval] = {
    "probit": _on_link_scale(
        special.ndtri,
        special.ndtr,
        lambda p: np.sqrt(2 * np.pi) * np.exp(special.ndtri(p) ** 2 / 2),
    ),
    "exact": _exact,
    "ac": _agresti_coull,
    "asymptotic": _asymptotic,
    "wilson": _wilson,
    "prop.test": _prop_test,
    "bayes": _bayes,
    "logit": _on_link_scale(special.logit, special.expit, lambda p: 1 / (p * (1 - p))),
    "cloglog": _on_link_scale(
        lambda p: np.log(-np.log(p)), lambda u: np.exp(-np.exp(u)), lambda p: 1 / (p * np.log(p))
    ),
}


def binomial_interval(
    events: Floats, rows: Floats | float, level: float, method: str
) -> tuple[Floats, Floats, Floats]:
    """Estimate, lower limit and upper limit. As in R, some methods can leave [0, 1]."""
    rows = np.broadcast_to(rows, events.shape)
    estimate = (events + 0.5) / (rows + 1) if method == "bayes" else events / rows
    return estimate, *INTERVALS[method](events, rows, 1 - level)

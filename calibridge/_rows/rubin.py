"""Rubin's (1987) rules, which pool an estimate over m imputed copies of a table."""

import math

from calibridge._numerics.arrays import Floats
from calibridge._rows.units import Spread


def between_copies(estimates: Floats) -> Floats:
    """A row for each copy's estimates, whose cross-product is ``(1 + 1 / m) B`` for their
    covariance B.
    """
    m = len(estimates)
    return (estimates - estimates.mean(axis=0)) * math.sqrt((1 + 1 / m) / max(m - 1, 1))


def total_spread(within: float, between: Floats, df: float) -> Spread:
    """``T = W + (1 + 1 / m) B``, for the copies' mean variance W and `between_copies` of one
    estimate. `df` is that of complete data.
    """
    variance = max(within, 0) + (added := float(between @ between))
    if len(between) > 1 and variance:
        df = barnard_rubin(len(between), added / variance, df)
    return Spread(math.sqrt(variance), df)


def barnard_rubin(m: int, share: float, df: float) -> float:
    """The degrees of freedom, if this share λ of T is between the copies (Barnard and Rubin, 1999):
    ``1 / (λ² / (m - 1) + (df + 3) / ((df + 1) df (1 - λ)))``.
    """
    observed = (df + 1) / (df + 3) * df * (1 - share)
    return 1 / (share**2 / (m - 1) + 1 / max(observed, 1e-9))

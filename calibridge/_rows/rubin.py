"""Rubin's (1987) rules, which pool an estimate over m imputed copies of a table."""

import math

import numpy as np

from calibridge._numerics.arrays import Floats
from calibridge._rows.units import Spread


def pooled_spread(estimates: Floats, errors: Floats, df: float) -> Spread:
    """Of the estimates' mean: ``T = W + (1 + 1 / m) B``, for their mean squared error W and their
    variance B. `df` is that of complete data.
    """
    m = len(estimates)
    between = (1 + 1 / m) * float(np.var(estimates, ddof=1))
    total = float(np.mean(errors**2)) + between
    return Spread(math.sqrt(total), barnard_rubin(m, between / (total or 1), df))


def barnard_rubin(m: int, share: float, df: float) -> float:
    """The degrees of freedom, if this share λ of T is between the copies (Barnard and Rubin, 1999):
    ``1 / (λ² / (m - 1) + (df + 3) / ((df + 1) df (1 - λ)))``.
    """
    observed = (df + 1) / (df + 3) * df * (1 - share)
    return 1 / (share**2 / (m - 1) + 1 / max(observed, 1e-9))

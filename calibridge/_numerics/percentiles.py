"""Quantiles and tail shares of simulated draws."""

from collections.abc import Sequence

import numpy as np

from calibridge._numerics.arrays import Floats


def percentiles(draws: Floats, probabilities: Sequence[float]) -> Floats:
    """Linear (type 7) quantiles along the first axis, over the draws that are not NaN."""
    if not len(draws):
        return np.full((len(probabilities), *draws.shape[1:]), np.nan)
    # np.nanquantile would loop over the columns in Python. NaN sorts last.
    ordered, last = np.sort(draws, axis=0), np.maximum((~np.isnan(draws)).sum(axis=0) - 1, 0)
    positions = np.multiply.outer(probabilities, last)
    lower = np.take_along_axis(ordered, np.floor(positions).astype(np.intp), axis=0)
    upper = np.take_along_axis(ordered, np.ceil(positions).astype(np.intp), axis=0)
    return lower + positions % 1 * (upper - lower)


def percentile_interval(draws: Floats, level: float = 0.95) -> Floats:
    """The percentile interval: the draws' quantiles at ``(1 ± level) / 2``."""
    return percentiles(draws, [(1 - level) / 2, (1 + level) / 2])


def upper_tail_p(observed: Floats, draws: Floats) -> Floats:
    """``(1 + draws at least as large) / (1 + draws)``: never 0 (Davison and Hinkley, 1997)."""
    as_large = (draws >= observed - 1e-12 * abs(observed)).sum(axis=0)
    p_values = (1 + as_large) / (1 + np.isfinite(draws).sum(axis=0))
    return np.where(np.isnan(observed), np.nan, p_values)

"""Where a rate jumps along a predictor, beyond what a fitted model already follows."""

import numpy as np

from calibridge._numerics.arrays import Floats

#: A count with less variance than this is too skewed for a chi-square.
_LEAST_VARIANCE = 5


def clearest_jump(
    values: Floats, features: Floats, residuals: Floats, variances: Floats
) -> tuple[float, float]:
    """The greatest ``U² / V`` over all cuts of the values, and the last value below that cut.

    U is the sum of the martingale residuals up to the cut (Lin, Wei and Ying, 1993). V is the sum
    of their variances, less the part that the fit of a constant and the `features` takes up. So
    ``U² / V`` is a score test for a step there.
    """
    order = values.argsort()
    ranked = values[order]
    fitted = np.vstack([np.ones(len(order)), features[:, order]])
    weighted = fitted * variances[order]
    cuts = np.flatnonzero(ranked[1:] > ranked[:-1])
    below = weighted.cumsum(axis=1)[:, cuts]
    inverse = np.linalg.pinv(weighted @ fitted.T, 1e-10, hermitian=True)
    left = below[0] - (inverse @ below * below).sum(axis=0)
    sizes = residuals[order].cumsum()[cuts] ** 2 / np.where(left > _LEAST_VARIANCE, left, np.inf)
    if not sizes.any():
        return 0.0, np.inf
    return float(sizes.max()), float(ranked[cuts[sizes.argmax()]])

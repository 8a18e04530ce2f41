"""Where a rate jumps along a predictor, beyond what a fitted model already follows."""

import numpy as np

from calibridge._numerics.arrays import Floats

#: A count with less variance than this says too little.
_LEAST_VARIANCE = 5


def clearest_jump(
    values: Floats, features: Floats, residuals: Floats, variances: Floats
) -> tuple[float, float]:
    """The greatest deviance of a step at any cut of the values, and the last value below it.

    U is the sum of the martingale residuals up to the cut (Lin, Wei and Ying, 1993). V is the sum
    of their variances, less the part that the fit of a constant and the `features` takes up. The
    score test ``U² / V`` would find steps in a few skewed rows at either end, so the deviance is
    that of a Poisson count of mean V: ``2 ((V + |U|) ln(1 + |U| / V) - |U|)``.
    """
    order = values.argsort()
    ranked = values[order]
    fitted = np.vstack([np.ones(len(order)), features[:, order]])
    weighted = fitted * variances[order]
    cuts = np.flatnonzero(ranked[1:] > ranked[:-1])
    below = weighted.cumsum(axis=1)[:, cuts]
    inverse = np.linalg.pinv(weighted @ fitted.T, 1e-10, hermitian=True)
    left = below[0] - (inverse @ below * below).sum(axis=0)
    cuts, left = cuts[left > _LEAST_VARIANCE], left[left > _LEAST_VARIANCE]
    if not len(cuts):
        return 0.0, np.inf
    excess = abs(residuals[order].cumsum()[cuts])
    sizes = 2 * ((left + excess) * np.log1p(excess / left) - excess)
    return float(sizes.max()), float(ranked[cuts[sizes.argmax()]])

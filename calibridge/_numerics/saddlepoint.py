"""How far out a weighted sum of binomials lies, where the normal curve would misjudge its tail."""

import numpy as np

from calibridge._numerics.arrays import Floats

#: In log-odds.
_LONGEST_STEP = 1.5


def binomial_deviates(values: Floats, cases: Floats, chances: Floats, deviates: Floats) -> Floats:
    """``√(2 (t x - K(t)))`` at the saddlepoint t, for the cumulants K (Daniels, 1954).

    Sum i is of ``values[:, i]`` times the events among ``cases[:, i]``, and its x lies
    ``deviates[i]`` standard deviations from its mean. A t that falls short gives too little.
    """

    def total(terms: Floats) -> Floats:
        return np.einsum("aik,aik->i", cases, terms)

    values = values / (abs(values).max(axis=(0, 2), where=cases > 0, initial=1e-300))[:, None]
    values = values.clip(-1, 1)
    variances = total(values**2 * (chances * (1 - chances)))
    target = total(values * chances) + deviates * np.sqrt(variances)
    tilt, step = np.zeros(len(deviates)), deviates / np.sqrt(variances)
    for _ in range(20):
        tilt += step.clip(-_LONGEST_STEP, _LONGEST_STEP)
        growth = chances * np.expm1(tilt[:, None] * values)
        tilted = (chances + growth) / (1 + growth)
        shortfall = target - total(values * tilted)
        step = shortfall / (total(values**2 * tilted * (1 - tilted)) + 1e-300)
        if (step * shortfall < 1e-6).all():
            break
    return np.sqrt(2 * (tilt * target - total(np.log1p(growth))).clip(0))

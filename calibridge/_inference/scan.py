"""The search of one feature's segments, with a p-value and limits that allow for it."""

import math

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.special import ndtr, owens_t

from calibridge._numerics.arrays import Flags, Floats
from calibridge._numerics.binomial import binomial_interval
from calibridge._numerics.margin import NO_MARGIN, Margin
from calibridge._rows.strata import Tally

#: If strata of the score leave less than this share of a feature's variance, it is the score.
_LEAST_LEFT = 0.05


def most_deviant(tally: Tally, families: list[tuple[float, Flags]]) -> tuple[float, float, Flags]:
    """The p-value, and the deviate and the cells of the segment that gives it. NaN for no test.

    Each family of segments has its part of the chance of a false alarm, by Bonferroni's inequality.
    """
    found = []
    for part, members in families:
        members = members[tally.can_test(members)]
        covariance, unstratified = tally.covariance(members)
        variances = covariance.diagonal()
        if variances.sum() <= _LEAST_LEFT * unstratified.sum():
            continue
        varies = variances > 1e-9 * variances.max()
        deviates, errors = tally.deviates(members[varies]), np.sqrt(variances[varies])
        correlations = covariance[np.ix_(varies, varies)] / errors / errors[:, None]
        p_value = _hunter(most := deviates.max(), correlations) / part
        found.append((max(p_value, 1e-300), most, members[varies][deviates.argmax()]))
    none = math.nan, math.nan, np.zeros(families[0][1].shape[1], dtype=bool)
    p_value, deviate, segment = min(found, key=lambda of: (of[0], -of[1]), default=none)
    return min(p_value, 1), deviate, segment


def _hunter(deviate: float, correlations: Floats) -> float:
    """Hunter's (1976) bound on the chance that any of these normals is beyond ±z.

    It is ``2 Φ(-z) + 4 Σ T(z, √((1 - r) / (1 + r)))``, over the correlations r along a tree that
    joins the most alike, where T is the function of Owen (1956).
    """
    joined = (2 - minimum_spanning_tree(2 - abs(correlations).clip(max=1)).data).clip(0)
    crossings = owens_t(deviate, np.sqrt((1 - joined) / (1 + joined)))
    return float(2 * ndtr(-deviate) + 4 * crossings.sum())


def rates(
    tally: Tally, members: Flags, alpha: float, margin: Margin = NO_MARGIN
) -> dict[str, Floats]:
    """Each segment's observed rate, with limits (Clopper and Pearson, 1934) on its effective cases
    that wrongly put it beyond the margin with a chance of `alpha`.
    """
    observed, expected, alike = tally.means(members)
    cases = tally.cases(members, alpha / 2).clip(1e-6)
    level = margin.confidence(alpha, expected, cases)
    _, lower, upper = binomial_interval(observed * cases, cases, level, "exact")
    # A segment that is censored more than others shows at least this part of its excess.
    seen = tally.followed(members).clip(1e-9)
    lower = np.minimum(lower, alike + (lower - alike) / seen).clip(0)
    upper = np.maximum(upper, alike + (upper - alike) / seen).clip(max=1)
    limits = {"lower": lower, "upper": upper}
    return {"observed": observed, "expected": expected, **limits, "recalibrated": alike}

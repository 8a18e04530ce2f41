"""The headline test, which looks for a shift, a wrong slope and a wiggle at once."""

import numpy as np
from scipy.special import chdtrc

from calibridge._numerics.arrays import Floats
from calibridge._numerics.buckets import Buckets
from calibridge._numerics.log_odds import log_odds
from calibridge._numerics.percentiles import upper_tail_p
from calibridge._rows.bootstrap import Bootstrap

_WAVES = 12
#: The rows of `_features` that each statistic takes.
_FAMILIES = [slice(0, 1), slice(1, 2), slice(2, 6), slice(2, 9), slice(2, 2 + _WAVES)]
#: Only a p-value as small as this is worth following beyond the last bootstrap draw.
_SMALL = 0.005


def calibration_p_value(
    bootstrap: Bootstrap, draws: int, generator: np.random.Generator, *, by_bucket: bool
) -> float:
    """A minimum-p test, judged against its own bootstrap (Westfall and Young, 1993).

    With ``S(f) = Σ f(s) (y - s)``, each statistic is ``ΣS²`` over a family of functions: a
    constant; a slope; the first 4, 7 and 12 cosines, as in a smooth test (Neyman, 1937); and,
    `by_bucket`, each bucket alone, which is Pearson's chi-square. The combination is calibridge's
    own: see ``docs/derivations.md``.
    """
    buckets, features = bootstrap.buckets, _features(bootstrap.buckets)
    rates = np.vstack([buckets.rates, bootstrap.rates(buckets.scores, draws, generator)])
    residuals = (rates - buckets.scores) * buckets.shares
    sums = residuals @ features.T
    statistics = [np.square(sums[:, family]).sum(axis=1) for family in _FAMILIES]
    # In each family, the function that the data's own residuals point to, and the family's size.
    directions = [(sums[0, f] @ features[f], len(features[f])) for f in _FAMILIES]
    if by_bucket:
        variances = np.square(residuals).mean(axis=0) + 1e-300
        statistics.append(np.square(residuals) @ (1 / variances))
        # A value with too few events has residuals, and so wild draws, that are far too small.
        variances = np.maximum(variances, bootstrap.least_variances() / buckets.rows.sum() ** 2)
        statistics[-1][0] = np.square(residuals[0]) @ (1 / variances)
        directions.append((residuals[0] / variances, len(buckets)))
    p_value = _least_p(np.sqrt(statistics))
    if p_value > _SMALL:
        return p_value
    tails = [chdtrc(min(size, len(buckets)), bootstrap.deviance(f)) for f, size in directions]
    bonferroni = max(len(tails) * min(tails), 1e-300)
    return bonferroni if bonferroni < 1 / (draws + 1) else p_value


def _least_p(sizes: Floats) -> float:
    """Of statistics by family, and by the data and then each draw."""
    # How many of the data and the draws are at least as extreme, allowing for round-off.
    beyond = [
        len(own) - ranked.searchsorted(own - 1e-9 * ranked[len(ranked) // 2] - 1e-9 * own)
        for own, ranked in zip(sizes, np.sort(sizes), strict=True)
    ]
    # Ties in the least p-value go by the statistics' sizes, so that p can be as small as 1/draws.
    size = (sizes.T / (np.quantile(sizes, 0.99, axis=1) + 1e-150)).max(axis=1)
    extremity = -np.min(beyond, axis=0) - 0.5 / (1 + size)
    return float(upper_tail_p(extremity[0], extremity[1:]))


def _features(buckets: Buckets) -> Floats:
    """A constant, a bounded function of the log-odds, and cosines of ever shorter waves."""
    variance = buckets.shares * buckets.scores * (1 - buckets.scores) + 1e-300
    variance /= variance.sum()
    z = log_odds(buckets.scores, 1e-12)
    z -= variance @ z
    tilt = np.tanh(z / (3 * np.sqrt(variance @ z**2) + 1e-9))
    # On this scale each stretch holds the same information, however rare the events.
    position = variance.cumsum() - variance / 2
    waves = np.cos(np.pi * np.arange(1, _WAVES + 1)[:, None] * position)
    return np.vstack([np.ones(len(z)), tilt - variance @ tilt, waves])

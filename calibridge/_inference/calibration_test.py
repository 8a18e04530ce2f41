"""The headline test, which looks for a shift, a wrong slope and a wiggle at once."""

import numpy as np

from calibridge._numerics.arrays import Floats
from calibridge._numerics.buckets import Buckets
from calibridge._numerics.log_odds import log_odds
from calibridge._numerics.percentiles import upper_tail_p
from calibridge._rows.rows import Rows

_WAVES = 12


def calibration_p_value(
    rows: Rows, buckets: Buckets, draws: int, generator: np.random.Generator
) -> float:
    """A minimum-p test, judged against its own redraws.

    With ``S(f) = Σ f(s) (y - s)``, its statistics are ``|S|`` for a constant and for a slope, and
    as in Neyman's smooth test, ``ΣS²`` over the first 2, 5 and 12 cosine waves.
    """
    redrawn = rows.noise.redraws(buckets).rates(buckets.scores, draws, generator)
    residuals = (np.vstack([buckets.rates, redrawn]) - buckets.scores) * buckets.shares
    sums = residuals @ _features(buckets).T
    waves = np.square(sums[:, 2:]).cumsum(axis=1)
    statistics = np.column_stack([abs(sums[:, :2]), waves[:, [3, 6, -1]]])
    # How many of the data and the draws are at least as extreme, allowing for round-off.
    ordered = np.sort(statistics, axis=0)
    beyond = [
        len(column) - ranked.searchsorted(column - 1e-9 * ranked[len(ranked) // 2] - 1e-9 * column)
        for column, ranked in zip(statistics.T, ordered.T, strict=True)
    ]
    # Ties in the least p-value go by the statistics' sizes, so that p can be as small as 1/draws.
    sizes = np.column_stack([statistics[:, :2], np.sqrt(statistics[:, 2:])])
    size = (sizes / (np.quantile(sizes, 0.99, axis=0) + 1e-150)).max(axis=1)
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

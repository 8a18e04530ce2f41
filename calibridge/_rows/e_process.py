"""The wealth of a gambler who bets that the log-odds are off by a multiple of some `tilt`.

The tilt is by period and by bucket of scores. A stake is set aside for each size of bet, and for
each period in which it could start. No bet depends on a later period, and none is expected to win
if the mean gap in every period is within the `margin`.
"""

import numpy as np
from scipy.special import logsumexp

from calibridge._numerics.arrays import Floats, Indices
from calibridge._rows.units import or_ones
from calibridge._rows.weighted_rows import WeightedRows

#: The changes in log-odds that are bet on. A huge table shows the small ones.
_BETS = np.outer([1, -1], 1.6 / 2.0 ** np.arange(9)).ravel()
#: Half the stakes go on drift that starts within this many periods.
_HALF_STAKED = 24


def _stakes(count: int) -> Floats:
    """The log of each starting period's share. The shares of all periods ever sum to 1."""
    starts = np.arange(count) + _HALF_STAKED
    return np.log(_HALF_STAKED / (starts * (starts + 1.0)))


def by_likelihood(
    rows: WeightedRows, periods: Indices, buckets: Indices, tilt: Floats, margin: float
) -> Floats:
    """A bet b wins the likelihood ratio ``exp(b y) / (1 + p (exp(b) - 1))`` on each case.

    Taking a bucket's mean score for its rows' scores only lowers that.
    """
    weights = or_ones(rows.weights, len(rows))
    codes = periods * tilt.shape[1] + buckets
    size, events, expected = (
        np.bincount(codes, values, tilt.size).reshape(tilt.shape)
        for values in (weights, rows.events, weights * rows.scores)
    )
    means, wealth = expected / size.clip(1e-300), []
    for bet in _BETS:
        gain = (events * bet * tilt - size * np.log1p(means * np.expm1(bet * tilt))).sum(axis=1)
        # The most that gaps within the margin could add to a row's expected return.
        gain -= margin * np.expm1(abs(bet)) * size.sum(axis=1)
        running = gain.cumsum()
        wealth.append(running + np.logaddexp.accumulate(_stakes(len(gain)) - (running - gain)))
    return logsumexp(wealth, axis=0) - np.log(len(_BETS))


def self_normalised(
    rows: WeightedRows, periods: Indices, buckets: Indices, tilt: Floats, margin: float
) -> Floats:
    """A bet b wins ``exp(b ΣT - b² ΣT² / 2)`` on the units' totals T of the residuals.

    A cluster is one unit, however many periods it spans.
    """
    weights = or_ones(rows.weights, len(rows))
    count, tilted = len(tilt), tilt[periods, buckets]
    residuals = tilted * (rows.outcomes - rows.scores)
    model = tilted**2 * rows.scores * (1 - rows.scores)
    sums, sizes, squares, implied = (
        np.bincount(periods, weights * values) for values in (residuals, 1, residuals**2, model)
    )
    products = rows.weighted_design.products(residuals, periods)
    # Only the first period may set the scale, since later rows must not change an alarm.
    mean_weight = sizes[0] / np.bincount(periods, rows.design.cases)[0]
    bets = np.append(_BETS, _BETS[abs(_BETS) > 0.1] / 2**9)[:, None] / mean_weight
    wealth, variance, stakes = np.empty(count), np.zeros(count), _stakes(count)
    for last in range(count):
        known = slice(last + 1)

        def since(values: Floats, known: slice = known) -> Floats:
            return values[known][::-1].cumsum()[::-1]

        variance[known] += 2 * since(products[last]) - products[last, last]
        # Too few events leave residuals smaller than a calibrated model's.
        spread = variance[known] * np.maximum(since(implied) / since(squares).clip(1e-300), 1)
        gains = bets * since(sums) - abs(bets) * margin * since(sizes) - bets**2 * spread / 2
        wealth[last] = logsumexp(gains + stakes[known]) - np.log(len(bets))
    return wealth

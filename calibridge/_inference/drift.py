"""Evidence that calibration has drifted, which may be looked at again and again.

It is an e-process: the wealth of a gambler who bets against the scores, with a stake set aside for
each period in which drift could start. By Ville's inequality, wealth ever reaches 20 times the
stakes with a chance of at most 5%. No bet depends on a later period.
"""

import numpy as np
from scipy.special import logsumexp

from calibridge._numerics.arrays import Floats, Indices
from calibridge._numerics.log_odds import log_odds
from calibridge._rows.design import Independent
from calibridge._rows.rows import Rows

#: The changes in log-odds that are bet on. A huge table shows the small ones.
_BETS = np.outer([1, -1], 1.6 / 2.0 ** np.arange(9)).ravel()
#: Half the stakes go on drift that starts within this many periods.
_HALF_STAKED = 24
_CELLS_PER_UNIT, _FARTHEST = 8, 16
SCORE_CELLS = 2 * _FARTHEST * _CELLS_PER_UNIT + 1


def score_cells(scores: Floats) -> Indices:
    """The scores of one cell get the same bets."""
    z = log_odds(scores, 1e-12).clip(-_FARTHEST, _FARTHEST)
    return np.rint((z + _FARTHEST) * _CELLS_PER_UNIT).astype(np.intp)


def log_evidence(rows: Rows, periods: Indices, margin: float) -> Floats:
    """By the end of each period, against a mean gap of at most `margin` in every period."""
    z = log_odds(rows.scores, 1e-12).clip(-_FARTHEST, _FARTHEST)
    cells = score_cells(rows.scores)
    grid = np.arange(SCORE_CELLS) / _CELLS_PER_UNIT - _FARTHEST
    weights, first = np.ones(len(rows)) if rows.weights is None else rows.weights, periods == 0
    variance = (weights * rows.scores * (1 - rows.scores))[first] + 1e-300
    # A shift; and a change of slope about the first period's centre, from the second period on.
    tilts = np.ones((2, periods.max() + 1, len(grid)))
    tilts[1] = np.tanh(grid - np.average(z[first], weights=variance))
    tilts[1, 0] = 0
    gains = _of_independent_rows if isinstance(rows.design, Independent) else _of_units
    wealth = [gains(rows, weights, periods, cells, tilt, margin) for tilt in tilts]
    return logsumexp(wealth, axis=0) - np.log(len(tilts))


def _stakes(count: int) -> Floats:
    """The log of each starting period's share. The shares of all periods ever sum to 1."""
    starts = np.arange(count) + _HALF_STAKED
    return np.log(_HALF_STAKED / (starts * (starts + 1.0)))


def _of_independent_rows(
    rows: Rows, weights: Floats, periods: Indices, cells: Indices, tilt: Floats, margin: float
) -> Floats:
    """Likelihood ratios. Taking a cell's mean score for its rows' scores only lowers them."""
    codes = periods * tilt.shape[1] + cells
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


def _of_units(
    rows: Rows, weights: Floats, periods: Indices, cells: Indices, tilt: Floats, margin: float
) -> Floats:
    """Self-normalised bets, in which a cluster is one unit however many periods it spans."""
    count, tilted = len(tilt), tilt[periods, cells]
    residuals = tilted * (rows.outcomes - rows.scores)
    model = tilted**2 * rows.scores * (1 - rows.scores)
    sums, sizes, squares, implied = (
        np.bincount(periods, weights * values) for values in (residuals, 1, residuals**2, model)
    )
    products = rows.design.unit_products(residuals, periods)
    # Only the first period may set the scale, since later rows must not change an alarm.
    bets = np.append(_BETS, _BETS[abs(_BETS) > 0.1] / 2**9)[:, None] / weights[periods == 0].mean()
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

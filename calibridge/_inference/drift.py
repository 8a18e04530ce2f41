"""Evidence that calibration has drifted, which may be looked at again and again.

It is a mixture e-process E, so ``P(E ever reaches 1 / alpha) <= alpha`` (Ville, 1939). The
alternatives that it mixes are calibridge's own: see ``docs/derivations.md``.
"""

import numpy as np
from scipy.special import logsumexp

from calibridge._numerics.arrays import Floats, Indices
from calibridge._numerics.log_odds import log_odds
from calibridge._numerics.margin import Margin
from calibridge._rows.rows import Rows
from calibridge._rows.units import product

_BUCKETS_PER_UNIT, _FARTHEST = 8, 16
SCORE_BUCKETS = 2 * _FARTHEST * _BUCKETS_PER_UNIT + 1


def score_buckets(scores: Floats) -> Indices:
    """The scores of one bucket share one tilt."""
    z = log_odds(scores, 1e-12).clip(-_FARTHEST, _FARTHEST)
    return np.rint((z + _FARTHEST) * _BUCKETS_PER_UNIT).astype(np.intp)


def log_evidence(rows: Rows, periods: Indices, margin: Margin) -> Floats:
    """By the end of each period, against a mean gap within its own margin in every period."""
    # From the scores alone, since what is tested may not depend on the outcomes.
    sums = np.bincount(periods, product(rows.scores, rows.weights))
    margins = margin.widest_for(sums / np.bincount(periods, rows.weights))
    z = log_odds(rows.scores, 1e-12).clip(-_FARTHEST, _FARTHEST)
    buckets, first = score_buckets(rows.scores), periods == 0
    grid = np.arange(SCORE_BUCKETS) / _BUCKETS_PER_UNIT - _FARTHEST
    variance = product(rows.scores * (1 - rows.scores), rows.weights)[first] + 1e-300
    # A shift; and a change of slope about the first period's centre, from the second period on.
    tilts = np.ones((2, periods.max() + 1, len(grid)))
    tilts[1] = np.tanh(grid - np.average(z[first], weights=variance))
    tilts[1, 0] = 0
    logs = [rows.variance.log_e_process(rows, periods, buckets, tilt, margins) for tilt in tilts]
    return logsumexp(logs, axis=0) - np.log(len(tilts))

"""How far the true rates jump from each score to the next, as those of a table's cells can.

Too many values cannot be judged one by one, but rows that share a value still show it. The method
is calibridge's own: see ``docs/derivations.md``.
"""

import math

import numpy as np
from scipy.special import ndtri

from calibridge._metrics.sample import Sample, counted_rows
from calibridge._numerics.buckets import bucket_scores
from calibridge._rows.units import FEWEST_UNITS, or_ones

_LEVEL = 0.001
#: With more values than this for each case, too few share one.
_MOST_VALUES = 0.9
#: Rows that share more than this of their outcomes' variance are copies of one case.
_OF_COPIES = 0.5


def scatter_limit(sample: Sample, tail: float) -> float:
    """The upper limit of the jumps' mean size, or 0 unless they are shown.

    Two units at one value have residuals whose product has the mean d², for its true gap d. Less
    the product with the next value's mean residual, that leaves what no smooth curve has.
    """
    rows, count = sample.rows, len(sample.view.tie_edges()) - 1
    if sample.is_graded or sample.is_pooled or count > _MOST_VALUES * rows.design.count(len(rows)):
        return 0.0
    values = bucket_scores(sample.view, count)
    rows = counted_rows(values) if rows.variance.is_binomial else rows
    value, weights = values.holding(rows.scores), or_ones(rows.weights, len(rows))
    terms, cases = np.array([weights * (rows.outcomes - rows.scores), weights]), rows.design.cases
    if (units := rows.design.kept_together) is not None:
        cells, cell = np.unique(units * count + value, return_inverse=True)
        value, terms, cases = cells % count, np.array([np.bincount(cell, t) for t in terms]), None
    sums = np.array([np.bincount(value, own) for own in terms])
    alone = np.array([np.bincount(value, t**2 / or_ones(cases, len(t)).clip(1e-9)) for t in terms])
    (products, pairs), means = sums**2 - alone, sums[0] / sums[1]
    filled = np.flatnonzero((sums[1] ** 2 / alone[1])[:-1] > FEWEST_UNITS - 0.5)
    shares, scores = values.shares[filled], values.scores[filled]
    jumps = shares * (products[filled] / pairs[filled] - means[filled] * means[filled + 1])
    total, error = jumps.sum(), math.sqrt(jumps @ jumps)
    if not -ndtri(_LEVEL) * error < total < _OF_COPIES * shares @ (scores * (1 - scores)):
        return 0.0
    return math.sqrt(shares.sum() * (total - ndtri(tail) * error))

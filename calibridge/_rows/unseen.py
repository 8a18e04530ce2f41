"""The variance of heavy rows that a weighted sample happens to lack.

Thirty rows that each stand for a thousand may hold no event. The sandwich variance then knows
nothing of what one would do. The method is calibridge's own: see ``docs/derivations.md``.
"""

import numpy as np

from calibridge._numerics.arrays import Floats, Indices
from calibridge._numerics.buckets import bucket_scores
from calibridge._rows.units import or_ones
from calibridge._rows.weighted_rows import WeightedRows

#: Events' weights are compared with the others' in runs of at least this many cases.
_COMPARED = 10
_BUCKETS = 20
#: The upper 97.5% limit of a Poisson mean, if none was seen.
_MOST_UNSEEN = 3.69


def weight_products(rows: WeightedRows, bucket: Indices, buckets: int) -> Floats:
    """Each row's weight times what it would have weighed with the other outcome.

    Those differ if one class was downsampled, which shows among rows of nearly the same score.
    """
    outcomes, cases = rows.outcomes, or_ones(rows.design.cases, len(bucket))
    if (each := rows.design.case_weights) is None:
        return cases
    near = bucket // int(np.ceil(_COMPARED * buckets / cases.sum()))
    rates = np.bincount(near, cases * outcomes) / np.bincount(near, cases)
    centred = cases * (outcomes - rates[near])
    log_ratio = centred @ np.log(each) / max(float(centred @ outcomes), 1e-9)
    return cases * each**2 * np.exp([log_ratio, -log_ratio])[outcomes]


class UnseenCases:
    """Of rows with unequal weights, whose scores are probabilities."""

    def __init__(self, rows: WeightedRows) -> None:
        self._is_counted, rows = or_ones(rows.weights, len(rows)) > 0, rows.counted
        buckets = bucket_scores(rows.view, _BUCKETS)
        bucket, outcomes = buckets.holding(rows.scores), rows.outcomes
        weights, each = (or_ones(of, len(rows)) for of in (rows.weights, rows.design.case_weights))
        other = weight_products(rows, bucket, len(buckets)) / weights
        # What each row's cases would weigh as non-events, and as events.
        as_class = [np.where(outcomes == value, each, other) for value in (0, 1)]
        usual = np.array([np.bincount(bucket, weights * own) / buckets.rows for own in as_class])
        self._outcomes, self._weights = outcomes, weights
        self._lacking = weights * (usual[outcomes, bucket] - each)
        #: By class: times its ``Σ w T²``, this gives the heaviest case's ``w² T²`` for a mean T².
        self._heaviest = np.max(as_class, axis=1) ** 2 / (
            np.bincount(outcomes, weights, 2) + 1e-100
        )

    def variance(self, terms: Floats) -> float:
        """What ``Σ w² T²`` would gain if one w in each term were its bucket's usual weight. It is
        at most that of so few of the heaviest cases as could be absent by chance.
        """
        squares = np.square(terms[self._is_counted])
        of_one = (self._heaviest * np.bincount(self._outcomes, self._weights * squares, 2)).max()
        return float(np.clip(self._lacking @ squares, 0, _MOST_UNSEEN * of_one))

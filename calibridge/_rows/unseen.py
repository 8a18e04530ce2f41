"""What a weighted sample's heavy rows would do, where it happens to lack them.

Thirty rows that each stand for a thousand may hold no event. The sandwich variance then knows
nothing of what one would do. The methods are calibridge's own: see ``docs/derivations.md``.
"""

import numpy as np

from calibridge._numerics.arrays import Flags, Floats, Indices
from calibridge._numerics.buckets import bucket_scores
from calibridge._numerics.log_odds import log_odds
from calibridge._rows.units import or_ones
from calibridge._rows.weighted_rows import WeightedRows

#: Events' weights are compared with the others' in runs of at least this many cases.
_COMPARED = 10
_BUCKETS = 20
#: The upper 97.5% limit of a Poisson mean, if none was seen.
_MOST_UNSEEN = 3.69


class WeightModel:
    """A case's weight as a level for its bucket of the score, a factor for its outcome, and a
    factor of its own. The outcomes' factors differ if one class was downsampled.
    """

    def __init__(self, rows: WeightedRows, bucket: Indices, buckets: int) -> None:
        cases, each = (
            or_ones(of, len(rows)) for of in (rows.design.cases, rows.design.case_weights)
        )
        weights = cases * each
        is_rarer = rows.outcomes == (2 * weights @ rows.outcomes < weights.sum())
        step = int(np.ceil(_COMPARED * buckets / cases.sum()))
        near, logs = bucket // step, np.log(each)
        sizes = np.bincount(near, cases).clip(1e-100)
        shares, levels = (np.bincount(near, cases * of) / sizes for of in (is_rarer, logs))
        centred = cases * (is_rarer - shares[near])
        log_ratio = centred @ logs / max(float(centred @ is_rarer), 1e-9)
        # By outcome, the commoner first, and by bucket.
        levels = np.exp(levels + log_ratio * np.array([-shares, 1 - shares])).repeat(step, axis=1)
        side = is_rarer.astype(np.intp)
        own = each / levels[side, bucket]
        count, total, squares = (np.bincount(side, cases * own**k, 2) + 1e-100 for k in range(3))
        size_biased, heaviest = squares / total, own.max()
        #: By bucket, of the commoner outcome: the mean weight, and that of a case which is drawn in
        #: proportion to its weight.
        self.mean, self.usual = np.outer([total[0] / count[0], size_biased[0]], levels[0, :buckets])
        # If all events were kept, their weights say nothing of how heavy a non-event can be.
        as_common = own * max(size_biased[0] / size_biased[1], 1)
        # And then events are not as uneven as non-events, beyond what a few unseen ones could hide.
        most = (squares[1] + _MOST_UNSEEN * heaviest**2) / (total[1] + _MOST_UNSEEN * heaviest)
        kept = min(max(most - 1, 0) / max(size_biased[0] - 1, 1e-9), 1)
        #: What each row's cases would have weighed with the other outcome.
        self.other = levels[1 - side, bucket] * np.where(is_rarer, as_common, 1 + kept * (own - 1))


def weight_products(rows: WeightedRows, bucket: Indices, buckets: int) -> Floats:
    """Each row's weight times what it would have weighed with the other outcome."""
    weights = or_ones(rows.design.weights, len(rows))
    if rows.design.case_weights is None:
        return weights
    return weights * WeightModel(rows, bucket, buckets).other


class UnseenCases:
    """Of rows with unequal weights, whose scores are probabilities. Tables are by outcome and
    bucket of the score.
    """

    def __init__(self, rows: WeightedRows) -> None:
        self._is_counted, rows = or_ones(rows.weights, len(rows)) > 0, rows.counted
        buckets = bucket_scores(rows.view, _BUCKETS)
        bucket, outcomes = buckets.holding(rows.scores), rows.outcomes.astype(np.intp)
        weights, each = (or_ones(of, len(rows)) for of in (rows.weights, rows.design.case_weights))
        other = WeightModel(rows, bucket, len(buckets)).other
        as_class = [np.where(outcomes == value, each, other) for value in (0, 1)]
        self._usual = np.array([np.bincount(bucket, weights * w) / buckets.rows for w in as_class])
        self._heaviest = np.max(as_class, axis=1)
        self._cells, self._weights, self._each = outcomes * len(buckets) + bucket, weights, each
        self._seen, self._log_odds = self._table(weights), log_odds(buckets.scores, 1e-6)
        self._expected = buckets.rows * [1 - buckets.scores, buckets.scores]

    def _table(self, values: Floats) -> Floats:
        return np.bincount(self._cells, values, self._usual.size).reshape(2, -1)

    def variance(self, terms: Floats) -> float:
        """What ``Σ w² T²`` would gain if one w in each term were its bucket's usual weight, and if
        a bucket that lacks an outcome had as much of it as the scores expect. It is at most that of
        so few of the heaviest cases as could be absent by chance.
        """
        terms = terms[self._is_counted]
        weighted, is_seen = self._weights * terms, self._seen > 0
        seen = np.where(is_seen, self._seen, np.inf)
        means, squares = (self._table(of) / seen for of in (weighted, weighted * terms))
        for mean, square, has in zip(means, squares, is_seen, strict=True):
            square[~has] = _along_a_line(self._log_odds, mean, has)[~has] ** 2
        total = (np.where(is_seen, self._seen, self._expected) * self._usual * squares).sum()
        of_one = (self._heaviest**2 * squares.max(axis=1)).max()
        return float(np.clip(total - weighted @ (self._each * terms), 0, _MOST_UNSEEN * of_one))


def _along_a_line(x: Floats, y: Floats, is_known: Flags) -> Floats:
    """The least-squares line through the known points, at every x."""
    if not is_known.any():
        return y
    x, y = x - x[is_known].mean(), y[is_known]
    return y.mean() + x * (x[is_known] @ y) / (x[is_known] @ x[is_known] + 1e-9)

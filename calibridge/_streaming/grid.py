"""The fixed buckets into which scores are merged, and the totals that each bucket keeps."""

from functools import lru_cache

import numpy as np

from calibridge._numerics.arrays import Flags, Floats
from calibridge._numerics.bins import round_off_zones
from calibridge._numerics.buckets import BUCKETS_PER_LOG_ODDS
from calibridge._numerics.log_odds import sigmoid
from calibridge._rows.units import product
from calibridge._streaming.sums import WEIGHT, Terms, mean_scores

#: In log-odds. Within 2e-9 of 0 and of 1, buckets are wider.
_FINE_REACH = 20
_HISTOGRAM_BINS = 40

#: The columns of a table of buckets. Its sums follow them.
START, LOWEST, HIGHEST, _SUMS = range(4)


@lru_cache(maxsize=4)
def _grid(n_bins: int, cuts: tuple[float, ...]) -> tuple[Floats, Flags]:
    """Where each bucket starts, and whether it lies within round-off below a bin's edge."""
    fine = np.arange(-_FINE_REACH, _FINE_REACH, 1 / BUCKETS_PER_LOG_ODDS)
    logits = np.concatenate([np.arange(-700, -40.0), np.arange(-40, 38, 1 / 8), fine])
    # Every threshold at which net benefit may be given.
    steps = np.outer([1, 2, 5], 10.0 ** np.arange(-11, 0))
    thresholds = np.outer(steps, np.arange(1, 51)).round(14).ravel()
    edges = np.concatenate([np.arange(1, n + 1) / n for n in (n_bins, _HISTOGRAM_BINS)])
    near, first = round_off_zones(np.unique(edges[edges < 1]))
    # Rounded, since machines of one cluster may differ in the last digit of an exponential.
    even = np.array([float(f"{p:.12g}") for p in sigmoid(logits)])
    ends = [0, np.finfo(float).smallest_subnormal, 1]
    starts = np.unique(np.concatenate([ends, even, thresholds[thresholds < 1], cuts, near, first]))
    return starts, near.searchsorted(starts, "right") > first.searchsorted(starts, "right")


def buckets_of(
    scores: Floats, terms: Terms, outcome: int, n_bins: int, cuts: tuple[float, ...]
) -> Floats:
    """The buckets of sorted scores that share one outcome."""
    starts, is_doubtful = _grid(n_bins, cuts)
    if len(scores) < len(starts):
        places = starts.searchsorted(scores, "right") - 1
        first = np.flatnonzero(np.diff(places, prepend=-1))
        places = places[first]
    else:
        first = scores.searchsorted(starts)
        places = np.flatnonzero(np.diff(first, append=len(scores)))
        first = first[places]
    keys, stops = starts[places], np.append(first[1:], len(scores))
    if len(doubtful := np.flatnonzero(is_doubtful[places])):
        # Their bin turns on the table's other scores, so each value stays a bucket of its own.
        rows = np.concatenate([np.arange(first[i], stops[i]) for i in doubtful])
        values, at = np.unique(scores[rows], return_index=True)
        keys = np.sort(np.append(np.delete(keys, doubtful), values))
        first = np.union1d(first, rows[at])
        stops = np.append(first[1:], len(scores))
    weights = stops - first if terms.weights is None else np.add.reduceat(terms.weights, first)
    others = [
        np.add.reduceat(own, first) for own in (product(scores, terms.weights), *terms.further)
    ]
    table = np.zeros((len(first), _SUMS + 2 * (1 + len(others))))
    table[:, START], table[:, LOWEST], table[:, HIGHEST] = keys, scores[first], scores[stops - 1]
    sums_of(table)[:, outcome] = np.transpose([weights, *others])
    return table


def sums_of(buckets: Floats) -> Floats:
    """A view, by bucket, outcome and term."""
    return buckets[:, _SUMS:].reshape(len(buckets), 2, -1)


def merged(tables: list[Floats]) -> Floats:
    """One table, with each bucket once and in order."""
    buckets = np.concatenate(tables)
    buckets = buckets[buckets[:, START].argsort(kind="stable")]
    first = np.flatnonzero(np.diff(buckets[:, START], prepend=-1))
    return np.column_stack(
        [
            buckets[first, START],
            np.minimum.reduceat(buckets[:, LOWEST], first),
            np.maximum.reduceat(buckets[:, HIGHEST], first),
            np.add.reduceat(buckets[:, _SUMS:], first),
        ]
    )


def auc_bound(buckets: Floats) -> float:
    """The most that merging can move the AUC: it counts the pairs within a bucket as ties."""
    others, events = sums_of(buckets)[..., WEIGHT].T
    pairs = (events * others) @ (buckets[:, LOWEST] < buckets[:, HIGHEST])
    return float(pairs and pairs / (2 * events.sum() * others.sum()))


def bucket_means(buckets: Floats) -> Floats:
    return mean_scores(sums_of(buckets)).clip(buckets[:, LOWEST], buckets[:, HIGHEST])

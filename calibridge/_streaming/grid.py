"""The fixed buckets into which scores are merged, and the totals that each bucket keeps."""

from functools import lru_cache

import numpy as np

from calibridge._numerics.arrays import Flags, Floats
from calibridge._numerics.bins import round_off_zones
from calibridge._numerics.log_odds import sigmoid

#: Buckets to a unit of log-odds, for scores that are further than 2e-9 from 0 and from 1.
BUCKETS_PER_LOG_ODDS = 256
_FINE_REACH = 20
_HISTOGRAM_BINS = 40

#: The columns of a table of buckets.
START, LOWEST, HIGHEST, CASES, EVENTS, SCORE_SUM = range(6)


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
    scores: Floats, weights: Floats | None, outcome: int, n_bins: int, cuts: tuple[float, ...]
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
    cases = stops - first if weights is None else np.add.reduceat(weights, first)
    sums = np.add.reduceat(scores if weights is None else scores * weights, first)
    ends = scores[first], scores[stops - 1]
    return np.column_stack([keys, *ends, cases, cases * outcome, sums])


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
            np.add.reduceat(buckets[:, CASES:], first),
        ]
    )


def auc_bound(buckets: Floats) -> float:
    """The most that merging can move the AUC: it counts the pairs within a bucket as ties."""
    events, others = buckets[:, EVENTS], buckets[:, CASES] - buckets[:, EVENTS]
    pairs = (events * others) @ (buckets[:, LOWEST] < buckets[:, HIGHEST])
    return float(pairs and pairs / (2 * events.sum() * others.sum()))


def mean_scores(buckets: Floats) -> Floats:
    """Both outcomes share a bucket's score, or else it would seem to tell them apart."""
    return (buckets[:, SCORE_SUM] / buckets[:, CASES]).clip(buckets[:, LOWEST], buckets[:, HIGHEST])

"""Many independent rows of unequal weight as a few, which keep their variances."""

import numpy as np

from calibridge._numerics.arrays import Counts, Floats, Indices
from calibridge._numerics.buckets import Buckets
from calibridge._numerics.sorted_scores import SortedScores
from calibridge._rows.design import Design

#: An outcome with so few rows keeps them apart. Two weights would not keep their logarithms' sum.
_FEW = 4096


class Merger:
    """For rows that are each one case, and whose weights are one column of the design."""

    def __init__(self, view: SortedScores, design: Design) -> None:
        assert view.weights is not None
        self._design, is_event = design, view.events > 0
        self._sides = [
            (view.scores[own], weights := view.weights[own], weights**2, np.log(weights))
            for own in (~is_event, is_event)
        ]

    def __call__(self, buckets: Buckets) -> tuple[Floats, Counts, Design]:
        """Scores, outcomes and design: up to two rows for each bucket and common outcome."""
        held, sums = [], []
        for scores, *terms in self._sides:
            starts = np.arange(min(len(scores), _FEW))
            if len(scores) > _FEW:
                starts = np.setdiff1d(scores.searchsorted(buckets.lowest), len(scores))
            held.append(buckets.holding(scores[starts]))
            totals, *others = (np.add.reduceat(of, starts) for of in terms)
            sums.append([totals, np.diff(starts, append=len(scores)), *others])
        source, cases, each = two_weights(*np.hstack(sums))
        outcomes = np.arange(2, dtype=np.int8).repeat([*map(len, held)])[source]
        design = Design(cases, each)
        if self._design.frequencies is not None:
            design = Design(cases * each, kind=self._design.kind, alike=cases)
        return buckets.scores[np.concatenate(held)[source]], outcomes, design


def two_weights(
    totals: Floats, cases: Floats, squares: Floats, logs: Floats
) -> tuple[Indices, Floats, Floats]:
    """Each cell's cases as k heavy ones and the rest light: the cell, cases and weight of each.

    The two weights keep the sum and the sum of squares, and so every variance. Of the k that leave
    both above 0, it takes the one that comes nearest to the sum of logarithms.
    """
    means = totals / cases
    spread = np.sqrt((squares / cases / means**2 - 1).clip(0))
    uneven = np.flatnonzero((spread > 1e-6) & (cases > 1))
    n, spread, wanted = cases[uneven], spread[uneven], (logs - cases * np.log(means))[uneven]

    def weights(k: Floats) -> tuple[Floats, Floats]:
        odds = np.sqrt(k / (n - k))
        return 1 + spread / odds, (1 - spread * odds).clip(1e-12)

    def excess(k: Floats) -> Floats:
        heavy, light = weights(k)
        return k * np.log(heavy) + (n - k) * np.log(light) - wanted

    low, high = np.ones(len(n)), np.floor(n / (1 + spread**2)).clip(1, n - 1)
    while (high > low + 1).any():
        is_low = excess(middle := (low + high) // 2) > 0
        low, high = np.where(is_low, middle, low), np.where(is_low, high, middle)
    k = np.where(abs(excess(low)) <= abs(excess(high)), low, high)
    (heavy, light), rest, each = weights(k), cases.copy(), means.copy()
    rest[uneven], each[uneven] = n - k, means[uneven] * light
    source = np.append(np.arange(len(cases)), uneven)
    return source, np.append(rest, k), np.append(each, means[uneven] * heavy)

"""Acting on the scores at face value: what that costs, and where each row stands."""

from dataclasses import dataclass

import numpy as np

from calibridge._decisions.costs import Costs
from calibridge._decisions.stakes import Stakes
from calibridge._metrics.coarse_rows import coarse_rows
from calibridge._numerics.arrays import Flags, Floats, Indices, blocks
from calibridge._rows.rows import Rows
from calibridge._rows.units import product

_CELLS, _GRID_BITS = 4096, 14


@dataclass(frozen=True)
class FaceValue:
    #: The break-even probability. With costs by row, it is that of the mean costs.
    threshold: float
    stakes: Stakes
    #: Of a false alarm and of a miss, for a stake of 1.
    prices: Floats
    #: By decision and outcome, the stake of an error that the sample might have missed.
    unseen: Floats
    #: Per row: at face value, and of acting never and always.
    costs: Floats
    #: The first of those, were there no earnings; and its variance.
    outlay: tuple[float, float]

    @classmethod
    def of(cls, rows: Rows, costs: Costs) -> "FaceValue":
        if costs.varying:
            return _by_row(rows, costs)
        threshold = np.array([costs.bayes_threshold])
        rows = coarse_rows(rows, threshold)
        stakes, means = (
            Stakes.of(rows, threshold, _CELLS),
            _means(rows, costs, rows.scores >= threshold),
        )
        return cls(costs.bayes_threshold, stakes, np.array(costs.prices), np.ones((2, 2)), *means)


def _means(rows: Rows, costs: Costs, acts: Flags) -> tuple[Floats, tuple[float, float]]:
    sums, outlays, earns = np.zeros(3), np.empty(len(rows)), costs.has_earnings
    for part in blocks(len(rows)):
        own, events = costs.take(part), rows.outcomes[part].astype(float)
        others, acted = 1 - events, acts[part].astype(float)
        never, always = events * own.fn + others * own.tn, events * own.tp + others * own.fp
        incurred = acted * always + (1 - acted) * never
        weights = None if rows.weights is None else rows.weights[part]
        sums += [product(each, weights).sum() for each in (incurred, never, always)]
        outlays[part] = incurred + own.earnings(events) if earns else incurred
    outlay = float(np.average(outlays, weights=rows.weights))
    outlays -= outlay
    return sums / rows.total, (outlay, rows.weighted_design.sum_of_squares(outlays) / rows.total**2)


def _by_row(rows: Rows, costs: Costs) -> FaceValue:
    """Costs become weights (Zadrozny, Langford and Abe, 2003), and a row's score becomes its odds
    over its break-even odds. A shift of the scores' level is then a cut-off on that ratio.
    """
    ratios, stakes, acts = np.empty(len(rows)), np.empty(len(rows)), np.empty(len(rows), bool)
    #: Σ price and Σ price², by outcome and decision.
    moments = np.zeros((2, 2, 2))
    for part in blocks(len(rows)):
        own, scores, events = costs.take(part), rows.scores[part], rows.outcomes[part]
        alarm, miss = own.prices
        gained, lost = scores * miss, (1 - scores) * alarm
        acts[part] = gained >= lost
        with np.errstate(all="ignore"):
            np.divide(gained, lost, out=ratios[part])
        prices = np.array(np.broadcast_arrays(alarm, miss))
        if prices.min() <= 0:
            prices *= own.is_open  # no shift moves a row in which one action is always best
        stakes[part] = prices[0] * (1 - events) + prices[1] * events
        drawn = None if rows.design.weights is None else rows.design.weights[part]
        sides = product(np.array([~acts[part], acts[part]], float), drawn).T
        moments += prices @ sides, prices**2 @ sides
    alarm, miss = moments[0].sum(axis=1) + 1e-300
    # A side that has no rows takes the size-biased mean of all.
    moments = np.where(moments > 0, moments, moments.sum(axis=2, keepdims=True))
    cells, lowest = _grid(ratios)
    scores = alarm * lowest / (alarm * lowest + miss)
    return FaceValue(
        alarm / (alarm + miss),
        Stakes.in_cells(rows, cells, scores, stakes),
        np.ones(2),
        (moments[1] / (moments[0] + 1e-300)).T,
        *_means(rows, costs, acts),
    )


def _grid(ratios: Floats) -> tuple[Indices, Floats]:
    """Each ratio's cell, and the lowest ratio that each cell can hold. 1 is an edge.

    A double's bits rise with its logarithm, so dropping the last of them takes the place of a sort.
    Ratios of 0 and of infinity get a cell at each end, where they stretch no other.
    """
    ends = ratios.min(), ratios.max()
    if not 0 < ends[0] <= ends[1] < np.inf:
        inner = ratios[(ratios > 0) & (ratios < np.inf)]
        ends = inner.min(initial=1.0), inner.max(initial=1.0)
    low, high = np.clip(ends, 1e-100, 1e100).view(np.int64).tolist()
    dropped = max((high - low).bit_length() - _GRID_BITS, 12)
    first, last = (low >> dropped) - 1, (high >> dropped) + 1
    cells = ratios.view(np.int64) >> dropped
    cells.clip(first, last, out=cells)
    cells -= first
    return cells, (np.arange(first, last + 1) << dropped).view(float)

"""Acting on the scores at face value: what that costs, and what is at stake in acting otherwise."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from calibridge._decisions.costs import Costs
from calibridge._decisions.stakes import Stakes
from calibridge._metrics.coarse_rows import coarse_rows
from calibridge._metrics.sample import Sample
from calibridge._metrics.smooth_curve import SmoothCurve
from calibridge._numerics.arrays import Flags, Floats, blocks
from calibridge._numerics.bit_grid import BitGrid
from calibridge._rows.rows import Rows

_CELLS = 4096


@dataclass(frozen=True)
class FaceValue:
    #: The break-even probability. With costs by row, it is that of the mean costs.
    threshold: float
    #: Of all rows, along the scores.
    stakes: Stakes
    #: Of the rows whose decision would be reversed by recalibrating, on a smooth curve.
    reversed: Stakes
    #: Per row: at face value, and of acting never and always.
    costs: Floats
    #: The first of those, were there no earnings; and its variance.
    outlay: tuple[float, float]

    @classmethod
    def of(cls, sample: Sample, costs: Costs) -> "FaceValue":
        if costs.varying:
            return _by_row(sample.cohort, sample.smooth, costs)
        threshold, prices = costs.bayes_threshold, np.array(costs.prices)
        rows = coarse_rows(sample.cohort, np.array([threshold]))
        stakes = replace(Stakes.of(rows, np.array([threshold]), _CELLS), prices=prices)
        acts, each = rows.scores >= threshold, np.ones(len(rows))
        is_reversed = acts != (sample.smooth.at(rows.scores) >= threshold)
        moved = _beside(_reversed(rows, each, acts, is_reversed), stakes)
        (ledger := _Ledger(rows)).add(slice(None), costs, acts)
        return cls(threshold, stakes, moved, *ledger.close())

    @classmethod
    def by_row(
        cls,
        prices: Floats,
        grid: BitGrid,
        along: Callable[[Floats], Stakes],
        moved: Stakes,
        costs: Floats,
        outlay: tuple[float, float],
    ) -> "FaceValue":
        """`prices` are as in `Decided`, and `along` gives the stakes in the grid's cells."""
        # A side that has no rows takes the other's.
        by_side = np.where(prices[:2, 2:] > 0, prices[:2], prices[:2].sum(axis=0))
        alarm, miss = prices[2, :2] + 1e-300
        found = along(alarm * grid.lowest / (alarm * grid.lowest + miss))
        found = replace(found, typical=by_side[:, :2] / (by_side[:, 2:] + 1e-300))
        return cls(alarm / (alarm + miss), found, _beside(moved, found), costs, outlay)


def _reversed(rows: Rows, stakes: Floats, acts: Flags, is_reversed: Flags) -> Stakes:
    """In two cells: the spared rows have a score of 0, and the others of 1."""
    # Independent rows that keep their decision add nothing, so only a first one is looked at.
    kept = np.append(0, np.flatnonzero(is_reversed[1:]) + 1)
    some = rows.take(which := kept if rows.variance.is_binomial else slice(None))
    cells = acts[which].astype(np.intp)
    found = Stakes.in_cells(some, cells, np.arange(2.0), stakes[which] * is_reversed[which])
    return replace(found, prices=found.prices * some.total / rows.total)


def _beside(moved: Stakes, whole: Stakes) -> Stakes:
    """With what a few rows cannot show for themselves."""
    (effect,) = whole.design_effects(np.empty(0, np.intp))
    prices = moved.prices * whole.prices
    return replace(
        moved, prices=prices, typical=whole.typical, units=whole.units, least_effect=effect
    )


class _Ledger:
    """Each row's cost is that of its right decision, and the price of any error."""

    def __init__(self, rows: Rows) -> None:
        self._rows, self.sums, self.outlays = rows, np.zeros(3), np.empty(len(rows))

    def add(self, part: slice, costs: Costs, acts: Flags) -> Floats:
        """For some rows, whose prices it returns."""
        events, weights = self._rows.outcomes[part].astype(float), self._rows.weights
        weights, others = np.ones(len(events)) if weights is None else weights[part], 1 - events
        on_events, on_others = events * costs.tp, others * costs.tn
        missed, alarmed = events * costs.fn - on_events, others * costs.fp - on_others
        prices, right = missed + alarmed, on_events + on_others
        errors = prices * (acts != self._rows.outcomes[part])
        self.sums += [weights @ of for of in (errors, missed, alarmed)] + weights @ right
        np.add(errors, np.maximum(right, 0), out=self.outlays[part])
        return prices

    def close(self) -> tuple[Floats, tuple[float, float]]:
        rows, outlay = self._rows, float(np.average(self.outlays, weights=self._rows.weights))
        self.outlays -= outlay
        squares = rows.weighted_design.sum_of_squares(self.outlays)
        return self.sums / rows.total, (outlay, squares / rows.total**2)


class Decided(NamedTuple):
    """Costs become weights (Zadrozny, Langford and Abe, 2003), and a row's score becomes its odds
    over its break-even odds. A shift of the scores' level is then a cut-off on that ratio.
    """

    ratios: Floats
    stakes: Floats
    acts: Flags
    is_reversed: Flags
    #: Sums of each price and of 1: weighted by the expected misses, the false alarms, and neither.
    prices: Floats
    ledger: _Ledger


@cache
def _odds_grids() -> dict[int, BitGrid]:
    """A fine and a coarse one, by their number of cells."""
    return {
        len(own.middles): own for own in (BitGrid(1e-9, 1e9, n) for n in (_CELLS, _CELLS // 16))
    }


def risks_on_grid(smooth: SmoothCurve, *, is_fine: bool = True) -> Floats:
    odds = _odds_grids()[(max if is_fine else min)(_odds_grids())].middles
    return smooth.at(odds / (1 + odds))


def _by_row(rows: Rows, smooth: SmoothCurve, costs: Costs) -> FaceValue:
    found = decided_by_row(rows, risks_on_grid(smooth), costs)
    grid = BitGrid.around(found.ratios, 4 * _CELLS)
    return FaceValue.by_row(
        found.prices,
        grid,
        lambda scores: Stakes.in_cells(rows, grid.cells(found.ratios), scores, found.stakes),
        _reversed(rows, found.stakes, found.acts, found.is_reversed),
        *found.ledger.close(),
    )


def decided_by_row(rows: Rows, curve: Floats, costs: Costs) -> Decided:
    ratios, stakes = np.empty((2, len(rows)))
    acts, is_reversed = np.empty((2, len(rows)), bool)
    of_odds, ledger = _odds_grids()[len(curve)], _Ledger(rows)
    sums = np.zeros((3, 3))
    for part in blocks(len(rows)):
        own, scores = costs.take(part), rows.scores[part]
        (alarm, miss), rest = own.prices, 1 - scores
        lost, gained = rest * alarm, scores * miss
        with np.errstate(all="ignore"):
            np.divide(gained, lost, out=ratios[part])
            risks = curve.take(of_odds.cells(scores / rest))
        acts[part] = acted = gained >= lost
        lost, gained = (1 - risks) * alarm, risks * miss
        is_reversed[part] = acted != (gained >= lost)
        stakes[part] = ledger.add(part, own, acted)
        counted = np.ones(len(rest)) if rows.design.weights is None else rows.design.weights[part]
        if np.minimum(alarm, miss).min() <= 0:
            # No shift moves a row in which one action is always best.
            stakes[part] *= (is_open := own.is_open)
            counted = counted * is_open
        on_acted, prices = counted * acted, np.broadcast_arrays(alarm, miss)
        for line, by in enumerate([gained * (counted - on_acted), lost * on_acted, counted]):
            sums[line] += by @ prices[0], by @ prices[1], by.sum()
    return Decided(ratios, stakes, acts, is_reversed, sums, ledger)

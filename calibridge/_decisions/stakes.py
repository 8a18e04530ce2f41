"""What is at stake along the scores, in few enough cells that every cut-off can be tried."""

from dataclasses import dataclass, field

import numpy as np

from calibridge._metrics.sample import counted_rows
from calibridge._metrics.smooth_curve import SmoothCurve
from calibridge._numerics.arrays import Floats, Indices, Locator, by_blocks
from calibridge._numerics.buckets import bucket_scores
from calibridge._numerics.sorted_scores import SortedScores
from calibridge._rows.design import Design
from calibridge._rows.rows import Rows
from calibridge._rows.units import or_ones, product

#: Runs of cells, within and between which the design's effect is measured.
_BLOCKS = 32


@dataclass(frozen=True)
class Stakes:
    """A row's *stake* is what deciding it wrongly would cost, up to a price for each outcome."""

    #: The lowest in each cell, ascending.
    scores: Floats
    #: By outcome and cell: the stakes, and their squares, with weights that sum to 1 in all rows.
    totals: Floats
    squares: Floats
    #: By outcome: the weight of a case that the sample might have missed.
    unseen: Floats
    #: That of the lightest case.
    lightest: float
    #: By cell: the share of all rows for which no known outcome stands.
    unreached: Floats
    #: Kish's count of the independent rows or clusters.
    units: float
    #: Of the totals by outcome and block, with the same again; None if it is the binomial's.
    covariance: Floats | None
    #: Of a false alarm and of a miss, for a stake of 1.
    prices: Floats = field(default_factory=lambda: np.ones(2))
    #: By decision and outcome: the mean stake, if rows are drawn in proportion to what their
    #: errors are expected to cost.
    typical: Floats = field(default_factory=lambda: np.ones((2, 2)))
    #: Of the design, where these rows are too few to show it.
    least_effect: float = 1.0

    @classmethod
    def of(cls, rows: Rows, thresholds: Floats, most: int) -> "Stakes":
        """Of 1 in every row, in about `most` cells, none of which spans a threshold. They narrow
        towards both ends of the scores, where the dearest errors are.
        """
        distinct = np.unique(rows.scores)
        ranks = (len(distinct) * np.sin(np.arange(most) * np.pi / 2 / most) ** 2).astype(np.intp)
        ranks = np.union1d(ranks, distinct.searchsorted(thresholds))
        starts = distinct[ranks[ranks < len(distinct)]]
        cells = by_blocks(Locator(starts), rows.scores, np.intp) - 1
        return cls.in_cells(rows, cells, starts, np.ones(len(rows)))

    @classmethod
    def in_cells(cls, rows: Rows, cells: Indices, scores: Floats, stakes: Floats) -> "Stakes":
        """It overwrites `cells`, which are places among the `scores`."""
        design, total, codes = rows.weighted_design, rows.total, np.add(cells, cells, out=cells)
        codes += rows.outcomes
        terms, unreached, covariance = product(stakes, design.weights), np.zeros(len(scores)), None
        each = design.case_weights
        totals, squares = (
            np.bincount(codes, values, 2 * len(scores)).reshape(-1, 2).T
            for values in (terms, terms * product(stakes, each))
        )
        if (shares := rows.follow_up.unreached_rows()) is not None:
            shares = product(shares * (stakes > 0), rows.design.weights)
            unreached = np.bincount(codes // 2, shares, len(scores))
        is_held = totals.any(axis=0) | (unreached > 0)
        if not rows.variance.is_binomial:
            blocks = _blocks(int(is_held.sum()) or 1)[(is_held.cumsum() - 1).clip(0)]
            parts = np.add.outer(blocks, [0, _BLOCKS]).ravel()[codes]
            covariance = _covariance(design, stakes, parts) / total**2
        return cls(
            scores[is_held],
            totals[:, is_held] / total,
            squares[:, is_held] / total**2,
            np.array(rows.unseen_weights()) / total,
            (1 if each is None else each.min(where=each > 0, initial=np.inf)) / total,
            unreached[is_held] / total,
            total if covariance is None else rows.effective_units(),
            covariance,
        )

    def side(self, threshold: float, acts: int) -> Indices:
        """The cells of the rows that are acted on, or else spared, outward from the threshold."""
        first = self.scores.searchsorted(threshold)
        return np.arange(first, len(self.scores)) if acts else np.arange(first)[::-1]

    def design_effects(self, cells: Indices) -> Floats:
        """Of what acting gains in none of these neighbouring cells, in the first, the first two and
        so on. None is less than that within single blocks.
        """
        if self.covariance is None:
            return np.ones(len(cells) + 1)
        blocks, gains = _blocks(len(self.scores)), self.prices * [-1, 1]
        clustered = np.einsum("a,aibj,b->ij", gains, self.covariance, gains)
        apart = np.bincount(blocks, gains**2 @ self.squares, _BLOCKS) + 1e-300
        least = max(clustered.trace() / apart.sum(), self.least_effect)
        if not len(cells):
            return np.array([least])
        first, last = blocks[cells[0]], np.arange(_BLOCKS)[:, None]
        spanned = (last.T - first) * (last.T - last) <= 0
        effects = (spanned * (spanned @ clustered)).sum(axis=1) / (spanned @ apart)
        return effects.clip(least)[blocks[np.append(cells[0], cells)]]

    def smoothed(self) -> Floats:
        """The totals, with the events' share of each cell taken from a smooth curve."""
        classes = self.totals.sum(axis=1, keepdims=True)
        if not classes.all():
            return self.totals
        # The curve is fitted to as many cases of each outcome as Kish's count says.
        each = self.squares.sum(axis=1, keepdims=True) / classes
        events, cases = self.totals[1] / each[1], (self.totals / each).sum(axis=0)
        buckets = bucket_scores(
            SortedScores(*(of[cases > 0] for of in (self.scores, events, cases))), 160
        )
        rates = SmoothCurve(counted_rows(buckets), buckets).at(self.scores)
        return each * cases * np.array([1 - rates, rates])


def _blocks(cells: int) -> Indices:
    return np.arange(cells) * _BLOCKS // cells


def _covariance(design: Design, terms: Floats, parts: Indices) -> Floats:
    """``Σ (T - W t)(T - W t)'``, for a unit's totals T and its share W of the weight, and all
    units' totals t (Binder, 1983).
    """
    total = float(or_ones(design.weights, len(terms)).sum())
    products, crossed, of_weights = design.paired_products([terms, np.ones(len(terms))], parts)
    whole, shared = np.bincount(parts, product(terms, design.weights)), crossed.sum(axis=1) / total
    evenness = of_weights.sum() / total**2  # ΣW²
    mixed = np.outer(whole, shared - whole * evenness / 2)
    found = (products - mixed - mixed.T) / max(1 - evenness, 1e-9)
    return np.pad(found, (0, 2 * _BLOCKS - len(found))).reshape(2, _BLOCKS, 2, _BLOCKS)

"""What is at stake along the scores, in few enough cells that every cut-off can be tried."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from calibridge._metrics.sample import counted_rows
from calibridge._metrics.smooth_curve import SmoothCurve
from calibridge._numerics.arrays import Floats, Indices, Locator, by_blocks
from calibridge._numerics.buckets import bucket_scores
from calibridge._numerics.sorted_scores import SortedScores
from calibridge._rows.rows import Rows
from calibridge._rows.units import product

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
        terms, unreached = product(stakes, design.weights), np.zeros(len(scores))

        def sums(values: Floats) -> Floats:
            return np.bincount(codes, values, 2 * len(scores)).reshape(-1, 2).T / total

        totals, squares = sums(terms), sums(terms * product(stakes, design.case_weights)) / total
        if (shares := rows.follow_up.unreached_rows()) is not None:
            unreached = sums(product(shares * (stakes > 0), rows.design.weights)).sum(axis=0)

        def products(parts: Indices) -> list[Floats]:
            own = parts.T.ravel()[codes]
            of_stakes, crossed, of_weights = design.paired_products(
                [stakes, np.ones(len(own))], own
            )
            return [
                of / total**2 for of in (of_stakes, crossed.sum(axis=1), np.array(of_weights.sum()))
            ]

        return cls._held(rows, scores, totals, squares, unreached, products)

    @classmethod
    def of_sums(
        cls, rows: Rows, scores: Floats, totals: Floats, squares: Floats, crossed: Floats
    ) -> "Stakes":
        """For independent rows. `crossed` is as `squares`, with each stake to the first power."""

        def products(parts: Indices) -> list[Floats]:
            of_stakes, shared = (
                np.bincount(parts.ravel(), of.ravel()) for of in (squares, crossed)
            )
            return [np.diag(of_stakes), shared, np.array(1 / rows.effective_units())]

        return cls._held(rows, scores, totals, squares, np.zeros(len(scores)), products)

    @classmethod
    def _held(
        cls,
        rows: Rows,
        scores: Floats,
        totals: Floats,
        squares: Floats,
        unreached: Floats,
        products: Callable[[Indices], list[Floats]],
    ) -> "Stakes":
        """Without the empty cells. Given the part of each outcome and cell, `products` gives those
        that `_covariance` takes.
        """
        is_held, each = totals.any(axis=0) | (unreached > 0), rows.weighted_design.case_weights
        covariance = None
        if not rows.variance.is_binomial:
            blocks = _blocks(int(is_held.sum()) or 1)[(is_held.cumsum() - 1).clip(0)]
            parts = np.add.outer([0, _BLOCKS], blocks)
            covariance = _covariance(products(parts), np.bincount(parts.ravel(), totals.ravel()))
        return cls(
            scores[is_held],
            totals[:, is_held],
            squares[:, is_held],
            np.array(rows.unseen_weights()) / rows.total,
            (1 if each is None else each.min(where=each > 0, initial=np.inf)) / rows.total,
            unreached[is_held],
            rows.total if covariance is None else rows.effective_units(),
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


def _covariance(products: list[Floats], whole: Floats) -> Floats:
    """``Σ (T - W t)(T - W t)'``, for a unit's totals T and its share W of the weight, and all
    units' totals t (Binder, 1983). The `products` are ΣTT', ΣTW and ΣW².
    """
    of_stakes, shared, evenness = products
    mixed = np.outer(whole := whole[: len(shared)], shared - whole * evenness / 2)
    found = (of_stakes - mixed - mixed.T) / max(1 - float(evenness), 1e-9)
    return np.pad(found, (0, 2 * _BLOCKS - len(found))).reshape(2, _BLOCKS, 2, _BLOCKS)

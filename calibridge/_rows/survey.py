"""Rows drawn in clusters, or with unequal chances."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from calibridge._errors import InputError
from calibridge._numerics.arrays import Counts, Flags, Floats, Indices
from calibridge._rows.design import (
    MANY_ROWS,
    MOST_REDRAWS,
    Design,
    Independent,
    Selection,
    row_of_each,
    stratified_folds,
)

if TYPE_CHECKING:
    from calibridge._numerics.cells import Cells
    from calibridge._rows.redraws import Redraws
    from calibridge._rows.rows import Rows


@dataclass(frozen=True)
class Survey(Design):
    """Variances come from the units' own totals, so the scale of the weights plays no part."""

    weights: Floats | None = None
    clusters: Indices | None = None
    #: The whole number of cases in each row. It is a factor of its weight.
    cases: Floats | None = None
    #: Whether fits take the weights as they are, as they do a fractional `weight`.
    keeps_scale: bool = False

    @cached_property
    def _cluster_codes(self) -> Indices | None:
        """Numbered afresh, since a part of the rows lacks some clusters."""
        if self.clusters is None:
            return None
        return ((np.bincount(self.clusters) > 0).cumsum() - 1)[self.clusters]

    @property
    def repeats(self) -> Floats | None:
        return self.cases if self.clusters is None else None

    def take(self, which: Selection) -> "Survey":
        weights, clusters, cases = (
            None if column is None else column[which]
            for column in (self.weights, self.clusters, self.cases)
        )
        return Survey(weights, clusters, cases, self.keeps_scale)  # type: ignore[arg-type]

    def unit_totals(self, terms: Floats, everyone: Floats | None = None) -> Floats:
        weighted = self._weigh(terms if everyone is None else terms + everyone)
        if self._cluster_codes is not None:
            return np.bincount(self._cluster_codes, weighted).astype(float, copy=False)
        return weighted if self.cases is None else weighted / self.cases

    def pooled(self, codes: Indices) -> tuple[Indices | slice, Design]:
        if self.clusters is not None or self.weights is None:
            return self.tallied(codes)
        totals = np.bincount(codes, self.weights)
        squares = np.bincount(codes, self.weights * self.unit_totals(np.ones(len(codes))))
        kept = totals > 0
        # Kish's number of equal cases has the same sum of weights, and of their squares.
        cases = totals[kept] ** 2 / squares[kept]
        return row_of_each(codes)[kept], Survey(totals[kept], None, cases)

    def unit_products(self, terms: Floats, parts: Indices) -> Floats:
        from scipy.sparse import csr_array

        if self._cluster_codes is None:
            return np.diag(np.bincount(parts, self._weigh(terms) * self.unit_totals(terms)))
        totals = csr_array((self._weigh(terms), (self._cluster_codes, parts)))
        return (totals.T @ totals).toarray()

    def tallied(self, codes: Indices) -> tuple[Indices | slice, Design]:
        if len(codes) <= MANY_ROWS or self._cluster_codes is None:
            return slice(None), self
        from scipy.sparse import csr_array

        cases = np.bincount(codes, self.cases).astype(float)
        kept = cases > 0
        places = self._cluster_codes, (kept.cumsum() - 1)[codes]
        tallies = csr_array((self._weigh(np.ones(len(codes))), places))
        return row_of_each(codes)[kept], _Tallies(
            tallies.sum(axis=0), None, cases[kept], by_cluster=tallies
        )

    def _weigh(self, terms: Floats) -> Floats:
        return terms if self.weights is None else terms * self.weights

    def _cases(self, chosen: Flags) -> float:
        return Independent(self.cases).effective_units(chosen)

    def _squared_totals(self, terms: Floats) -> float:
        totals = self.unit_totals(terms)
        return float(totals @ (totals if self.repeats is None else totals * self.repeats))

    def design_effect(self, rows: "Rows") -> float:
        if self.keeps_scale:
            return 1.0
        from calibridge._numerics.pooling import pool_violators

        # A trace of the event rate leaves residuals where the scores separate the classes.
        fitted = 0.999 * pool_violators(rows.sorted()).linear_map()(rows.scores)
        residuals = rows.outcomes - fitted - 0.001 * rows.events.sum() / rows.total
        unclustered = Survey(self.weights, None, self.cases)._squared_totals(residuals)
        model = float(self._weigh(residuals) @ residuals)
        return max(self._squared_totals(residuals), unclustered) / model if model > 1e-20 else 1.0

    def null_error(self, residuals: Callable[[], Floats], model_variance: float) -> float:
        # Fewer events than were predicted leave residuals too small for a calibrated model.
        if not (terms := residuals()).any():
            return math.sqrt(model_variance)
        shortfall = model_variance / float(self._weigh(terms) @ terms)
        return math.sqrt(self._squared_totals(terms) * max(1, shortfall)) or math.inf

    def redraws(self, rows: "Rows", cells: "Cells", fitted: Floats | None = None) -> "Redraws":
        from scipy.sparse import csr_array

        from calibridge._rows.redraws import ResidualRedraws

        cell = cells.holding(rows.scores)
        residuals = rows.outcomes - (cells.scores if fitted is None else fitted)[cell]
        weighted = self._weigh(residuals)
        unit = np.arange(len(rows)) if self._cluster_codes is None else self._cluster_codes
        terms = weighted if self.repeats is None else weighted / np.sqrt(self.repeats)
        return ResidualRedraws(
            cells,
            csr_array((terms, (unit, cell)), shape=(unit.max() + 1, len(cells))),
            squared_residuals=float(weighted @ residuals),
            flips_signs=self.repeats is None,
            weight_products=self._weight_products(rows.outcomes, cell, len(cells)),
            freedom=None if fitted is None else self.effective_units(np.ones(len(rows), bool)) - 1,
        )

    def split(self, outcomes: Counts, shares: tuple[float, ...], seed: int) -> list[Indices]:
        """Whole clusters, those with and those without events each in the wanted shares."""
        if (codes := self._cluster_codes) is None:
            return super().split(outcomes, shares, seed)
        draw, cuts = np.random.default_rng(seed), np.cumsum(shares[:-1]).round(9)
        rows, has_events = np.bincount(codes), np.bincount(codes, outcomes) > 0
        for _ in range(MOST_REDRAWS):
            part = np.empty(len(rows), dtype=np.intp)
            for stratum in (has_events, ~has_events):
                order = draw.permutation(stratum.nonzero()[0])
                midpoints = (rows[order].cumsum() - rows[order] / 2) / max(rows[order].sum(), 1)
                part[order] = cuts.searchsorted(midpoints)
            if np.bincount(2 * part[codes] + outcomes, minlength=2 * len(shares)).all():
                return [(part[codes] == which).nonzero()[0] for which in range(len(shares))]
        raise InputError(
            f"The {len(rows):,} clusters or groups are too few or too uneven to give each of the "
            f"{len(shares)} splits both classes."
        )

    def _weight_products(self, outcomes: Counts, cell: Indices, cells: int) -> Floats | None:
        """By cell, each row's weight times what it would have weighed with the other outcome.

        None unless one class was downsampled, which shows as weights that differ within cells.
        """
        if self.weights is None:
            return None
        cases = np.ones(len(cell)) if self.cases is None else self.cases
        each = self.weights / cases
        rates = np.bincount(cell, cases * outcomes, cells) / np.bincount(cell, cases, cells).clip(1)
        centred = cases * (outcomes - rates[cell])
        if not (information := centred @ outcomes) > 1e-9:
            return None
        log_ratio = centred @ np.log(each) / information
        if abs(log_ratio) < math.log(1.9):
            return None
        return np.bincount(
            cell, self.weights * each * np.exp(log_ratio * (1 - 2 * outcomes)), cells
        )

    def deal(
        self, outcomes: Counts, generator: np.random.Generator
    ) -> tuple[Indices | slice, Design, Indices]:
        if (codes := self._cluster_codes) is not None:
            has_events = np.bincount(codes, outcomes) > 0
            return slice(None), self, stratified_folds(has_events, generator)[codes]
        if self.cases is None or self.weights is None:
            return slice(None), self, stratified_folds(outcomes, generator)
        source, pieces, folds = Independent(self.cases).deal(outcomes, generator)
        assert pieces.weights is not None
        weights = (self.weights / self.cases)[source] * pieces.weights
        return source, Survey(weights, None, pieces.weights), folds


@dataclass(frozen=True)
class _Tallies(Survey):
    """Each row stands for alike rows in many clusters. Only for means and their errors."""

    #: Sparse: the weight that each cluster has in each row.
    by_cluster: Any = None

    @property
    def repeats(self) -> None:
        return None

    def unit_totals(self, terms: Floats, everyone: Floats | None = None) -> Floats:
        return self.by_cluster @ (terms if everyone is None else terms + everyone)

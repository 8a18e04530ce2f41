"""Rows that were drawn within strata, or stacked from imputed copies of one table, or both.

A *cell* is one stratum of one copy. A row of m copies has a frequency of 1/m, so every sum over the
rows is already the mean over the copies. Only the variance differs.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from calibridge._errors import InputError
from calibridge._numerics.arrays import Floats, Indices
from calibridge._rows.design import MANY_ROWS, Design, MergedClusters, Selection, dense, renumbered
from calibridge._rows.rubin import between_copies, total_spread
from calibridge._rows.units import Spread, Units, or_ones, satterthwaite

#: A covariance of more merged rows than this would be slower than the rows themselves.
_MOST_MERGED = 2000


class Layers(NamedTuple):
    """Each row's stratum and copy, where there are any."""

    strata: Indices | None = None
    #: By stratum, its units in one copy of the whole table, also those that a part of it lacks.
    stratum_sizes: Floats | None = None
    copies: Indices | None = None
    imputations: int = 1
    #: Which rows are copies of one another, if the table shows it.
    persons: Indices | None = None

    def take(self, which: Selection) -> "Layers":
        by_row = {name: getattr(self, name) for name in ("strata", "copies", "persons")}
        return self._replace(**{name: of[which] for name, of in by_row.items() if of is not None})


class _Cells(NamedTuple):
    #: By unit.
    codes: Indices
    #: By cell: the units that are here, and those that were drawn.
    present: Floats
    drawn: Floats
    #: Its product with the units' totals is the cells'.
    summing: Any


@dataclass(frozen=True)
class ComplexDesign(Design):
    layers: Layers = Layers()  # noqa: RUF009
    is_complex = True

    @staticmethod
    def over(design: Design, layers: Layers) -> Design:
        if layers.strata is None and layers.copies is None:
            return design
        frequencies = design.frequencies
        if layers.copies is not None:
            frequencies = or_ones(frequencies, len(layers.copies)) / layers.imputations
        columns = frequencies, design.sampling_weights, design.clusters
        return ComplexDesign(*columns, design.kind, layers)

    @property
    def copies(self) -> Indices | None:
        return self.layers.copies

    @property
    def imputations(self) -> int:
        return self.layers.imputations

    def of_copy(self, members: Indices) -> Design:
        own = Design.take(self, members)
        frequencies = (or_ones(own.frequencies, len(members)) * self.imputations).round(12)
        weights = None if (frequencies == 1).all() else frequencies
        design = Design(weights, own.sampling_weights, own.clusters, own.kind)
        return self.over(design, Layers(*self.layers.take(members)[:2]))

    def take(self, which: Selection) -> "ComplexDesign":
        return replace(super().take(which), layers=self.layers.take(which))

    def unclustered(self) -> Design:
        """And so without the strata, which are of clusters."""
        layers = self.layers._replace(strata=None, stratum_sizes=None)
        if self.copies is None:
            return Design(self.frequencies, self.sampling_weights, None, self.kind)
        return replace(self, clusters=None, layers=layers)

    @property
    def cases(self) -> Floats | None:
        if self.kind == "cases" or self.copies is None:
            return super().cases
        return np.full(len(self.copies), 1 / self.imputations)

    @property
    def case_weights(self) -> Floats | None:
        weights = super().case_weights
        return weights if self.kind == "cases" or weights is None else weights * self.imputations

    @cached_property
    def cluster_codes(self) -> Indices | None:
        """Each copy of a cluster is a unit of its own."""
        if self.clusters is None:
            return None
        return renumbered(self.clusters * self.imputations + self._or_zeros(self.copies))

    @property
    def kept_together(self) -> Indices | None:
        if self.copies is None:
            return super().kept_together
        if self.clusters is not None:
            return renumbered(self.clusters)
        if self.layers.persons is None:
            raise InputError(
                "The imputed copies list their rows in different orders, so a person cannot be "
                "kept in one fold. Name the column that identifies a person as cluster (--cluster)."
            )
        return renumbered(self.layers.persons)

    @cached_property
    def repeats(self) -> Floats:
        if self.cluster_codes is None:
            return or_ones(self.cases, len(self._or_zeros(None)))
        return np.full(self.cluster_codes.max() + 1, 1 / self.imputations)

    def totals(self, terms: Floats) -> Floats:
        return super().totals(terms) * (1 if self.clusters is None else self.imputations)

    def _or_zeros(self, codes: Indices | None) -> Indices:
        rows = self.copies if self.layers.strata is None else self.layers.strata
        return np.zeros_like(rows) if codes is None else codes

    @cached_property
    def _cells(self) -> _Cells:
        from scipy.sparse import csr_array

        m, sizes = self.imputations, self.layers.stratum_sizes
        codes = by_row = self._or_zeros(self.layers.strata) * m + self._or_zeros(self.copies)
        if self.cluster_codes is not None:
            codes = np.empty(len(self.repeats), np.intp)
            codes[self.cluster_codes] = by_row
        present = m * np.bincount(codes, self.repeats, m * (1 if sizes is None else len(sizes)))
        shape = len(present), len(codes)
        summing = csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))), shape)
        return _Cells(codes, present, present if sizes is None else sizes.repeat(m), summing)

    def within(self, totals: Any, others: Any) -> Floats:
        """``Σ n / (n - 1) Σ (T - mean T)²`` over each stratum's n units (Binder, 1983), as in R's
        survey; and its mean over the copies. The totals are those of `unit_totals`.
        """
        cells = self._cells
        spare = np.where(cells.drawn > 1.5, cells.drawn - 1, np.inf)
        scales = self.imputations / spare
        squares = totals.T @ (others * ((1 + 1 / spare)[cells.codes] / self.repeats)[:, None])
        means = (cells.summing @ totals).T @ ((cells.summing @ others) * scales[:, None])
        return dense(squares) - dense(means)

    def between(self, totals: Any) -> Floats:
        """`between_copies` of each copy's sums."""
        m = self.imputations
        sums = m * dense(self._cells.summing @ totals).reshape(-1, m, totals.shape[1]).sum(axis=0)
        return between_copies(sums)

    def cross_products(self, totals: Any, others: Any) -> Floats:
        return self.within(totals, others) + self.between(totals).T @ self.between(others)

    def count_products(self, parts: Indices) -> Floats:
        totals = self.unit_totals(np.ones(len(parts)), parts)
        return dense(totals.T @ (totals / self.repeats[:, None]))

    @property
    def df(self) -> float:
        """The units less the strata, in one copy."""
        cells = self._cells
        free = np.minimum(cells.present, cells.drawn - 1).clip(0).sum() / self.imputations
        return max(float(free), 1)

    def spread(self, terms: Floats) -> Spread:
        cells, repeats, totals = self._cells, self.repeats, self.totals(terms)
        weighted = (totals * repeats)[:, None]
        if (units := float(repeats.sum())) < 1.5 or np.isnan(totals).any():
            return Spread(math.nan, math.nan)
        means = self.imputations * (cells.summing @ weighted).ravel() / cells.drawn.clip(1)
        df = satterthwaite(np.square(totals - means[cells.codes]), repeats) * self.df / (units - 1)
        return total_spread(
            self.within(weighted, weighted).item(), self.between(weighted).ravel(), df
        )

    def sum_of_squares(self, terms: Floats) -> float:
        weighted = (self.totals(terms) * self.repeats)[:, None]
        return max(self.cross_products(weighted, weighted).item(), 0)

    def merged(self, codes: Indices) -> tuple[Indices | slice, Units]:
        parts = renumbered(codes)
        if len(codes) <= MANY_ROWS or parts.max() >= _MOST_MERGED:
            return slice(None), self
        row_of_part = np.empty(parts.max() + 1, np.intp)
        row_of_part[parts] = np.arange(len(parts))
        totals = self.unit_totals(np.ones(len(parts)), parts)
        return row_of_part, _Merged(
            totals, self.within(totals, totals), self.between(totals), self.df
        )


@dataclass(frozen=True)
class _Merged(MergedClusters):
    """With the two parts of the covariance of its rows' weights."""

    within: Floats
    between: Floats
    df: float

    def spread(self, terms: Floats) -> Spread:
        return total_spread(terms @ self.within @ terms, self.between @ terms, self.df)

    running_means = Units.running_means

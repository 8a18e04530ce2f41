"""How rows were sampled. Any of frequencies, sampling weights and clusters combine."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations_with_replacement
from typing import Any, Literal, Self

import numpy as np

from calibridge._numerics.arrays import Counts, Flags, Floats, Indices
from calibridge._rows.units import RunningMeans, Spread, Units, or_ones, product

#: Above this many rows, alike ones are merged before standard errors are worked out.
MANY_ROWS = 50_000
_GROUPS = 2**11
#: Totals by cluster and part are sparse if there are more than so many for each row.
_SPARSE_BEYOND = 6
Selection = Indices | Flags | slice
#: Whole numbers of cases; or else one case's weight, which fits take at its own scale if it has
#: fractions, and at a mean of 1 if it is a share.
WeightKind = Literal["cases", "fractions", "shares"]


@dataclass(frozen=True)
class Design(Units):
    """A column that is None holds 1 in every row, or makes every case a unit of its own."""

    #: The `weight` of each row, which is of the `kind` below.
    frequencies: Floats | None = None
    #: What each of its cases counts for.
    sampling_weights: Floats | None = None
    clusters: Indices | None = None
    kind: WeightKind = "cases"
    #: How many rows were merged in each, where their frequencies count no cases and were summed.
    alike: Floats | None = field(default=None, kw_only=True)
    #: Whether there are strata or imputed copies: see `ComplexDesign`.
    is_complex = False

    @property
    def copies(self) -> Indices | None:
        return None

    @property
    def imputations(self) -> int:
        return 1

    @property
    def cases(self) -> Floats | None:
        return self.frequencies if self.kind == "cases" else self.alike

    @cached_property
    def weights(self) -> Floats | None:
        if self.frequencies is None:
            return self.sampling_weights
        return product(self.frequencies, self.sampling_weights)

    @property
    def case_weights(self) -> Floats | None:
        if self.kind == "cases":
            return self.sampling_weights
        return (
            self.weights
            if self.alike is None or self.weights is None
            else self.weights / self.alike
        )

    def count(self, rows: int) -> float:
        """The cases among so many rows."""
        return rows if self.cases is None else float(self.cases.sum())

    @cached_property
    def cluster_codes(self) -> Indices | None:
        return None if self.clusters is None else renumbered(self.clusters)

    @cached_property
    def in_random_groups(self) -> "Design":
        """Very many clusters, dealt out into fewer. Variances stay unbiased, as in the method of
        random groups (Wolter, 2007), and have a relative error of about 3%.
        """
        codes = self.cluster_codes
        if codes is None or self.is_complex or len(codes) <= MANY_ROWS or codes.max() < 2 * _GROUPS:
            return self
        return replace(self, clusters=codes & (_GROUPS - 1))

    @property
    def kept_together(self) -> Indices | None:
        """What no split may part."""
        return self.cluster_codes

    @cached_property
    def cluster_count(self) -> int | None:
        return None if self.clusters is None else int(np.count_nonzero(np.bincount(self.clusters)))

    @property
    def has_independent_rows(self) -> bool:
        return self.clusters is None and not self.is_complex

    @property
    def has_many_of_one_weight(self) -> bool:
        """Whether there are many independent rows, each one case, with one column of weights."""
        columns = [of for of in (self.frequencies, self.sampling_weights) if of is not None]
        is_plain = self.has_independent_rows and self.cases is None
        return is_plain and len(columns) == 1 and len(columns[0]) > MANY_ROWS

    @property
    def repeats(self) -> Floats | None:
        return self.cases if self.clusters is None else None

    def totals(self, terms: Floats) -> Floats:
        if self.cluster_codes is None:
            return product(terms, self.case_weights)
        return np.asarray(np.bincount(self.cluster_codes, product(terms, self.weights)), float)

    def products(self, terms: Floats, parts: Indices) -> Floats:
        """By part and part of the rows, the covariance of the weighted sums of the terms."""
        return self.paired_products([terms], parts)[0]

    def paired_products(self, columns: list[Floats], parts: Indices) -> list[Floats]:
        """As `products`, of each column of terms with itself and with each later one."""
        if self.has_independent_rows:
            pairs = combinations_with_replacement(columns, 2)
            terms = (product(a, self.weights) * self.totals(b) for a, b in pairs)
            return [np.diag(np.bincount(parts, own)) for own in terms]
        totals = [self.unit_totals(terms, parts) for terms in columns]
        return [self.cross_products(*pair) for pair in combinations_with_replacement(totals, 2)]

    def cross_products(self, totals: Any, others: Any) -> Floats:
        """As `products`, of two results of `unit_totals`."""
        return dense(totals.T @ others)

    def count_products(self, parts: Indices) -> Floats:
        """By part and part, the sum over units of the products of their weights."""
        return self.products(np.ones(len(parts)), parts)

    def units_in(self, parts: Indices, totals: Counts) -> Floats:
        """As `effective_units`, in each part of the rows, whose weights have these totals."""
        if self.cluster_codes is None or self.is_complex:
            return totals**2 / self.count_products(parts).diagonal()
        return totals**2 / (self.unit_totals(None, parts) ** 2).sum(axis=0)

    def unit_totals(self, terms: Floats | None, parts: Indices) -> Any:
        """By unit and part of the rows, with None for terms of 1. It is sparse, unless much of it
        can be filled.
        """
        from scipy.sparse import csr_array

        weighted = self.weights if terms is None else product(terms, self.weights)
        codes = np.arange(len(parts)) if self.cluster_codes is None else self.cluster_codes
        shape = int(codes.max()) + 1, int(parts.max()) + 1
        if shape[0] * shape[1] > _SPARSE_BEYOND * len(parts):
            return csr_array((or_ones(weighted, len(parts)), (codes, parts)))
        joint = codes * shape[1]
        joint += parts
        return np.asarray(np.bincount(joint, weighted, shape[0] * shape[1]), float).reshape(shape)

    def take(self, which: Selection) -> Self:
        names = "frequencies", "sampling_weights", "clusters", "alike"
        by_row = {name: getattr(self, name) for name in names}
        return replace(self, **{name: of[which] for name, of in by_row.items() if of is not None})

    def unclustered(self) -> "Design":
        return replace(self, clusters=None)

    def reweighted(self, factors: Floats | None) -> "Design":
        if factors is None:
            return self
        return replace(self, sampling_weights=product(factors, self.sampling_weights))

    def merged(self, codes: Indices) -> tuple[Indices | slice, Units]:
        """A row for each small code, and units that give those rows' means the same errors."""
        if self.clusters is not None and len(codes) <= MANY_ROWS:
            return slice(None), self
        weights = or_ones(self.weights, len(codes))
        totals = np.bincount(codes, weights)
        kept, row_of_code = totals > 0, np.zeros(len(totals), dtype=np.intp)
        row_of_code[codes] = np.arange(len(codes))
        if self.cluster_codes is None:
            # Kish's number of equal cases has the same sum of weights, and of their squares.
            squares = np.bincount(codes, self.totals(weights))
            each = squares[kept] / totals[kept]
            return row_of_code[kept], Design(totals[kept] / each, each)
        from scipy.sparse import csc_array

        order = (
            (parts := (kept.cumsum() - 1)[codes])
            .astype(np.min_scalar_type(len(kept)))
            .argsort(kind="stable")
        )
        columns = (
            weights[order],
            self.cluster_codes[order],
            np.append(0, np.bincount(parts).cumsum()),
        )
        return row_of_code[kept], MergedClusters(csc_array(columns))


@dataclass(frozen=True)
class MergedClusters(Units):
    """Each row stands for alike rows in many clusters."""

    #: The weight that each cluster has in each row.
    by_cluster: Any
    repeats = None

    @cached_property
    def weights(self) -> Floats:
        return self.by_cluster.sum(axis=0)

    def totals(self, terms: Floats) -> Floats:
        if 4 * len(some := np.flatnonzero(terms)) < len(terms):
            return self.by_cluster[:, some] @ terms[some]
        return self.by_cluster @ terms

    def running_means(self) -> RunningMeans:
        """Only the rows that have changed are summed again."""
        shares, last = self.weights / self.weights.sum(), None
        totals = self.totals(np.ones(len(shares)))[None]

        def mean_of(columns: list[Any], factors: list[float]) -> tuple[float, Spread]:
            nonlocal last, totals
            now = np.array(columns, float)
            if last is None:
                last, totals = 0 * now, np.vstack([totals, np.zeros((len(now), totals.size))])
            for own, change in zip(totals[1:], now - last, strict=True):
                own += self.totals(change)
            last, mean = now, float(factors @ now @ shares)
            return mean, self._spread_of(np.array([-mean, *factors]) / self.weights.sum() @ totals)

        return mean_of


def dense(matrix: Any) -> Floats:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def renumbered(codes: Indices) -> Indices:
    """From 0 with no gaps, since a part of the rows lacks some codes."""
    return ((np.bincount(codes) > 0).cumsum() - 1)[codes]

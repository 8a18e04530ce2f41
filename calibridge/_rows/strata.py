"""Segments of the rows, each set against the other rows that have like scores.

The statistic is ``Σ(O - E) / √ΣV`` over strata of the score (Cochran, 1954; Mantel and Haenszel,
1959). What is wrong with all rows of a score cancels out of it. A segment is some cells of a
feature: a row of `members`.
"""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import ndtri, stdtr

from calibridge._numerics.arrays import Flags, Floats, Indices, Locator, by_blocks
from calibridge._numerics.buckets import bucket_scores, on_the_grid
from calibridge._numerics.saddlepoint import binomial_deviates
from calibridge._rows.part_rates import UnitTotals, quadratic
from calibridge._rows.rows import Rows
from calibridge._rows.units import FEWEST_UNITS, product
from calibridge._rows.unseen import WeightModel, weight_products

_MOST_STRATA = 400
#: Beyond so many distinct scores, some share a stratum. Otherwise a model of a few labels would
#: leave no two rows with one score and different labels.
_FEW_SCORES, _SCORES_EACH = 20, 8
#: A censored row is completed from the others in its own run of strata, of so many.
_RUNS = 8
_TINY = 1e-300


class Strata:
    """As many as the root of the cases, so that they grow both narrow and well filled."""

    @staticmethod
    def lowest_of(rows: Rows) -> Floats:
        """The score at which each starts."""
        most = np.clip(len(rows.view.tie_edges()) / _SCORES_EACH, _FEW_SCORES, _MOST_STRATA)
        count = int(np.clip(np.sqrt(rows.design.count(len(rows))), 2, most))
        buckets = on_the_grid(rows.view, bucket_scores(rows.view, count))
        if rows.design.case_weights is None:
            return buckets.lowest
        # A stratum's rate follows its few heavy rows, which biases a segment that has more of them
        # than others do. So strata are joined until each has the root of all such rows.
        drawn = Rows(rows.scores, rows.outcomes, rows.design).merged_in(buckets)
        model = WeightModel(drawn, buckets.holding(drawn.scores), len(buckets))
        units = buckets.rows / model.usual
        filled = units / (np.sqrt(units.sum()) * (1 - model.mean / model.usual).clip(1e-9))
        starts, held = list[int](), 0.0
        for place in reversed(range(len(buckets))):
            if (held := held + filled[place]) >= 1:
                starts, held = [place, *starts], 0.0
        return buckets.lowest[[0, *starts[1:]]]

    @classmethod
    def of(cls, rows: Rows, trend: Floats) -> "Strata":
        codes = by_blocks(Locator(cls.lowest_of(rows)), rows.scores, np.intp).clip(1) - 1
        return cls(replace(rows, design=rows.design.in_random_groups), trend, codes)

    def __init__(self, rows: Rows, trend: Floats, codes: Indices) -> None:
        """`trend` is a smooth estimate of each row's risk, for its differences within a stratum."""
        self.rows, self.codes, design = rows, codes, rows.design
        self.totals = np.bincount(codes, design.weights)

        def means(values: Floats) -> Floats:
            return np.bincount(codes, product(values, design.weights)) / self.totals

        self.outcomes = rows.completed_within(codes * _RUNS // len(self.totals))
        rates, level = means(self.outcomes), means(trend)
        self.chances = rates.clip(1e-9, 1 - 1e-9)
        binomial, deviations = self.chances * (1 - self.chances), self.outcomes - rates[codes]
        # The trend is moved to each stratum's own rate, as by a shift in log-odds.
        steepness = binomial / (level * (1 - level)).clip(1e-9)
        self.residuals = deviations - (trend - level[codes]) * steepness[codes]
        units = design.units_in(codes, self.totals)
        #: Bessel's correction, since each rate is set by its stratum's own few units.
        self.correction = 1 + 1 / (units.clip(2) - 1)
        squares = means(deviations**2)
        self.variances = squares * self.correction
        #: By how much censoring widens the binomial's variance.
        self.widening = max(float(self.totals @ squares / (self.totals @ binomial)), 1)
        self.products = weight_products(Rows(rows.scores, rows.outcomes, design), codes, len(units))

    @cached_property
    def squares(self) -> Floats:
        design = self.rows.design
        return product(product(self.residuals**2, design.weights), design.case_weights)

    @cached_property
    def by_cluster(self) -> tuple[Any, Floats]:
        """The residuals' totals by cluster and stratum, and their products."""
        totals = self.rows.design.unit_totals(self.residuals, self.codes)
        return totals, self.rows.design.cross_products(totals, totals)


class Tally:
    """Sums by stratum and cell, for independent cases of equal weight."""

    def __init__(self, strata: Strata, cells: Indices) -> None:
        self._strata, self._cells, self._design = strata, cells, strata.rows.design
        self._shape = len(strata.totals), int(cells.max()) + 1
        self._joint = strata.codes * self._shape[1] + cells
        self._weights = self._products = self._table(self._design.weights)
        self._excess, self._events, self._scores = (
            np.bincount(cells, product(values, self._design.weights))
            for values in (strata.residuals, strata.outcomes, strata.rows.scores)
        )

    @staticmethod
    def of(strata: Strata, cells: Indices) -> "Tally":
        return (Tally if strata.rows.variance.is_binomial else _ResidualTally)(strata, cells)

    def _table(self, values: Floats | None) -> Floats:
        """By cell and stratum."""
        sums = np.bincount(self._joint, values, np.prod(self._shape))
        return sums.reshape(self._shape).T.astype(float)

    def _flags(self, members: Flags) -> Floats:
        return members[:, : self._shape[1]].astype(float)

    def means(self, members: Flags) -> Floats:
        """The event rate, the mean score, and the event rate of all rows with like scores."""
        sums = [self._events, self._scores, self._events - self._excess, self._weights.sum(axis=1)]
        totals = np.array(sums) @ self._flags(members).T
        return (totals[:3] / totals[3]).clip(0, 1)

    def units(self, members: Flags) -> Floats:
        return self._flags(members) @ self._weights.sum(axis=1)

    def followed(self, members: Flags) -> Floats:
        """The share of each segment that its known rows stand for: 1 if censoring is even."""
        return np.ones(len(members))

    def cases(self, members: Flags, tail: float) -> Floats:
        """The independent cases whose event rate would be as precise."""
        return self.units(members)

    def covariance(self, members: Flags) -> tuple[Floats, Floats]:
        """Of the excesses, were the rows independent; and each one's variance without strata."""
        flags, strata = self._flags(members), self._strata
        inside, by_cell = flags @ self._weights, self._weights @ strata.variances
        between = (inside * strata.variances / strata.totals) @ inside.T
        alone = flags @ by_cell
        return (flags * by_cell) @ flags.T - between, alone * (1 - alone / (by_cell.sum() + _TINY))

    def can_test(self, members: Flags) -> Flags:
        return np.minimum(self.units(members), self.units(~members)) > FEWEST_UNITS - 0.5

    def deviates(self, members: Flags) -> Floats:
        """The size of each segment's excess of events, on the scale of a normal deviate.

        The saddlepoint allows for few events. It counts only where it is the more cautious.
        """
        flags, strata = self._flags(members), self._strata
        weights, products = _sides(flags, self._weights), _sides(flags, self._products)
        shares = weights[0] / strata.totals
        contrast = np.stack([1 - shares, -shares])
        modelled = (contrast**2 * products).sum(axis=0) @ strata.variances
        deviates = flags @ self._excess / np.sqrt(self._variances(flags, contrast, modelled))
        each = products / (weights + _TINY) * strata.widening
        exact = binomial_deviates(
            contrast * each, weights / (each + _TINY), strata.chances, deviates
        )
        return np.minimum(abs(deviates), exact)

    def _variances(self, flags: Floats, contrast: Floats, modelled: Floats) -> Floats:
        return modelled


class _ResidualTally(Tally):
    """Of any other rows. A variance is the model's or the residuals', whichever is greater."""

    def __init__(self, strata: Strata, cells: Indices) -> None:
        super().__init__(strata, cells)
        is_even = self._design.case_weights is None  # and then the products are the weights
        self._products = self._weights if is_even else self._table(strata.products)
        self._known = self._weights.sum(axis=1)
        if strata.rows.follow_up.weights is not None:
            self._known = np.bincount(cells, strata.rows.weights)
        self._units = UnitTotals(self._design, strata.residuals, cells)

    def units(self, members: Flags) -> Floats:
        return self._units.units(self._flags(members))

    def followed(self, members: Flags) -> Floats:
        return self._flags(members) @ self._known / super().units(members)

    def cases(self, members: Flags, tail: float) -> Floats:
        flags, weight = self._flags(members), super().units(members)
        kish = weight**2 / (flags @ self._products.sum(axis=1)) / self._strata.widening
        return self._units.cases(flags, self.means(members)[0], kish, tail)

    def deviates(self, members: Flags) -> Floats:
        """Of k clusters, z² is at most k. So ``z √((k - 1) / (k - z²))`` is read as Student's t."""
        deviates, k = super().deviates(members), self._design.cluster_count
        if k is None:
            return deviates
        t = deviates * np.sqrt((k - 1) / (k - deviates**2).clip(1e-9))
        return np.maximum(-ndtri(stdtr(k - 1, -t).clip(_TINY)), deviates)

    @cached_property
    def _squares(self) -> Floats:
        return self._table(self._strata.squares)

    @cached_property
    def _between(self) -> Floats:
        """By cell and stratum, the products of the units' residuals."""
        return self._design.cross_products(self._units.residual_totals, self._strata.by_cluster[0])

    def _variances(self, flags: Floats, contrast: Floats, modelled: Floats) -> Floats:
        strata = self._strata
        apart = (contrast**2 * _sides(flags, self._squares)).sum(axis=0)
        variances = np.maximum(modelled, apart @ strata.correction)
        if self._design.has_independent_rows:
            return variances
        of_strata, shares, between = strata.by_cluster[1], -contrast[1], self._between
        together = quadratic(flags, self._units.of_residuals) + quadratic(shares, of_strata)
        together -= 2 * (flags @ between * shares).sum(axis=1)
        return variances * (together / (apart.sum(axis=1) + _TINY)).clip(1)


def _sides(flags: Floats, table: Floats) -> Floats:
    """Inside and outside, by segment and stratum."""
    return np.stack([flags @ table, (1 - flags) @ table])

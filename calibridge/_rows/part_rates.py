"""The event rate in parts of the rows, with exact limits on each part's effective cases.

The rows fall into cells, and a part is some of the cells: a row of `members`.
"""

from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from calibridge._numerics.arrays import Flags, Floats, Indices
from calibridge._numerics.binomial import binomial_interval
from calibridge._numerics.buckets import bucket_scores
from calibridge._numerics.margin import Margin
from calibridge._rows.design import Design
from calibridge._rows.rows import Rows
from calibridge._rows.units import FEWEST_UNITS, effective_cases, korn_graubard, product
from calibridge._rows.unseen import weight_products

Rates = dict[str, Floats]
#: So many parts are single values, whose products are quicker as sparse matrices.
_MOST_DENSE = 100


class UnitTotals:
    """The products of the units' totals in each pair of cells, which give any part's variance."""

    def __init__(self, design: Design, residuals: Floats, cells: Indices) -> None:
        if design.has_independent_rows:
            self._weights = np.bincount(cells, design.weights)
            self._excess = np.bincount(cells, product(residuals, design.weights))
            products = design.paired_products([np.ones(len(cells)), residuals], cells)
        else:
            ones, self.residual_totals = (design.unit_totals(of, cells) for of in (None, residuals))
            self._weights, self._excess = ones.sum(axis=0), self.residual_totals.sum(axis=0)
            pairs = combinations_with_replacement([ones, self.residual_totals], 2)
            products = [design.cross_products(*pair) for pair in pairs]
        self._of_ones, self._of_both, self.of_residuals = products
        self._counts = design.count_products(cells) if design.is_complex else self._of_ones

    def units(self, members: Any) -> Floats:
        return (members @ self._weights) ** 2 / (quadratic(members, self._counts) + 1e-300)

    def cases(self, members: Any, rates: Floats, kish: Floats, tail: float) -> Floats:
        """``r (1 - r) / se²`` up to Kish's count, over ``(t / z)²`` (Korn and Graubard, 1998)."""
        weight, units = members @ self._weights, self.units(members)
        mean, df = members @ self._excess / weight, (units - 1).clip(0.1)
        squares = quadratic(members, self.of_residuals)
        squares -= 2 * mean * quadratic(members, self._of_both)
        squares += mean**2 * quadratic(members, self._of_ones)
        variances, spread = squares.clip(1e-30) * (1 + 1 / df), rates * (1 - rates)
        cases = effective_cases(kish, variances / weight**2, spread / kish)
        return np.where(spread > 1e-12, cases, np.minimum(units, kish)) / korn_graubard(df, tail)


class PartRates:
    def __init__(self, rows: Rows, cells: Indices, margin: Margin) -> None:
        known, count = rows.counted, int(cells.max()) + 1
        held = cells if known is rows else cells[rows.events + rows.non_events > 0]
        sums = known.weights, known.events, product(known.scores, known.weights)
        self._known = np.column_stack([np.bincount(held, values, count) for values in sums])
        self._rows, self._cells, self._margin, self._units = rows, cells, margin, None
        self._sizes = np.bincount(cells, rows.design.frequencies)
        if not known.variance.is_binomial:
            alike = bucket_scores(rows.view, 160)
            products = weight_products(known, alike.holding(known.scores), len(alike))
            self._products = np.bincount(held, products)
            self._units = UnitTotals(known.design, known.outcomes - known.scores, held)

    @np.errstate(invalid="ignore", divide="ignore")  # all the rows of a part may be censored
    def of(self, members: Flags, alpha: float) -> Rates:
        """Limits (Clopper and Pearson, 1934) that wrongly put a part beyond the margin with a
        chance of `alpha`. Unequal chances only narrow a count's spread (Hoeffding, 1956).
        """
        members, rows = members[:, : len(self._sizes)], self._rows
        parts = csr_array(members, dtype=float) if len(members) > _MOST_DENSE else members * 1.0
        weight, events, scores = (parts @ self._known).T
        cases, observed, expected = weight, (events / weight).clip(max=1), scores / weight
        if self._units is not None:
            cases = self._cases(self._units, parts[:, : len(self._products)], alpha / 2).clip(1e-6)
        level = self._margin.confidence(alpha, expected, cases)
        _, lower, upper = binomial_interval(observed * cases, cases, level, "exact")
        if unreached := rows.follow_up.positivity_violation * rows.total:
            # Censored rows for which no known row stands could have any outcome.
            drawn = parts @ np.bincount(self._cells, rows.design.weights)
            seen = np.maximum(weight * rows.follow_up.represented, drawn - unreached) / drawn
            lower, upper = lower * seen.clip(max=1), 1 - (1 - upper) * seen.clip(max=1)
        rates = {"rows": parts @ self._sizes, "observed": observed, "expected": expected}
        return rates | {"lower": lower, "upper": upper}

    def _cases(self, totals: UnitTotals, parts: Any, tail: float) -> Floats:
        """A part that lies in a few clusters, as one year may, cannot show how clusters vary. It
        takes the other rows' intraclass correlation, in Kish's (1965) ``1 + (m - 1) rho``.
        """

        def measured(members: Any) -> tuple[Floats, Floats, Floats, Floats]:
            weight, events, _ = (members @ self._known[: len(self._products)]).T
            rates, kish = (events / weight).clip(max=1), weight**2 / (members @ self._products)
            cases = totals.cases(members, rates, kish, tail)
            return cases, kish, totals.units(members), rates * (1 - rates)

        cases, kish, units, spread = measured(parts)
        few = np.flatnonzero(units < FEWEST_UNITS - 0.5)
        if self._rows.design.clusters is not None and len(few):
            their_cases, their_kish, their_units, theirs = measured(
                np.ones(parts.shape[1]) - parts[few]
            )
            rho = (their_kish / their_cases - 1) / (their_kish / their_units - 1).clip(0)
            # A spread of log-odds gives a correlation that grows with the binomial variance.
            rho = np.fmin(rho * (spread[few] / theirs).clip(1), 1)
            effect = 1 + (kish / units - 1)[few].clip(0) * rho
            cases[few] = np.where(rho < 1, np.fmax(cases[few], kish[few] / effect), cases[few])
        return cases

    def of_all(self, alpha: float) -> Rates:
        return self.of(np.ones((1, len(self._sizes)), bool), alpha)


def quadratic(vectors: Any, matrix: Floats) -> Floats:
    return (vectors * (vectors @ matrix)).sum(axis=1)

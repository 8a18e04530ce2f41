"""How rows were sampled. A design owns the draws, folds and variances that follow from that.

A *unit* is what was drawn independently: a row, or a cluster of rows.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from calibridge._numerics.arrays import Counts, Flags, Floats, Indices
from calibridge._rows.stratified_split import split_in_two

if TYPE_CHECKING:
    from calibridge._numerics.cells import Cells
    from calibridge._rows.redraws import Redraws
    from calibridge._rows.rows import Rows

FOLDS = 5
MOST_REDRAWS = 2000
#: With fewer independent units than this, in all or of a class, a variance cannot be trusted.
FEWEST_UNITS = 5
#: Above this many rows, standard errors are worked out on pooled ones.
MANY_ROWS = 50_000
Selection = Indices | Flags | slice


class Spread(NamedTuple):
    """A standard error, and the degrees of freedom with which it is known."""

    error: float
    freedom: float

    def reach(self, level: float = 0.95) -> float:
        """Half the width of the t interval."""
        from scipy.special import stdtrit

        return self.error * float(stdtrit(self.freedom, (1 + level) / 2))


class Design(ABC):
    #: What each row counts for in an estimate; None for 1.
    weights: Floats | None

    @abstractmethod
    def take(self, which: Selection) -> "Design":
        """The design of some of the rows, which keep their weights."""

    @abstractmethod
    def deal(
        self, outcomes: Counts, generator: np.random.Generator
    ) -> tuple[Indices | slice, "Design", Indices]:
        """For cross-validation: the row that each piece comes from, their design and folds."""

    @abstractmethod
    def redraws(self, rows: "Rows", cells: "Cells", fitted: Floats | None = None) -> "Redraws":
        """New outcomes for the cells. Their noise is learnt about `fitted`, or else the scores."""

    @abstractmethod
    def unit_totals(self, terms: Floats, everyone: Floats | None = None) -> Floats:
        """Each unit's part in the weighted sum of `terms`, and of `everyone` by `drawn_weights`."""

    @property
    @abstractmethod
    def repeats(self) -> Floats | None:
        """How many alike units each of `unit_totals` stands for; None for 1."""

    @property
    def drawn_weights(self) -> Floats | None:
        """The weights of all rows drawn, whether or not their outcome came to be known."""
        return self.weights

    @property
    def as_drawn(self) -> "Design":
        """The design of all rows drawn, as if every outcome were known."""
        return self

    def outcomes_among(self, chosen: Flags, outcomes: Counts) -> Floats:
        """Values whose mean over the chosen rows, `as_drawn`, is those rows' event rate."""
        return outcomes * 1.0

    def pooled(self, codes: Indices) -> tuple[Indices | slice, "Design"]:
        """One row for each small code, and a design that gives means the same errors."""
        return slice(None), self

    def tallied(self, codes: Indices) -> tuple[Indices | slice, "Design"]:
        """As `pooled`, but only where every unit keeps its own totals."""
        return slice(None), self

    def split(self, outcomes: Counts, shares: tuple[float, ...], seed: int) -> list[Indices]:
        """Parts of the rows in these shares, each with its share of either class."""
        parts, rest = [], np.arange(len(outcomes))
        for i, share in enumerate(shares[:-1]):
            size = share / round(sum(shares[i:]), 9)
            part, rest = (rest[side] for side in split_in_two(outcomes[rest], size, seed))
            parts.append(part)
        return [*parts, rest]

    def unit_products(self, terms: Floats, parts: Indices) -> Floats:
        """By part and part, the sum over units of the products of their weighted totals."""
        squares = np.square(terms) if self.weights is None else np.square(terms) * self.weights
        return np.diag(np.bincount(parts, squares))

    def spread(self, terms: Floats, everyone: Floats | None = None) -> Spread:
        """Of an estimate whose error is the weighted sum of these terms, which sum to zero."""
        squares, repeats = np.square(self.unit_totals(terms, everyone)), self.repeats
        units = len(squares) if repeats is None else float(repeats.sum())
        counted = squares if repeats is None else squares * repeats
        total = float(counted.sum())
        if units < 2 or math.isnan(total):
            return Spread(math.nan, math.nan)
        # Satterthwaite's degrees of freedom fall when a few units make most of the variance.
        unevenness = float(counted @ (squares / total)) / total - 1 / units if total else 0
        freedom = min(units - 1, 2 / max(unevenness, 1e-300))
        return Spread(math.sqrt(total * units / (units - 1)), freedom)

    def mean(self, values: Floats) -> tuple[float, Spread]:
        total = len(values) if self.weights is None else self.weights.sum()
        mean = float(np.average(values, weights=self.weights))
        return mean, self.spread((values - mean) / total)

    def effective_units(self, chosen: Flags) -> float:
        """Kish's count of the units that the chosen rows amount to."""
        totals = self.unit_totals(chosen.astype(float))
        counted = totals if self.repeats is None else totals * self.repeats
        return float(counted.sum() ** 2 / (counted @ totals)) if totals.any() else 0.0

    def effective_rows(self, chosen: Flags, hits: Flags) -> float:
        """The independent rows that would give the share of `hits` among `chosen` as precisely."""
        weights = chosen * (1.0 if self.weights is None else self.weights)
        hit, missed = weights @ hits, weights @ ~hits
        if not (hit and missed and (rate := hit / (hit + missed)) < 1):
            return self.effective_units(chosen)
        spread = self.spread(chosen * (hits - rate) / weights.sum())
        if not spread.error > 0:
            return self.effective_units(chosen)
        # Korn and Graubard's allowance for a variance that rests on few units.
        freedom = max(self.effective_units(chosen) - 1, 1)
        error = Spread(spread.error, freedom).reach() / 1.96
        return min(rate * (1 - rate) / error**2, self._cases(chosen))

    def _cases(self, chosen: Flags) -> float:
        return float(np.count_nonzero(chosen))

    def design_effect(self, rows: "Rows") -> float:
        """By how much the weights overstate what the rows can teach a fit."""
        return 1.0

    def regression_spread(self, terms: Floats, model_error: float) -> Spread:
        """Of a logistic coefficient, whose standard error in its own model is given."""
        return self.spread(terms)

    def null_error(self, residuals: Callable[[], Floats], model_variance: float) -> float:
        """The sd of a weighted sum of residuals, whose variance in independent rows is given."""
        return math.sqrt(model_variance)


@dataclass(frozen=True)
class Independent(Design):
    """Each row stands for as many independent cases as its weight."""

    weights: Floats | None = None

    @property
    def repeats(self) -> Floats | None:
        return self.weights

    def take(self, which: Selection) -> "Independent":
        return self if self.weights is None else Independent(self.weights[which])

    def unit_totals(self, terms: Floats, everyone: Floats | None = None) -> Floats:
        return terms if everyone is None else terms + everyone

    def pooled(self, codes: Indices) -> tuple[Indices | slice, Design]:
        totals = np.bincount(codes, self.weights).astype(float)
        return row_of_each(codes)[totals > 0], Independent(totals[totals > 0])

    def effective_rows(self, chosen: Flags, hits: Flags) -> float:
        return self.effective_units(chosen)

    def regression_spread(self, terms: Floats, model_error: float) -> Spread:
        return Spread(model_error, math.inf)

    def redraws(self, rows: "Rows", cells: "Cells", fitted: Floats | None = None) -> "Redraws":
        from calibridge._rows.redraws import BinomialRedraws

        return BinomialRedraws(cells)

    def deal(
        self, outcomes: Counts, generator: np.random.Generator
    ) -> tuple[Indices | slice, Design, Indices]:
        folds = stratified_folds(outcomes, generator)
        if self.weights is None:
            return slice(None), self, folds
        cases = generator.multinomial(self.weights.astype(np.int64), [1 / FOLDS] * FOLDS).T
        folds, source = cases.nonzero()
        return source, Independent(cases[folds, source].astype(float)), folds


def row_of_each(codes: Indices) -> Indices:
    """For each code up to the largest, a row that has it, or 0 if none has."""
    rows = np.zeros(codes.max() + 1, dtype=np.intp)
    rows[codes] = np.arange(len(codes))
    return rows


def stratified_folds(strata: Counts, generator: np.random.Generator) -> Indices:
    """A fold number for each unit, with each stratum dealt evenly."""
    shuffled = generator.permutation(len(strata))
    folds = np.empty(len(strata), dtype=np.intp)
    folds[shuffled[strata[shuffled].argsort(kind="stable")]] = np.arange(len(strata)) % FOLDS
    return folds


def bootstrap_counts(rows: int, generator: np.random.Generator) -> Indices:
    """How often each of so many independent rows enters a bootstrap sample."""
    return np.bincount(generator.integers(rows, size=rows), minlength=rows)

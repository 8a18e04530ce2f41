"""How rows were sampled. A design owns the draws, folds and variances that follow from that."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from calibridge._numerics.arrays import Counts, Flags, Floats, Indices

FOLDS = 5


class Design(ABC):
    #: What each row counts for in an estimate; None for 1.
    weights: Floats | None

    @abstractmethod
    def take(self, which: Indices | Flags | slice) -> "Design":
        """The design of some of the rows."""

    @abstractmethod
    def resample(self, rows: int, generator: np.random.Generator) -> Indices:
        """How often each row enters a bootstrap sample."""

    @abstractmethod
    def redraw(self, probabilities: Floats, generator: np.random.Generator) -> Counts:
        """Each row's events, drawn as if these were the true probabilities."""

    @abstractmethod
    def deal(
        self, outcomes: Counts, generator: np.random.Generator
    ) -> tuple[Indices | slice, "Design", Indices]:
        """For cross-validation: the row that each piece comes from, their design and folds."""

    @abstractmethod
    def variance(self, values: Floats) -> float:
        """The variance of the weighted mean of a value given for each row."""

    @abstractmethod
    def split(self, outcomes: Counts, shares: tuple[float, ...], seed: int) -> list[Indices]:
        """Independent parts of the rows in these shares, each with both classes."""


@dataclass(frozen=True)
class Independent(Design):
    """Each row stands for as many independent cases as its weight."""

    weights: Floats | None = None

    def take(self, which: Indices | Flags | slice) -> "Independent":
        return self if self.weights is None else Independent(self.weights[which])

    def resample(self, rows: int, generator: np.random.Generator) -> Indices:
        if self.weights is None:
            return np.bincount(generator.integers(rows, size=rows), minlength=rows)
        total = float(self.weights.sum())
        return generator.multinomial(round(total), self.weights / total)

    def redraw(self, probabilities: Floats, generator: np.random.Generator) -> Counts:
        events = (generator.random(len(probabilities)) < probabilities).view(np.int8)
        if self.weights is None:
            return events
        fraction, whole = np.modf(self.weights)
        return generator.binomial(whole.astype(np.int64), probabilities) + fraction * events

    def deal(
        self, outcomes: Counts, generator: np.random.Generator
    ) -> tuple[Indices | slice, Design, Indices]:
        folds = stratified_folds(outcomes, generator)
        if self.weights is None:
            return slice(None), self, folds
        fraction, whole = np.modf(self.weights)
        cases = generator.multinomial(whole.astype(np.int64), [1 / FOLDS] * FOLDS).T
        shares = cases + fraction * (folds == np.arange(FOLDS)[:, None])
        folds, source = shares.nonzero()
        return source, Independent(shares[folds, source]), folds

    def variance(self, values: Floats) -> float:
        cases = len(values) if self.weights is None else self.weights.sum()
        deviations = values - np.average(values, weights=self.weights)
        return float(np.average(deviations**2, weights=self.weights) / max(cases - 1, 1))

    def split(self, outcomes: Counts, shares: tuple[float, ...], seed: int) -> list[Indices]:
        from sklearn.model_selection import train_test_split

        parts, rest = [], np.arange(len(outcomes))
        for i, share in enumerate(shares[:-1]):
            size = share / round(sum(shares[i:]), 9)
            part, rest = train_test_split(
                rest, train_size=size, stratify=outcomes[rest], random_state=seed
            )
            parts.append(part)
        return [*parts, rest]


def stratified_folds(strata: Counts, generator: np.random.Generator) -> Indices:
    """A fold number for each unit, with each stratum dealt evenly."""
    shuffled = generator.permutation(len(strata))
    folds = np.empty(len(strata), dtype=np.intp)
    folds[shuffled[strata[shuffled].argsort(kind="stable")]] = np.arange(len(strata)) % FOLDS
    return folds

"""The sums that are kept of a cell's rows, and the weighted rows that stand for them afterwards.

Sums are by cell, outcome and term. The terms are the weight, and that times the score. Then, where
cases differ in weight, come three for each way to count them: by `weight` taken as one case's, and
by `weight` taken as a count. Which way is right is known only at the end.
"""

from dataclasses import dataclass

import numpy as np

from calibridge._numerics.arrays import Flags, Floats, Indices
from calibridge._rows.design import WeightKind
from calibridge._rows.merging import two_weights
from calibridge._rows.rows import Rows
from calibridge._rows.sampling import Sampling
from calibridge._rows.units import or_ones, product
from calibridge._streaming.batch import Batch
from calibridge._tables.design_columns import DesignColumns

WEIGHT, SCORE = 0, 1
_BY_ROW, _BY_CASE = slice(2, 5), slice(-3, None)


@dataclass(frozen=True)
class Terms:
    """Of each row: its weight, or None for 1; and its terms after the score's."""

    weights: Floats | None
    further: list[Floats]

    @classmethod
    def of(cls, batch: Batch, design: DesignColumns) -> "Terms":
        counts, each, further = batch.frequencies, batch.sampling_weights, []
        weights = each if counts is None else product(counts, each)
        if design.weight is not None and design.trials is None and weights is not None:
            further += [np.ones(len(weights)), weights**2, np.log(weights)]
        if each is not None:
            further += [
                or_ones(counts, len(each)),
                *(product(x, counts) for x in (each**2, np.log(each))),
            ]
        return cls(weights, further)

    def take(self, which: Indices | slice) -> "Terms":
        weights = None if self.weights is None else self.weights[which]
        return Terms(weights, [own[which] for own in self.further])

    def in_cells(self, cells: Indices, count: int, scores: Floats, events: Flags) -> Floats:
        codes, terms = (
            2 * cells + events,
            (self.weights, product(scores, self.weights), *self.further),
        )
        sums = [np.bincount(codes, own, 2 * count) for own in terms]
        return np.array(sums, float).T.reshape(count, 2, -1)


@dataclass(frozen=True)
class Weighting:
    """What the whole table has shown its weights to be."""

    kind: WeightKind = "cases"
    is_sampled: bool = False

    def moments(self, sums: Floats) -> Floats:
        """The cases, and the sums of their squared weights and of their logarithms."""
        if self.kind == "cases" and not self.is_sampled:
            return sums[..., [WEIGHT]] * [1, 1, 0]
        return sums[..., _BY_CASE if self.kind == "cases" else _BY_ROW]

    def sampling(self, sums: Floats) -> tuple[Sampling, Indices]:
        """One or two rows for each outcome that a cell has; and the cell of each."""
        cells, outcomes = sums[..., WEIGHT].nonzero()
        held, outcomes = sums[cells, outcomes], outcomes.astype(np.int8)
        if self.kind == "cases" and not self.is_sampled:
            return Sampling(outcomes, held[:, WEIGHT]), cells
        source, cases, each = two_weights(held[:, WEIGHT], *self.moments(held).T)
        if self.kind == "cases":
            return Sampling(outcomes[source], cases, each), cells[source]
        drawn = (held[:, WEIGHT] / held[:, _BY_CASE][:, 0])[source] if self.is_sampled else None
        weights = cases * each / (1 if drawn is None else drawn)
        sampling = Sampling(outcomes[source], weights, drawn, alike=cases, kind=self.kind)
        return sampling, cells[source]

    def rows(self, sums: Floats, scores: Floats) -> tuple[Rows, Indices]:
        """With each cell's score."""
        sampling, cells = self.sampling(sums)
        return sampling.rows(scores[cells]), cells


def mean_scores(sums: Floats) -> Floats:
    """Both outcomes share a cell's score, or else it would seem to tell them apart."""
    totals = sums[:, 0, :2] + sums[:, 1, :2]
    return (totals[:, SCORE] / np.where(totals[:, WEIGHT] > 0, totals[:, WEIGHT], 1)).clip(0, 1)

"""Isotonic regression by pooling adjacent violators (Ayer and others, 1955)."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression

from calibridge._numerics.arrays import Floats
from calibridge._numerics.knot_maps import LinearMap, StepMap
from calibridge._numerics.sorted_scores import SortedScores


@dataclass(frozen=True)
class IsotonicBlocks:
    """The runs of scores on which the fit is constant, in rising order."""

    lowest: Floats
    highest: Floats
    rows: Floats
    rates: Floats

    def linear_map(self) -> LinearMap:
        ends = np.column_stack([self.lowest, self.highest]).ravel()
        distinct = np.append(True, ends[1:] > ends[:-1])
        return LinearMap(ends[distinct], self.rates.repeat(2)[distinct])

    def step_map(self) -> StepMap:
        return StepMap(self.highest, self.rates)


def fit_isotonic(view: SortedScores) -> IsotonicBlocks:
    """The least-squares non-decreasing fit of the outcomes, with tied scores merged."""
    view = view.merge_ties()
    rates = view.events if view.weights is None else view.events / view.weights
    # A block can start only where the rate rises, which leaves SciPy a fraction of the rows.
    edges = np.concatenate([[0], (rates[1:] > rates[:-1]).nonzero()[0] + 1, [len(view)]])
    rows, events = view.totals(edges)
    kept = isotonic_regression(events / rows, weights=rows).blocks
    # Dividing the counts afresh keeps equal rates exactly tied.
    edges, (rows, events) = edges[kept], (np.add.reduceat(of, kept[:-1]) for of in (rows, events))
    return IsotonicBlocks(
        lowest=view.scores[edges[:-1]],
        highest=view.scores[edges[1:] - 1],
        rows=rows,
        rates=np.maximum.accumulate(events / rows),
    )

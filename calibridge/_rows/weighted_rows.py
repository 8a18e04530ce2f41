"""What a variance estimator reads of the rows. `Rows` adds whatever needs that estimator."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from calibridge._numerics.arrays import Counts, Flags, Floats, Indices
from calibridge._numerics.buckets import Buckets
from calibridge._numerics.sorted_scores import SortedScores, sort_scores
from calibridge._rows.design import Design, Selection
from calibridge._rows.follow_up import FollowUp
from calibridge._rows.merging import Merger
from calibridge._rows.units import Units, product

_INDEPENDENT = Design()
_COMPLETE = FollowUp()


@dataclass(frozen=True)
class WeightedRows:
    scores: Floats
    #: Zeros and ones, as int8. A censored row has a 0, and no weight.
    outcomes: Counts
    design: Design = _INDEPENDENT
    follow_up: FollowUp = _COMPLETE

    def __len__(self) -> int:
        return len(self.scores)

    def take(self, which: Selection) -> Self:
        """These rows as if they were all that had been drawn."""
        return self._taken(which, self.design.take(which))

    def _taken(self, which: Selection, design: Design) -> Self:
        follow_up = self.follow_up.take(which, design.weights)
        return type(self)(self.scores[which], self.outcomes[which], design, follow_up)

    @cached_property
    def weighted_design(self) -> Design:
        """With the weights of follow-up, as if those had been set in advance."""
        return self.design.reweighted(self.follow_up.weights)

    @property
    def counted(self) -> Self:
        """The rows that have some weight. They keep it, and so still stand for censored rows."""
        if self.weights is None or self.weights.all():
            return self
        return type(self)(self.scores, self.outcomes, self.weighted_design).take(self.weights > 0)

    def merged(self, codes: Indices) -> tuple[Indices | slice, Units]:
        """As `Design.merged`. Where some are censored, each row's own time matters."""
        if self.follow_up.weights is None:
            return self.design.merged(codes)
        return slice(None), self.design

    @cached_property
    def merger(self) -> Merger | None:
        """If they are many, and all that sets them apart within a bucket is one weight."""
        is_due = self.follow_up.weights is None and self.design.has_many_of_one_weight
        return Merger(self.view, self.design) if is_due else None

    def merged_in(self, buckets: Buckets) -> Self:
        """As few rows as keep each bucket's sums, if the `merger` can make them."""
        return self if self.merger is None else type(self)(*self.merger(buckets))

    def effective_units(self, chosen: Flags | None = None) -> float:
        """How many independent cases of equal weight the rows, or the chosen ones, amount to."""
        return self._all_units if chosen is None else self.weighted_design.effective_units(chosen)

    @cached_property
    def _all_units(self) -> float:
        return self.weighted_design.effective_units(np.ones(len(self), dtype=bool))

    @cached_property
    def view(self) -> SortedScores:
        rows = self.counted
        return sort_scores(rows.scores, rows.events, rows.weights)

    @property
    def weights(self) -> Floats | None:
        return self.weighted_design.weights

    @cached_property
    def events(self) -> Counts:
        """Each row's outcome times its weight."""
        return product(self.outcomes, self.weights)

    @property
    def non_events(self) -> Counts:
        return (1 if self.weights is None else self.weights) - self.events

    @property
    def total(self) -> float:
        return float(len(self) if self.weights is None else self.weights.sum())

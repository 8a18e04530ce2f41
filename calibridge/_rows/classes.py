"""Rows of several classes, and the two-class rows that they become."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from calibridge._numerics.arrays import Counts, Flags, Floats
from calibridge._rows.rows import Rows
from calibridge._rows.units import Spread


@dataclass(frozen=True)
class ClassRows(Rows):
    """`scores` has a column for each class, and `outcomes` holds positions among those columns.

    Subsets, folds, weights and means are those of any rows. Whatever needs an event takes
    `top_label` or `against_rest`.
    """

    @cached_property
    def top_label(self) -> Rows:
        """Each row's highest probability, and whether that class is right. Of ties, the first."""
        chosen = self.scores.argmax(axis=1)
        return self._two_class(self.scores[np.arange(len(self)), chosen], chosen == self.outcomes)

    def against_rest(self, position: int) -> Rows:
        return self._two_class(self.scores[:, position].copy(), self.outcomes == position)

    def _two_class(self, scores: Floats, is_event: Flags) -> Rows:
        return Rows(scores, is_event.view(np.int8), self.design)

    @property
    def likelihoods(self) -> Floats:
        """The probability that each row gave to its own class."""
        return self.scores[np.arange(len(self)), self.outcomes]

    def squared_errors(self) -> Floats:
        """Summed over the classes."""
        own = self.likelihoods
        return np.einsum("ij,ij->i", self.scores, self.scores) - own * own + (1 - own) ** 2

    @property
    def events(self) -> Counts:
        return self.top_label.events

    def spread(self, terms: Floats) -> Spread:
        return self.top_label.spread(terms)

    def headcount(self) -> tuple[float, float]:
        return self.top_label.headcount()

    def rarer_class(self) -> float:
        """Of right and wrong top labels, which is what rows teach a map of all classes."""
        return self.top_label.rarer_class()

    @property
    def fitting_weights(self) -> Floats | None:
        return self.top_label.fitting_weights

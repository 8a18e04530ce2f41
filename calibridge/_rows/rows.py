"""Checked scores and outcomes, with the design that says how they were sampled."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from calibridge._numerics.arrays import Counts, Flags, Floats, Indices
from calibridge._numerics.sorted_scores import SortedScores, sort_scores
from calibridge._rows import checks
from calibridge._rows.design import Design, Independent
from calibridge._rows.outcomes import encode_outcomes

_PLAIN = Independent()


@dataclass(frozen=True)
class Rows:
    scores: Floats
    #: Zeros and ones, as int8.
    outcomes: Counts
    design: Design = _PLAIN

    @classmethod
    def of(cls, scores: Floats, outcomes: Counts, weights: Floats | None) -> "Rows":
        """Independent rows. One of weight 0 is a row repeated no times."""
        rows = cls(scores, outcomes, Independent(weights))
        return rows if weights is None or weights.all() else rows.take(weights > 0)

    def __len__(self) -> int:
        return len(self.scores)

    def take(self, which: Indices | Flags) -> "Rows":
        return Rows(self.scores[which], self.outcomes[which], self.design.take(which))

    def rescored(self, scores: Floats) -> "Rows":
        return Rows(scores, self.outcomes, self.design)

    def dealt(self, generator: np.random.Generator) -> tuple["Rows", Indices]:
        """These rows as cross-validation deals them, and each one's fold."""
        source, design, folds = self.design.deal(self.outcomes, generator)
        return Rows(self.scores[source], self.outcomes[source], design), folds

    def sorted(self) -> SortedScores:
        return sort_scores(self.scores, self.events, self.weights)

    @property
    def weights(self) -> Floats | None:
        return self.design.weights

    @cached_property
    def events(self) -> Counts:
        """Each row's outcome times its weight."""
        return self.outcomes if self.weights is None else self.outcomes * self.weights

    @property
    def non_events(self) -> Counts:
        return (1 if self.weights is None else self.weights) - self.events

    @property
    def total(self) -> float:
        return float(len(self) if self.weights is None else self.weights.sum())

    @property
    def has_both_classes(self) -> bool:
        return bool(self.events.any() and self.non_events.any())


def checked_rows(
    y: ArrayLike,
    p: ArrayLike,
    sample_weight: ArrayLike | None = None,
    pos_label: Hashable | None = None,
    *,
    names: tuple[str, str] = ("y", "p"),
    any_range: bool = False,
) -> Rows:
    """Check outcomes, scores and weights, calling the first two by `names` in messages."""
    outcomes, _ = encode_outcomes(y, pos_label, names[0])
    scores = checks.as_scores(p, names[1], any_range=any_range)
    columns = {names[0]: outcomes, names[1]: scores}
    if sample_weight is not None:
        columns["sample_weight"] = checks.as_weights(sample_weight, "sample_weight")
    checks.check_same_length(columns)
    return Rows.of(scores, outcomes, columns.get("sample_weight"))

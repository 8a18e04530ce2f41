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
        return cls(scores, outcomes, Independent(weights)).counted

    def __len__(self) -> int:
        return len(self.scores)

    def take(self, which: Indices | Flags) -> "Rows":
        return Rows(self.scores[which], self.outcomes[which], self.design.take(which))

    def rescored(self, scores: Floats) -> "Rows":
        return Rows(scores, self.outcomes, self.design)

    @property
    def counted(self) -> "Rows":
        """The rows that have some weight, which a row that was lost to follow-up has not."""
        return self if self.weights is None or self.weights.all() else self.take(self.weights > 0)

    @cached_property
    def fitting_weights(self) -> Floats | None:
        """Scaled to what the rows can teach, which a prior or a smoothed target is set against."""
        rows = self.counted
        effect = rows.design.design_effect(rows)
        if effect == 1:
            return self.weights
        return (np.ones(len(self)) if self.weights is None else self.weights) / effect

    def rarer_class(self) -> float:
        """How many independent cases the rarer class amounts to."""
        return min(self.design.effective_units(self.outcomes == value) for value in (0, 1))

    def dealt(self, generator: np.random.Generator) -> tuple["Rows", Indices]:
        """These rows as cross-validation deals them, and each one's fold."""
        rows = self.counted
        source, design, folds = rows.design.deal(rows.outcomes, generator)
        return Rows(rows.scores[source], rows.outcomes[source], design), folds

    def sorted(self) -> SortedScores:
        rows = self.counted
        return sort_scores(rows.scores, rows.events, rows.weights)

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
    takes_pos_label: bool = True,
) -> Rows:
    """Check outcomes, scores and weights, calling the first two by `names` in messages."""
    outcomes, _ = encode_outcomes(y, pos_label, names[0], takes_pos_label=takes_pos_label)
    scores = checks.as_scores(p, names[1], any_range=any_range)
    columns = {names[0]: outcomes, names[1]: scores}
    if sample_weight is not None:
        columns["sample_weight"] = checks.as_weights(sample_weight, "sample_weight")
    checks.check_same_length(columns)
    return Rows.of(scores, outcomes, columns.get("sample_weight"))


def ranked_rows(
    y: ArrayLike, p: ArrayLike, sample_weight: ArrayLike | None, pos_label: Hashable | None
) -> Rows:
    """As `checked_rows`, for what needs only the order of the scores."""
    rows = checked_rows(y, p, sample_weight, pos_label, any_range=True)
    return rows.rescored(checks.for_ranking(rows.scores))

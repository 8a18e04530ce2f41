"""Notices scores far outside those that a rule was fitted on."""

import numpy as np

from calibridge._cautions import caution
from calibridge._numerics.arrays import Floats
from calibridge._rows.checks import count
from calibridge._rules.part import RulePart


class FarScores:
    """A tally over parts and batches, so that one warning has the whole count."""

    def __init__(self) -> None:
        self._count, self._example = 0, ""

    def add(self, part: RulePart, scores: Floats) -> None:
        low, high = part.expected_scores
        is_far = (scores < low) | (scores > high)
        if found := int(np.count_nonzero(is_far)):
            self._count += found
            self._example = self._example or (
                f"such as {scores[is_far.argmax()]:.7g} where it expects "
                f"{round(low, 6) + 0 if abs(high - low) > 1e-3 else low:.4g} to {high:.4g}"
            )

    def mention(self) -> None:
        if self._count:
            caution(
                "far_scores",
                f"The rule was given {count(self._count, 'score')} far outside those that it was "
                f"fitted on, {self._example}. It extrapolates there: check the scores' scale.",
            )

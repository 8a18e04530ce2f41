"""Notices scores and features unlike those that a rule was fitted on."""

import numpy as np

from calibridge._cautions import caution
from calibridge._numerics.arrays import Floats
from calibridge._rows.checks import count
from calibridge._rules.correction import Feature
from calibridge._rules.part import RulePart


class FarScores:
    """A tally over parts and batches, so that one warning has the whole count."""

    def __init__(self) -> None:
        self._count, self._example = 0, ""
        #: By feature: the rows, those with an unusual value, and how many of those to expect.
        self._features: dict[str, Floats] = {}

    def add_feature(self, name: str, feature: Feature, values: Floats) -> None:
        unusual = ~(values >= 0) if feature.kind == "label" else np.isnan(values)
        counts = [len(values), np.count_nonzero(unusual), feature.unusual * len(values)]
        self._features[name] = self._features.get(name, 0) + np.array(counts)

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
        for name, (rows, unusual, expected) in self._features.items():
            if unusual > 2 * expected + 5 * (expected > 0):
                caution(
                    "new_values",
                    f"The feature {name!r} is missing or has a new label in {unusual:,.0f} of "
                    f"{count(int(rows), 'row')}, against {expected / rows:.1%} of those that the "
                    "rule was fitted on. Check how it is written.",
                )
        if self._count:
            caution(
                "far_scores",
                f"The rule was given {count(self._count, 'score')} far outside those that it was "
                f"fitted on, {self._example}. It extrapolates there: check the scores' scale.",
            )

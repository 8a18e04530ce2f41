"""Notices scores and features unlike those that a rule was fitted on."""

from collections.abc import Iterator

import numpy as np

from calibridge._cautions import caution
from calibridge._numerics.arrays import Floats
from calibridge._rows.checks import count
from calibridge._rules.correction import Feature
from calibridge._rules.part import RulePart

#: The shares of the rows that may have a later date, or a number beyond the fitted ones, unsaid.
_LATER, _BEYOND = 0.01, 0.1


class FarScores:
    """A tally over parts and batches, so that one warning has the whole count."""

    def __init__(self) -> None:
        self._count, self._example = 0, ""
        #: By feature: the rows, those with an unusual value, and those beyond its range.
        self._features: dict[str, tuple[Feature, Floats]] = {}

    def add_feature(self, name: str, feature: Feature, values: Floats) -> None:
        is_beyond = (values > feature.highest) | (values < feature.lowest) & (
            feature.kind != "date"
        )
        flags = (
            (~(values >= 0), False) if feature.kind == "label" else (np.isnan(values), is_beyond)
        )
        counts = np.array([len(values), np.sum(flags[0]), np.sum(flags[1])])
        self._features[name] = feature, counts + self._features.get(name, (None, 0))[1]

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
        for name, (feature, counts) in self._features.items():
            for doubt in _doubts(feature, *map(int, counts)):
                caution("new_values", f"The feature {name!r} {doubt}")
        if self._count:
            caution(
                "far_scores",
                f"The rule was given {count(self._count, 'score')} far outside those that it was "
                f"fitted on, {self._example}. It extrapolates there: check the scores' scale.",
            )


def _doubts(feature: Feature, rows: int, unusual: int, beyond: int) -> Iterator[str]:
    of_all = f"of {count(rows, 'row')}"
    if unusual > 2 * feature.unusual * rows + 5 * (feature.unusual > 0):
        yield (
            f"is missing or has a new label in {unusual:,} {of_all}, against {feature.unusual:.1%} "
            "of those that the rule was fitted on. Check how it is written."
        )
    if feature.kind == "date" and beyond > _LATER * rows:
        yield (
            f"is later in {beyond:,} {of_all} than any that the rule was fitted on. Those rows get "
            "no correction by date. If the model has drifted, fit the rule to the latest rows."
        )
    elif beyond > _BEYOND * rows + 5:
        yield (
            f"is outside its fitted range, {feature.lowest:g} to {feature.highest:g}, in "
            f"{beyond:,} {of_all}. Check its unit, and that it does not just count time."
        )

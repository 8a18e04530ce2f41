"""From two labels to events and non-events, and checked rows ready for a statistic."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from calibridge._numerics.arrays import Counts, Flags, Floats, Indices
from calibridge._numerics.sorted_scores import SortedScores, sort_scores
from calibridge._stats import checks
from calibridge._support.cautions import caution

#: Pairs of labels whose event needs no naming, the event last.
_PLAIN_PAIRS = ((0.0, 1.0), (-1.0, 1.0), ("no", "yes"), ("n", "y"), ("f", "t"))


@dataclass(frozen=True)
class Rows:
    """Checked scores, with each row's events (its outcome times its weight) and weight."""

    scores: Floats
    events: Counts
    weights: Floats | None = None

    @classmethod
    def of(cls, scores: Floats, outcomes: Counts, weights: Floats | None) -> "Rows":
        """Rows from 0/1 outcomes. A row of weight 0 is a row repeated no times."""
        if weights is None:
            return cls(scores, outcomes)
        rows = cls(scores, outcomes * weights, weights)
        return rows if weights.all() else rows.take(weights > 0)

    def __len__(self) -> int:
        return len(self.scores)

    def take(self, which: Indices | Flags) -> "Rows":
        weights = None if self.weights is None else self.weights[which]
        return Rows(self.scores[which], self.events[which], weights)

    def sorted(self) -> SortedScores:
        return sort_scores(self.scores, self.events, self.weights)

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


def encode_outcomes(values: ArrayLike, pos_label: Hashable | None, name: str) -> tuple[Counts, Any]:
    """Outcomes as int8 zeros and ones, and the label of the event."""
    labels = checks.as_column(values, name)
    if labels.dtype.kind in "biuf" and (pos_label is None or _meaning(pos_label) == 1):
        is_event = labels == 1
        if np.count_nonzero(is_event) == np.count_nonzero(labels != 0):
            return is_event.view(np.int8), True if labels.dtype == bool else 1
    codes, uniques = pd.factorize(labels)
    if missing := np.count_nonzero(codes < 0):
        raise checks.missing_values(name, int(missing))
    spellings = uniques.tolist()
    # Spellings of one label are few; this spares a column of scores a loop over its rows.
    meanings = [_meaning(label) for label in spellings[:100]]
    if len(set(meanings)) > 2 or len(spellings) > 100:
        raise ValueError(
            f"{name} must have two classes, but has {len(spellings):,} values: "
            f"{_tally(spellings, codes)}."
        )
    if pos_label is None:
        event = next((pair[1] for pair in _PLAIN_PAIRS if set(meanings) <= set(pair)), None)
        if event is None:
            raise ValueError(
                f"{name} has the labels {_tally(spellings, codes)}. Say which is the event with "
                "pos_label (--positive on the command line), or code it as 1 and the other as 0."
            )
    else:
        event = _meaning(pos_label)
        if len({event, *meanings}) > 2:
            raise ValueError(
                f"The event label {pos_label!r} is not in {name}, which has "
                f"{_tally(spellings, codes)}."
            )
        if event not in meanings and not any({event, *meanings} <= set(p) for p in _PLAIN_PAIRS):
            caution(f"The event label {pos_label!r} never occurs in {name}, so no row is an event.")
    label = spellings[meanings.index(event)] if event in meanings else pos_label or event
    return np.array([meaning == event for meaning in meanings], dtype=np.int8)[codes], label


def _meaning(label: Any) -> float | str:
    """What a label stands for, so that 1, "1.0" and "TRUE" agree, as do "Yes" and " yes"."""
    text = str(label).strip().casefold()
    try:
        number = float({"true": "1", "false": "0"}.get(text, text))
    except ValueError:
        return text
    return number if np.isfinite(number) else text


def _tally(labels: list[Any], codes: Indices) -> str:
    counts = np.bincount(codes)
    shown = [
        f"{labels[i]!r} ({checks.count(counts[i], 'row')})"
        for i in (-counts).argsort(kind="stable")[:6]
    ]
    return ", ".join(shown + ["..."] * (len(labels) > 6))

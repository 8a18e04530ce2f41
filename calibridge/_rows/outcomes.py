"""From two labels to events and non-events."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from calibridge._cautions import caution
from calibridge._errors import InputError
from calibridge._numerics.arrays import Counts, Flags, Indices
from calibridge._rows import checks
from calibridge._rows.outcome_advice import Setting, advice_on

#: Pairs of labels whose event needs no naming, the event last.
_PLAIN_PAIRS = ((0.0, 1.0), (-1.0, 1.0), ("no", "yes"), ("n", "y"), ("f", "t"))
MOST_SPELLINGS = 100
_MOST_LOOKED_AT = 30_000


def encode_outcomes(
    values: ArrayLike,
    pos_label: Hashable | None,
    name: str,
    *,
    takes_pos_label: bool = True,
    repeats: list[int] | None = None,
    setting: Setting = "arrays",
) -> tuple[Counts, Any]:
    """Outcomes as int8 zeros and ones, and the label of the event.

    `repeats` count the values, and `setting` decides the advice for more than two classes.
    """
    import pandas as pd  # not above, since applying a rule must not load it

    labels = checks.as_column(values, name)
    if labels.dtype.kind in "biuf" and (pos_label is None or meaning(pos_label) == 1):
        is_event = labels == 1
        if np.count_nonzero(is_event) == np.count_nonzero(labels != 0):
            return is_event.view(np.int8), True if labels.dtype == bool else 1
    codes, uniques = pd.factorize(labels)
    if missing := np.count_nonzero(codes < 0):
        raise checks.missing_values(name, int(missing))
    spellings = uniques.tolist()
    # Spellings of one label are few; this spares a column of scores a loop over its rows.
    meanings = [meaning(label) for label in spellings[:MOST_SPELLINGS]]
    if len(set(meanings)) > 2 or len(spellings) > MOST_SPELLINGS:
        counts = np.bincount(codes, repeats)[:_MOST_LOOKED_AT].astype(int).tolist()
        advice = advice_on([*map(meaning, spellings[:_MOST_LOOKED_AT])], counts, setting)
        raise InputError(
            f"{name} must have two classes, but has {len(spellings):,} values: "
            f"{_tally(spellings, codes, repeats)}. {advice}"
        )
    if pos_label is None:
        event = next((pair[1] for pair in _PLAIN_PAIRS if set(meanings) <= set(pair)), None)
        if event is None:
            advice = (
                "Say which is the event with pos_label (--positive on the command line), or code "
                "it as 1 and the other as 0."
                if takes_pos_label
                else "Code the event as 1 and the other as 0, as in "
                f"np.asarray({name}) == {spellings[-1]!r} if that is the event."
            )
            raise InputError(f"{name} has the labels {_tally(spellings, codes, repeats)}. {advice}")
    else:
        event = meaning(pos_label)
        if len({event, *meanings}) > 2:
            raise InputError(
                f"The event label {pos_label!r} is not in {name}, which has "
                f"{_tally(spellings, codes, repeats)}."
            )
        if event not in meanings and not any({event, *meanings} <= set(p) for p in _PLAIN_PAIRS):
            caution(
                "no_events",
                f"The event label {pos_label!r} never occurs in {name}, so no row is an event.",
            )
    label = spellings[meanings.index(event)] if event in meanings else pos_label or event
    return np.array([own == event for own in meanings], dtype=np.int8)[codes], label


def encode_endings(
    values: ArrayLike,
    pos_label: Hashable | None,
    name: str,
    competing: Sequence[Hashable],
    setting: Setting,
) -> tuple[Counts, Any, Flags | None]:
    """As `encode_outcomes`, for how follow-up ended; and the rows with a `competing` label."""
    import pandas as pd

    if not competing:
        return *encode_outcomes(values, pos_label, name, setting=setting), None
    labels = checks.as_column(values, name)
    codes, uniques = pd.factorize(labels)
    if (codes < 0).any() or len(uniques) > MOST_SPELLINGS:
        encode_outcomes(labels, pos_label, name, setting=setting)  # which refuses either
    meanings, named = list(map(meaning, uniques.tolist())), list(map(meaning, competing))
    absences = []
    for label in (label for label in competing if meaning(label) not in meanings):
        absence = f"The competing label {label!r} never occurs in {name}."
        if isinstance(meaning(label), str) and not any(isinstance(m, str) for m in meanings):
            raise InputError(f"competing takes a label of the outcome, not a column. {absence}")
        caution("no_events", absence)
        absences.append(absence)
    competes = np.array([own in named for own in meanings])[codes]
    if competes.all():
        raise InputError(f"{name} has a competing label (--competing) in every row.")
    events = np.zeros(len(labels), dtype=np.int8)
    rest = f"{name}, without its competing events," if competes.any() else name
    if pos_label is None or meaning(pos_label) not in named:
        try:
            events[~competes], pos_label = encode_outcomes(
                labels[~competes], pos_label, rest, setting=setting
            )
        except InputError as error:
            raise InputError(" ".join([str(error), *absences])) from None
    if meaning(pos_label) in named:
        raise InputError(f"{pos_label!r} cannot be both the event and competing (--competing).")
    return events, pos_label, competes


def stands_for_event(label: Any, pos_label: Hashable | None) -> bool:
    """Whether a label is the event's, in any column that `encode_outcomes` accepts."""
    events = [pair[1] for pair in _PLAIN_PAIRS] if pos_label is None else [meaning(pos_label)]
    return meaning(label) in events


def meaning(label: Any) -> float | str:
    """What a label stands for, so that 1, "1.0" and "TRUE" agree, as do "Yes" and " yes"."""
    text = str(label).strip().casefold()
    try:
        number = float({"true": "1", "false": "0"}.get(text, text))
    except ValueError:
        return text
    return number if np.isfinite(number) else text


def _tally(labels: list[Any], codes: Indices, repeats: list[int] | None) -> str:
    counts = np.bincount(codes, repeats)
    shown = [
        f"{labels[i]!r} ({checks.count(counts[i], 'row')})"
        for i in (-counts).argsort(kind="stable")[:6]
    ]
    return ", ".join(shown + ["..."] * (len(labels) > 6))

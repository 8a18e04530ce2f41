"""Whether each row's predicted label is right, which is the event that its confidence is for."""

import numpy as np
import pandas as pd

from calibridge._errors import InputError
from calibridge._rows.outcomes import meaning
from calibridge._rows.spelling import MISSING, spelling
from calibridge._tables.frames import distinct_values

_ENOUGH_TO_MEET = 20


def are_right(outcomes: pd.Series, predicted: pd.Series) -> pd.Series:
    """Missing if either is. A word such as "none" is a label only if both columns have it."""
    (own, labels), (theirs, guesses) = map(distinct_values, (outcomes, predicted))
    # "Cat" is "cat", unless two classes differ in just such a way.
    is_plain = all(
        len(set(map(meaning, of))) == len(set(map(spelling, of))) for of in (labels, guesses)
    )
    first, second = ([*map(meaning if is_plain else spelling, of)] for of in (labels, guesses))
    shared = set(first) & set(second)
    if first and second and not shared and len(own) >= _ENOUGH_TO_MEET:
        raise InputError(
            f"Columns {outcomes.name!r} and {predicted.name!r} share no label: one has "
            f"{spelling(labels[0])!r}, and the other {spelling(guesses[0])!r}."
        )
    numbers = {key: float(place) for place, key in enumerate({*first, *second})}
    numbers |= {key: np.nan for key in numbers.keys() - shared if str(key).lower() in MISSING}
    truth, guess = (
        np.array([*map(numbers.get, keys), np.nan])[codes]
        for keys, codes in [(first, own), (second, theirs)]
    )
    right = np.where(np.isnan(truth + guess), np.nan, truth == guess)
    return pd.Series(right, outcomes.index, name=outcomes.name)


def check_confidence(scores: pd.Series, predicted: pd.Series) -> None:
    """One class's probability is above a half only where that class is predicted. Elsewhere it is
    mostly lower than the likeliest class's could be.
    """
    if scores.dtype.kind != "f":
        return
    codes, labels = distinct_values(predicted)
    values = scores.to_numpy(float, na_value=np.nan)
    if len(sure := np.unique(codes[values > 0.5])) == 1:
        others = values[codes != sure[0]]
        if np.sum(others < 1 / len(labels)) >= max(len(others) / 2, _ENOUGH_TO_MEET):
            raise InputError(
                f"Column {scores.name!r} is the probability of {spelling(labels[sure[0]])!r}, and "
                "not the confidence in each row's predicted label. Leave out predicted "
                "(--predicted), and name that class as pos_label (--positive)."
            )

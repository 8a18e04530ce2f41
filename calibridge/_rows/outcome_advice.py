"""What to offer for an outcome that is not two classes, by what it looks like."""

import re
from collections.abc import Sequence
from typing import Literal

#: What the caller was given: a table, a table with follow-up, or arrays.
Setting = Literal["table", "follow_up", "arrays"]
_NEITHER = re.compile(
    r"d|draws?|tied?|push|void|pending|open|unknown|unsure|undecided|maybe|refused|don't know|\W*"
)
#: More kinds of ending than this are more likely times, given in the wrong column.
_MOST_ENDINGS = 10


def advice_on(meanings: Sequence[float | str], counts: Sequence[int], setting: Setting) -> str:
    """`meanings` are the distinct labels, of `meaning`, with the rows that have each."""
    numbers = sorted({label for label in meanings if isinstance(label, float)})
    are_numbers = all(isinstance(label, float) for label in meanings)
    if setting == "follow_up":
        if are_numbers and len(numbers) > _MOST_ENDINGS:
            return "It should say how follow-up ended. Times go in follow_up (--follow-up)."
        return "Name each outcome after which the event cannot happen as competing (--competing)."
    is_table, are_whole = setting == "table", all(number.is_integer() for number in numbers)
    if _has_a_third_kind(meanings, counts):
        pick = "pick the other rows with where (--where)" if is_table else "leave its rows out"
        return (
            f"If the score assumes that the third does not happen, as with a draw or an unknown, "
            f"{pick}. If it is the chance of one against both others, give those one label."
        )
    if are_numbers and not are_whole:
        rates = " For rates, give a count of events, with trials (--trials)." * is_table
        return f"It should say whether each event happened. Is this the score?{rates}"
    if not is_table:
        return "For several classes, give a matrix with a column of probabilities for each."
    as_counts = "If they count events, name the column of cases as trials (--trials)."
    as_classes = (
        "For several classes, give a score for each, with classes (--class). If the score is the "
        "confidence in a predicted label, name that label's column as predicted (--predicted)."
    )
    if not are_numbers or numbers[0] < 0:
        return as_classes
    # Classes are numbered without gaps, and each has many rows.
    has_gaps = numbers[0] > 1 or numbers[-1] - numbers[0] >= 1.2 * len(numbers)
    if has_gaps or sum(counts) < 3 * len(counts):
        return as_counts
    if numbers == [0, 1, 2]:
        return (
            f"{as_classes} If they tell how follow-up ended, give follow_up and competing "
            f"(--competing). {as_counts}"
        )
    return f"{as_classes} {as_counts}"


def _has_a_third_kind(meanings: Sequence[float | str], counts: Sequence[int]) -> bool:
    """As a draw is beside wins and losses, or a code for "unknown" beside no and yes."""
    if len(kinds := set(meanings)) != 3:
        return False
    if {"no", "yes"} < kinds or any(isinstance(k, str) and _NEITHER.fullmatch(k) for k in kinds):
        return True
    return {0.0, 1.0} < kinds and 2.0 not in kinds and sum(counts) >= 3 * len(counts)

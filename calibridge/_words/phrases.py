"""Numbers and users' labels, as they stand in a finding's sentences."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from calibridge._findings.settings import ALL_ROWS, TOP_LABEL
from calibridge._report.document import listing, p_text, percent

_MOST_NAMED = 10
#: Of the parts of a model of several classes.
MOST_PARTS_TOLD = 3
_OUR_NAMES = {ALL_ROWS: "the model", TOP_LABEL: "the top label"}


def exact_percent(share: float) -> str:
    return np.format_float_positional(100 * share, 6, fractional=False, trim="-") + "%"


def share_text(rate: float) -> str:
    """With enough digits to tell it from 0 and from 1."""
    if 0.99 < rate < 1:
        return f"{100 - float(percent(1 - rate)):.10g}%"
    return f"{rate:.1%}" if 0.01 <= rate <= 0.99 else f"{percent(rate)}%"


def rates_text(part: Any) -> str:
    observed, lower, upper = map(share_text, (part.observed, part.lower, part.upper))
    said = share_text(part.expected)
    return f"the scores say {said} and the event rate is {observed} ({lower} to {upper})"


def p_phrase(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_text(p_value)}"


def some_of(names: Iterable[str], plural: str, joint: str = "and") -> str:
    shown = list(names)
    if len(shown) > _MOST_NAMED + 1:
        shown[_MOST_NAMED:] = [f"{len(shown) - _MOST_NAMED:,} other {plural}"]
    return listing(shown, joint)


def _reads_as_name(label: object) -> bool:
    text = str(label)
    return text[:1].isalpha() and text.lower() not in ("true", "false", "yes", "no")


def capitalised(sentence: str) -> str:
    """For one that starts with a name of ours. A user's own is left as it is."""
    return f"T{sentence[1:]}" if sentence.startswith(tuple(_OUR_NAMES.values())) else sentence


def model_name(score: Any) -> str:
    if score in _OUR_NAMES:
        return _OUR_NAMES[score]
    return score if _reads_as_name(score) else f"Model {score}"


def in_groups(column: object, labels: Iterable[str]) -> str:
    shown = list(labels)
    if all(map(_reads_as_name, shown)):
        return f"in {some_of(shown, 'groups')}"
    return f"where {column} is {some_of(shown, 'labels', 'or')}"


def told_first(flagged: Iterable[str]) -> list[str]:
    """The first few of these parts, or else the top label."""
    return list(dict.fromkeys(flagged))[:MOST_PARTS_TOLD] or [TOP_LABEL]


def points(gap: float) -> str:
    size = np.format_float_positional(100 * gap, 3, fractional=False, trim="-")
    return f"{size} percentage point{'s' * (size != '1')}"


def estimate_text(row: Any, ideal: int | None = None) -> str:
    """With any interval, and enough decimals to tell each limit from the ideal."""
    decimals = 2
    while decimals < 6 and ideal in (round(row.lower, decimals), round(row.upper, decimals)):
        decimals += 1
    value, lower, upper = (f"{x:z.{decimals}f}" for x in (row.value, row.lower, row.upper))
    return f"{value} (95% interval {lower} to {upper})" if row.lower <= row.upper else value

"""The two answers to a pair, compared whole: every name, shape and value must agree."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from calibridge._validation.answers import Answer
from calibridge._validation.crossing import NA
from calibridge._validation.outcome import NO_VALUES, Outcome, judge_numbers


class _UnlikeError(Exception):
    """The answers differ in something other than a number."""


def compare(ours: Answer, theirs: Answer, tolerance: float, is_relative: bool) -> Outcome:
    try:
        found = {
            path: _judge(path, a, b, tolerance, is_relative)
            for path, a, b in _matched(ours, theirs)
        }
    except _UnlikeError as error:
        return Outcome("mismatch", str(error), np.inf)
    if not (outcomes := [outcome for outcome in found.values() if outcome]):
        return Outcome("not_compared", NO_VALUES)
    blank = ", ".join(path for path, outcome in found.items() if not outcome)
    detail = f"Empty or missing on both sides: {blank}." if blank else ""
    return replace(Outcome.worst_of(outcomes), detail=detail)


def _matched(
    ours: Answer, theirs: Answer, path: str = "result"
) -> Iterator[tuple[str, Answer, Answer]]:
    """The arrays that belong together: by name where both sides have names, or else in order."""
    if theirs.columns and ours.names and ours.is_list:
        theirs = theirs.by_column()
    ours, theirs = _aligned(ours, theirs, path)
    a, b = ours.content, theirs.content
    if not ours.is_list and not theirs.is_list:
        yield path, ours, theirs
        return
    # A named vector may meet a bare one, as R names fitted values unasked. A named list may not.
    has_fields = any(side.names and side.is_list for side in (ours, theirs))
    if len(a) != len(b) or (has_fields and len(a) > 1 and ours.names != theirs.names):
        raise _UnlikeError(f"{path} is {_form(ours)} in Python and {_form(theirs)} in R.")
    names = ours.names or theirs.names
    is_unique = bool(names) and len(set(names)) == len(names)
    for i, parts in enumerate(zip(ours.parts(), theirs.parts(), strict=True)):
        yield from _matched(*parts, f"{path}${names[i]}" if is_unique else f"{path}[[{i + 1}]]")


def _aligned(ours: Answer, theirs: Answer, path: str) -> tuple[Answer, Answer]:
    """R's values in the order of Python's names. Loose names that match nothing are dropped."""
    if ours.names and theirs.names:
        ours, is_loose = replace(ours, names=tuple(map(str, ours.names))), ours.is_loose
        if ours.names == theirs.names:
            return ours, theirs
        a, b = (pd.Index(side.names) for side in (ours, theirs))
        if is_loose:  # R may write 100000 as 1e+05
            a, b = _numbers_if_all_are(a), _numbers_if_all_are(b)
        if a.is_unique and b.is_unique and len(a) == len(b) and a.isin(b).all():
            return ours, replace(theirs.take(b.get_indexer(a)), names=ours.names)
        if not (is_loose or theirs.is_loose) or _are_other_numbers(a, b):
            raise _UnlikeError(f"{path} has {_names(ours)} in Python and {_names(theirs)} in R.")
    ours, theirs = (replace(side, names=()) if side.is_loose else side for side in (ours, theirs))
    return ours, theirs


def _numbers_if_all_are(names: pd.Index) -> pd.Index:
    numbers = pd.to_numeric(names, errors="coerce").astype(float)
    return numbers if (numbers.notna() | (names == NA)).all() else names


def _are_other_numbers(ours: pd.Index, theirs: pd.Index) -> bool:
    """Whether both sides are labelled by numbers, which cannot be the numbers of rows."""
    if not ours.dtype.kind == theirs.dtype.kind == "f":
        return False
    rows = np.arange(len(ours))
    alike = [(ours, rows), (theirs, rows + 1), (theirs, ours + 1)]
    return not any(np.array_equal(*both) for both in alike)


def _names(answer: Answer) -> str:
    return f"the names {', '.join(answer.names[:12])}{', ...' * (len(answer.names) > 12)}"


def _form(answer: Answer) -> str:
    if answer.is_list:
        return f"a list of {len(answer.content):,}" + f" with {_names(answer)}" * bool(answer.names)
    size = " by ".join(f"{length:,}" for length in answer.content.shape)
    return {"0": "empty", "1": "one value"}.get(size, f"{size} values")


def _judge(
    path: str, ours: Answer, theirs: Answer, tolerance: float, is_relative: bool
) -> Outcome | None:
    """None if neither side holds a value."""
    a, b = ours.content, theirs.content
    if a.shape != b.shape and not a.size == b.size <= 1:
        raise _UnlikeError(f"{path} is {_form(ours)} in Python and {_form(theirs)} in R.")
    a, b = a.ravel(order="F"), b.ravel(order="F")

    def place(row: int) -> str:
        if len(a) == len(ours.names) == len(set(theirs.names)) > 1:
            return f'{path}["{ours.names[row]}"]'
        return f"{path}[{row + 1}]" if len(a) > 1 else path

    if a.dtype.kind == b.dtype.kind == "U":
        for row in np.flatnonzero(a != b):
            raise _UnlikeError(f'{place(int(row))} is "{a[row]}" in Python and "{b[row]}" in R.')
        return Outcome("pass", gap=0.0, worst=path) if (a != NA).any() else None
    try:  # a factor's labels may be numbers
        a, b = (np.where(x == NA, "nan", x) if x.dtype.kind == "U" else x for x in (a, b))
        a, b = a.astype(float), b.astype(float)
    except ValueError:
        raise _UnlikeError(f"{path} is text on one side and numbers on the other.") from None
    in_python, in_r = ours.allowance.ravel("F"), theirs.allowance.ravel("F")
    # Python's own round-off excuses it only where R has 0, or as good as 0.
    allowance = in_r + np.where(abs(b) <= in_r, in_python, 0) if is_relative else None
    return judge_numbers(a, b, tolerance, place, allowance)

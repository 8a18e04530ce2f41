"""The two answers to a pair, compared whole: every name, shape and value must agree."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from calibridge._validation.answers import Answer
from calibridge._validation.crossing import NA
from calibridge._validation.outcome import NO_VALUES, Outcome, judge_numbers

_TIME = re.compile(r"(\d{4}-\d\d-\d\d)( [\d:.]+)?( [-+]\d{4})?")


class _UnlikeError(Exception):
    """The answers differ in something other than a number."""


def compare(ours: Answer, theirs: Answer, tolerance: float, is_relative: bool) -> Outcome:
    notes: list[str] = []
    try:
        found = {
            path: _judge(path, a, b, tolerance, is_relative)
            for path, a, b in _matched(ours, theirs, notes)
        }
    except _UnlikeError as error:
        return Outcome("mismatch", str(error), np.inf)
    if not (outcomes := [outcome for outcome in found.values() if outcome]):
        return Outcome("not_compared", NO_VALUES)
    blank = ", ".join(path for path, outcome in found.items() if not outcome)
    said = notes[:1] + [f"Empty or missing on both sides: {blank}."] * bool(blank)
    return replace(Outcome.worst_of(outcomes), detail=" ".join(said))


def _matched(
    ours: Answer, theirs: Answer, notes: list[str], path: str = "result"
) -> Iterator[tuple[str, Answer, Answer]]:
    """The arrays that belong together: by name where both sides have names, or else in order."""
    if theirs.columns and ours.names and ours.is_list:
        theirs = theirs.by_column()
    ours, theirs = _aligned(ours, theirs, notes, path)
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
        yield from _matched(
            *parts, notes, f"{path}${names[i]}" if is_unique else f"{path}[[{i + 1}]]"
        )


def _aligned(ours: Answer, theirs: Answer, notes: list[str], path: str) -> tuple[Answer, Answer]:
    """R's values in the order of Python's names. Loose names that match nothing are dropped."""
    if ours.names and theirs.names:
        ours, is_loose = replace(ours, names=tuple(map(str, ours.names))), ours.is_loose
        if ours.names == theirs.names:
            return ours, theirs
        a, b = (pd.Index(side.names) for side in (ours, theirs))
        if is_loose:  # R may write 100000 as 1e+05, and 0.25 as 25%
            a, b = _numbers_if_all_are(a), _numbers_if_all_are(b)
        if a.is_unique and b.is_unique and len(a) == len(b) and a.isin(b).all():
            return ours, replace(theirs.take(b.get_indexer(a)), names=ours.names)
        if not _may_be_row_numbers(a, b, theirs.is_table):
            both = f"{path} has {_names(ours)} in Python and {_names(theirs)} in R."
            if not (is_loose or theirs.is_loose) or _are_of_one_kind(a, b):
                raise _UnlikeError(both)
            notes.append(f"{both} They were matched by position.")
    ours, theirs = (replace(side, names=()) if side.is_loose else side for side in (ours, theirs))
    return ours, theirs


def _numbers_if_all_are(names: pd.Index) -> pd.Index:
    written = names.str.replace(r"%$", "e-2", regex=True)
    numbers = pd.to_numeric(written, errors="coerce").astype(float)
    return numbers if (numbers.notna() | (names == NA)).all() else names


def _may_be_row_numbers(ours: pd.Index, theirs: pd.Index, is_table: bool) -> bool:
    """Python's count from 0 and R's from 1, and either side may have counted afresh."""
    if ours.dtype.kind != "f":
        return False
    rows = np.arange(len(ours))
    alike = [(ours, rows), (theirs, ours + 1), *[(theirs, rows + 1)] * (not is_table)]
    return any(np.array_equal(*both) for both in alike)


def _are_of_one_kind(ours: pd.Index, theirs: pd.Index) -> bool:
    """Numbers and dates have one spelling, so if they differ they are other labels."""
    if "f" in (ours.dtype.kind, theirs.dtype.kind):
        return ours.dtype == theirs.dtype
    return all(_TIME.fullmatch(names[0]) for names in (ours, theirs))


def _are_one_time(ours: str, theirs: str) -> bool:
    """The same moment if both have zones, and otherwise the same time on the clock."""
    a, b = _TIME.fullmatch(ours), _TIME.fullmatch(theirs)
    if not (a and b):
        return False
    if not (a[3] and b[3]):
        return a.group(1, 2) == b.group(1, 2)
    first, second = (pd.Timestamp(f"{x[1]}{x[2] or ' 00:00'}{x[3]}") for x in (a, b))
    return first == second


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
        for row in np.flatnonzero(a != b).tolist():
            if not _are_one_time(str(a[row]), str(b[row])):
                raise _UnlikeError(f'{place(row)} is "{a[row]}" in Python and "{b[row]}" in R.')
        return Outcome("pass", gap=0.0, worst=path) if (a != NA).any() else None
    try:  # a factor's labels may be numbers
        a, b = (np.where(x == NA, "nan", x) if x.dtype.kind == "U" else x for x in (a, b))
        a, b = a.astype(float), b.astype(float)
    except ValueError:
        raise _UnlikeError(f"{path} is text on one side and numbers on the other.") from None
    in_python, in_r = (side.round_off_tolerance.ravel("F") for side in (ours, theirs))
    # Python's own round-off excuses it only where R has 0, or as good as 0.
    round_off_tolerance = in_r + np.where(abs(b) <= in_r, in_python, 0) if is_relative else None
    return judge_numbers(a, b, tolerance, place, round_off_tolerance)

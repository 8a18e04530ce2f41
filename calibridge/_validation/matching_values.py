"""Two arrays that belong together, compared value by value."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from calibridge._numerics.arrays import Floats
from calibridge._validation.aligning import UnlikeError, in_both, in_one_form, unlike_forms
from calibridge._validation.answers import Answer
from calibridge._validation.criteria import Criteria
from calibridge._validation.crossing import NA, label_text
from calibridge._validation.labels import Texts, labels_alike
from calibridge._validation.outcome import Outcome, judge_numbers


def compare_values(ours: Answer, theirs: Answer, at: Criteria) -> Outcome | None:
    """None if neither side holds a value."""
    a, b = ours.content, theirs.content
    if a.shape != b.shape and not a.size == b.size <= 1:
        raise unlike_forms(ours, theirs, at.path)
    if not a.size and (ours.is_null or theirs.is_null):
        return Outcome("not_compared", f"{at.path} has no value, as when a field is misspelt.")
    _check_levels(ours, theirs, at)
    a, b = in_one_form(a.ravel("F"), b.ravel("F"), at.path)
    names = next((side.names for side in (theirs, ours) if len(side.names) == len(a)), ())

    def place(row: int) -> str:
        if at.row_name or (ours.names and len(set(names)) > 1):
            return f'{at.path}["{at.row_name(row) if at.row_name else names[row]}"]'
        return f"{at.path}[{row + 1}]" if len(a) > 1 else at.path

    if a.dtype.kind == "U":
        return _of_text(a, b, place, at.path)
    tolerances, is_own = _tolerances(len(a), names, at)
    if not at.is_relative:
        return judge_numbers(a, b, tolerances, place)
    least = 0 if theirs.least_size is None else theirs.least_size
    in_python, in_r = (side.round_off_tolerance.ravel("F") for side in (ours, theirs))
    # Python's own round-off excuses it only where R has 0, or as good as 0.
    round_off = in_r + np.where(abs(b) <= in_r, in_python, 0)
    found = judge_numbers(a, b, tolerances, place, round_off, least)
    # An ID or a count that is off by one can have a tiny gap.
    is_off = are_whole(a) & are_whole(b) & (a != b) & ~is_own & (least == 0)
    if not found or not is_off.any():
        return found
    exact = judge_numbers(a, b, np.where(is_off, 0, tolerances), place, round_off, least)
    assert exact
    if found.status == "mismatch":
        return replace(found, differing=exact.differing)
    return replace(exact, detail="Whole numbers must be equal.")


def are_whole(values: Floats) -> Any:
    """Beyond 2^53 every double is."""
    with np.errstate(invalid="ignore"):
        return (values == np.floor(values)) & (abs(values) <= 2**53)


def _tolerances(size: int, names: Sequence[str], at: Criteria) -> tuple[Floats, Any]:
    """Each value's, and whether it is that value's own."""
    tolerances, is_own = np.full(size, at.tolerance), np.full(size, at.set_by == "own")
    for name in at.by_column.keys() & names if at.by_column else ():
        has_it = np.array(names) == name
        tolerances[has_it], is_own[has_it] = at.by_column[name], True
    return tolerances, is_own


def _of_text(a: Texts, b: Texts, place: Callable[[int], str], path: str) -> Outcome | None:
    if not (rows := np.flatnonzero(a != b).tolist()):
        return Outcome("pass", gap=0.0, worst=path) if (a != NA).any() else None
    said = f'{place(rows[0])} is "{a[rows[0]]}" in Python and "{b[rows[0]]}" in R.'
    return Outcome("mismatch", said, np.inf, differing=len(rows), values=len(a))


def _check_levels(ours: Answer, theirs: Answer, at: Criteria) -> None:
    """An ordered factor's order always counts, and with `ordered` so does every level."""
    if at.ordered and (ours.levels or theirs.levels):
        first, second = (side.levels or _in_sorted_order(side) for side in (ours, theirs))
    elif theirs.is_ordered:
        first, second = ours.levels, theirs.levels
    else:
        return
    a, b = labels_alike(first, second)
    if not (a.equals(b) if at.ordered else a[a.isin(b)].equals(b[b.isin(a)])):
        raise UnlikeError(f"{at.path} has {in_both(first, second, 'the levels')}.")


def _in_sorted_order(side: Answer) -> list[str]:
    """The levels that text or numbers would have as a factor."""
    return [text for text in map(label_text, np.unique(side.content)) if text != NA]

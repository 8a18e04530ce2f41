"""Which of Python's values belongs with which of R's: by label, by key, or else in order."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from calibridge._numerics.arrays import Indices
from calibridge._rows.checks import count
from calibridge._validation.answers import Answer
from calibridge._validation.criteria import Criteria
from calibridge._validation.crossing import NA, label_text, roughly
from calibridge._validation.labels import Texts, as_numbers, labels_alike, texts_alike
from calibridge._validation.model_terms import in_rs_names, look_like_terms

_MOST_NAMED = 8


class UnlikeError(Exception):
    """The answers differ in something other than their values."""


def unlike_forms(ours: Answer, theirs: Answer, path: str) -> UnlikeError:
    def form(answer: Answer) -> str:
        if answer.is_list:
            names = f" with the names {_quoted(answer.names)}" * bool(answer.names)
            return f"a list of {len(answer.content):,}{names}"
        size = " by ".join(f"{length:,}" for length in answer.content.shape)
        return {"0": "empty", "1": "one value"}.get(size, f"{size} values")

    return UnlikeError(f"{path} is {form(ours)} in Python and {form(theirs)} in R.")


def of_one_shape(ours: Answer, theirs: Answer) -> tuple[Answer, Answer]:
    """A matrix meets a data frame by its columns, and with one column it is a vector."""
    if theirs.columns and ours.names and ours.is_list:
        return ours, theirs.by_column()
    if not (ours.is_list or theirs.is_list):
        if ours.content.shape[1:] == (1,) and theirs.content.ndim == 1:
            return ours.by_column().content[0], theirs
        if theirs.content.shape[1:] == (1,) and ours.content.ndim == 1:
            return ours, theirs.by_column().content[0]
    return ours, theirs


def by_label(ours: Answer, theirs: Answer, at: Criteria) -> tuple[Answer, Answer]:
    """R's values in the order of Python's names. Mere row numbers are dropped."""
    path, are_terms = at.path, theirs.least_size is not None
    if ours.names and theirs.names:
        names = tuple(map(str, ours.names))
        if not ours.is_loose and names != theirs.names and (are_terms or look_like_terms(names)):
            names = in_rs_names(names, theirs.names)
        a, b = labels_alike(names, theirs.names)
        if a.equals(b):
            return replace(ours, names=theirs.names), theirs
        kept = np.flatnonzero(b.isin(a) | ~_are_empty_cells(theirs))
        if a.is_unique and b.is_unique and len(a) == len(kept) and a.isin(b).all():
            order = b.get_indexer(a)
            if at.ordered and (np.diff(order) < 0).any():
                raise UnlikeError(f"{path} has {in_both(names, theirs.names, 'the order')}.")
            theirs = theirs.take(order)
            return replace(ours, names=theirs.names), theirs
        if not (ours.is_loose and _are_row_numbers(a, b, theirs.is_table)):
            own = np.array(names)[~a.isin(b)], np.array(theirs.names)[~b.isin(a)]
            said = _only_in(*own) or f"has {in_both(names, theirs.names, 'the names')}"
            raise UnlikeError(f"{path} {said}.")
    ours, theirs = (replace(side, names=()) if side.is_loose else side for side in (ours, theirs))
    return ours, theirs


def _are_empty_cells(theirs: Answer) -> Any:
    """Where ``tapply`` had no rows. pandas has no such group."""
    if not theirs.is_table:
        return np.zeros(len(theirs.names), dtype=bool)
    parts = (part.content for part in theirs.parts())
    return np.array([(x == NA if x.dtype.kind == "U" else np.isnan(x)).all() for x in parts])


def _are_row_numbers(ours: pd.Index, theirs: pd.Index, is_table: bool) -> bool:
    """Python's count from 0 and R's from 1, and either side may have counted afresh."""
    own, rows = ours.astype(float), np.arange(len(ours))
    alike = [(own, rows), (theirs, own + 1), (theirs, rows + 1)]
    return not is_table and any(np.array_equal(*both) for both in alike)


def by_key(
    ours: Answer, theirs: Answer, keys: Sequence[str], path: str
) -> tuple[Answer, Answer, Callable[[int], str]]:
    """Two data frames with their rows in one order, and how to name a row.

    Rows that share their keys are put in the order of their other columns.
    """
    first, second = ours.fields, theirs.fields
    names = [*keys, *(name for name in first if name in second and name not in keys)]
    both = [in_one_form(first[n].content, second[n].content, f"{path}${n}") for n in names]
    columns = [np.concatenate(pair) for pair in both]
    ranks = [
        np.unique(c if c.dtype.kind == "U" else roughly(c), return_inverse=True)[1] for c in columns
    ]
    groups = np.unique(ranks[: len(keys)], axis=1, return_inverse=True)[1].ravel()
    own, others = np.split(np.arange(len(groups)), [len(both[0][0])])

    def key_of(row: int) -> str:
        return ", ".join(f"{key} = {label_text(columns[i][row])}" for i, key in enumerate(keys))

    counts = Counter(groups[own].tolist()), Counter(groups[others].tolist())
    if counts[0] != counts[1]:
        rows = dict(zip(groups.tolist(), range(len(groups)), strict=True))
        extra = ([key_of(rows[group]) for group in a - b] for a, b in (counts, counts[::-1]))
        sizes = f"has {count(len(own), 'row')} in Python and {len(others):,} in R"
        raise UnlikeError(f"{path} {sizes}, and {_only_in(*extra)}.")
    exact = [column for column in columns if column.dtype.kind == "f"]
    a, b = (np.lexsort([by[side] for by in [*ranks, *exact][::-1]]) for side in (own, others))
    return _with_rows(ours, a), _with_rows(theirs, b), lambda row: key_of(a[row])


def _with_rows(frame: Answer, order: Indices) -> Answer:
    return replace(frame, content=[replace(part, names=()).take(order) for part in frame.content])


def in_one_form(ours: Texts, theirs: Texts, path: str) -> tuple[Any, Any]:
    """Both as numbers, or both as text. A factor's labels may be numbers."""
    if ours.dtype.kind == theirs.dtype.kind:
        return texts_alike(ours, theirs) if ours.dtype.kind == "U" else (ours, theirs)
    text, numbers = (ours, theirs) if ours.dtype.kind == "U" else (theirs, ours)
    if (read := as_numbers(text)) is not None:
        return (read, theirs) if text is ours else (ours, read)
    if np.isnan(numbers).all():  # what is wholly missing has no type
        missing = np.full(len(numbers), NA)
        return (ours, missing) if text is ours else (missing, theirs)
    sides = ("Python", "R") if text is ours else ("R", "Python")
    raise UnlikeError(f"{path} is text in {sides[0]} and numbers in {sides[1]}.")


def _quoted(labels: Sequence[Any] | Texts) -> str:
    more = f" and {len(labels) - _MOST_NAMED:,} more" * (len(labels) > _MOST_NAMED)
    return ", ".join(f'"{label}"' for label in labels[:_MOST_NAMED]) + more


def in_both(ours: Sequence[Any], theirs: Sequence[Any], what: str) -> str:
    return f"{what} {_quoted(ours)} in Python, and {_quoted(theirs)} in R"


def _only_in(ours: Sequence[Any] | Texts, theirs: Sequence[Any] | Texts) -> str:
    sides = {"Python": ours, "R": theirs}
    return ", and ".join(f"has {_quoted(own)} only in {s}" for s, own in sides.items() if len(own))

"""Group labels, with one spelling for each."""

import math
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from calibridge._numerics.arrays import Indices
from calibridge._rows import checks
from calibridge._rows.spelling import first_spelling, older_spellings, spelling


def members_of(codes: Indices) -> list[Indices]:
    """The rows that have code 0, code 1 and so on."""
    sizes = np.bincount(codes)
    short = codes.astype(np.min_scalar_type(len(sizes)))  # which sort several times faster
    return np.split(short.argsort(kind="stable"), sizes.cumsum()[:-1])


def code_groups(
    labels: ArrayLike, stored: Collection[str | None] = ()
) -> tuple[Indices, list[str]]:
    """Codes and their sorted labels as text, so that 1, 1.0 and "1" name one group.

    A label that is among a rule's `stored` ones, in any spelling, is spelt as it is there.
    """
    column = checks.as_column(labels, "group")
    if column.dtype.kind in "fmM" and (missing := np.count_nonzero(np.isnan(column))):
        raise checks.missing_values("group", int(missing))
    codes, values = _factorized(column)
    texts = _as_stored(values, stored) if stored else [spelling(value) for value in values]
    names = sorted(set(texts), key=lambda text: (len(text) if text.isdecimal() else math.inf, text))
    position = {name: i for i, name in enumerate(names)}
    return np.array([position[text] for text in texts])[codes], names


def code_combinations(columns: Sequence[ArrayLike]) -> tuple[Indices, list[str]]:
    """As `code_groups`, with a group such as "north, young" for each combination that occurs."""
    if len(columns) == 1:
        return code_groups(columns[0])
    codes, parts = np.intp(0), [list[str]()]
    for own, labels in map(code_groups, columns):
        found, codes = np.unique(codes * len(labels) + own, return_inverse=True)  # type: ignore[assignment]
        quoted = [repr(label) if {*",'\""} & {*label} else label for label in labels]
        parts = [[*parts[i // len(labels)], quoted[i % len(labels)]] for i in found.tolist()]
    places, names = code_groups(np.array([", ".join(own) for own in parts], object))
    return places[codes], names


def _factorized(column: NDArray[Any]) -> tuple[Indices, list[Any]]:
    """Codes and the distinct values, without pandas, which applying a rule must not load."""
    if column.dtype.kind == "i" and len(column) and 0 <= column.min() <= column.max() < len(column):
        is_present = np.bincount(column) > 0
        return (is_present.cumsum() - 1)[column], np.flatnonzero(is_present).tolist()
    if column.dtype.kind in "biufmM":
        distinct = np.unique(column)
        return distinct.searchsorted(column), list(distinct)
    # Sorting text is slow, and objects may have no order.
    values = column.tolist()
    code_of = {value: code for code, value in enumerate(dict.fromkeys(values))}
    return np.fromiter(map(code_of.__getitem__, values), np.intp, len(values)), list(code_of)


def _as_stored(values: list[Any], stored: Collection[str | None]) -> list[str]:
    """A label's first spelling goes first: an old rule may have two parts for what is now one."""
    firsts = [first_spelling(v.item() if isinstance(v, np.generic) else v) for v in values]
    if all(first in stored for first in firsts):
        return firsts
    known = [label for label in stored if label is not None]
    by_spelling = {spelling(label): label for label in known} | {label: label for label in known}
    texts = []
    for value, first in zip(values, firsts, strict=True):
        own = spelling(value)
        tried = [first] if first in stored else [own, *older_spellings(value)]
        texts.append(next((by_spelling[text] for text in tried if text in by_spelling), own))
    return texts


def code_clusters(columns: Sequence[ArrayLike]) -> Indices:
    """One code for each combination of these columns' labels, whatever the order of the rows."""
    import pandas as pd

    codes: Any = 0
    for labels in columns:
        column = checks.as_column(labels, "cluster")
        # Many numbered clusters would be slow to spell, and numbers have one spelling anyway.
        is_numeric = column.dtype.kind in "biuf"
        own, _ = pd.factorize(column, sort=True) if is_numeric else code_groups(column)
        if missing := np.count_nonzero(own < 0):
            raise checks.missing_values("cluster", int(missing))
        codes = pd.factorize(codes * (own.max() + 1) + own, sort=True)[0] if np.ndim(codes) else own
    return codes

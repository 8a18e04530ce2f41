"""The rows that `where` picks. A value matches as a group's label does."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from calibridge._errors import InputError
from calibridge._numerics.arrays import Flags
from calibridge._rows.spelling import day_of, spelling
from calibridge._tables.frames import distinct_values
from calibridge._tables.names import find_name

#: Each column's name, and the values that it may have.
Where = tuple[tuple[str, tuple[str, ...]], ...]
_MOST_SHOWN = 8


def as_where(given: Mapping[str, Any] | None) -> Where:
    if given is None:
        return ()
    if not isinstance(given, Mapping):
        raise InputError(
            "where takes each column's name with a value or several, as in {'split': 'test'}; got "
            f"{type(given).__name__}."
        )
    found = []
    for name, own in given.items():
        values = list(own) if pd.api.types.is_list_like(own) else [own]
        if not values or not all(pd.api.types.is_scalar(v) and pd.notna(v) for v in values):
            raise InputError(f"where needs one value or a list of them for {name!r}; got {own!r}.")
        found.append((name, tuple(dict.fromkeys(map(spelling, values)))))
    return tuple(found)


def where_texts(where: Where) -> list[str]:
    """As on the command line."""
    return [f"{name}={value}" for name, values in where for value in values]


def where_words(where: Where) -> str:
    return " and ".join(f"{name} = {' or '.join(values)}" for name, values in where)


def picked(
    table: pd.DataFrame, where: Where, seen: Counter[tuple[str, str]], *, keep_empty: bool
) -> Flags:
    """`seen` counts, by column, the rows with each wanted value and with a few others.

    `keep_empty` keeps the rows with no value, for the caller to treat as missing. In a table of
    counts, they are likely to lie under a merged cell.
    """
    kept = np.ones(len(table), dtype=bool)
    for name, values in where:
        codes, distinct = distinct_values(table.iloc[:, find_name(name, list(table.columns))])
        texts = [spelling(own) for own in distinct]
        if days := {
            value for value in values if day_of(value) == value
        }:  # each picks all its times
            texts = [
                day if day in days else t
                for day, t in zip(map(day_of, distinct), texts, strict=True)
            ]
        sizes = np.bincount(codes + 1, minlength=len(texts) + 1)[1:].tolist()
        is_wanted = [text in values for text in texts]
        for place, text in enumerate(texts):
            if is_wanted[place] or place <= _MOST_SHOWN:
                seen[name, text] += sizes[place]
        kept &= np.array([*is_wanted, keep_empty])[codes]
    return kept


def check_picked(where: Where, seen: Iterable[tuple[str, str]], rows: int) -> None:
    """A value that no row has is more likely a slip than a wish."""
    for name, values in where:
        known = sorted(text for column, text in seen if column == name)
        if lacking := [value for value in values if value not in known]:
            some = ", ".join(map(repr, known[:_MOST_SHOWN])) + ", ..." * (len(known) > _MOST_SHOWN)
            raise InputError(
                f"where (--where): no row has {lacking[0]!r} in column {name!r}, which has "
                f"{some or 'no values'}."
            )
    if where and not rows:
        raise InputError("where (--where): no row has all of those values at once.")

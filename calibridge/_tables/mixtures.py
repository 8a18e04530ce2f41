"""Tables that hold several things at once: training and test rows, or each of several models."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence

import pandas as pd

from calibridge._errors import InputError
from calibridge._tables.ids import FirstCells, first_cells_of
from calibridge._tables.names import folded

#: The rows by column, by its label and by outcome.
Mixtures = Counter[tuple[Hashable, str, str]]
_FITTED = re.compile(r"\s*(train(ing)?|in.sample|derivation|analysis|development)(.?set)?\s*", re.I)
_HELD_OUT = re.compile(
    r"\s*(test(ing)?|val(id(ation|ate)?)?|dev|eval(uation)?|hold.?out|held.?out|assessment|oot"
    r"|out.of.(sample|time)|calibration)(.?set)?\s*",
    re.I,
)
_MODEL = re.compile(
    r"(model|method|algorithm|learner|classifier|estimator|forecaster|wflow)(.?(name|id|type))?"
    r"|\.config",
    re.I,
)
#: So many columns, from either end, are looked at for the names of splits.
_LOOKED_AT = 100
_MOST_PAIRS = 100_000


def mixing_places(names: Sequence[Hashable], first_cells: FirstCells) -> list[int]:
    """Of the columns that may tell such things apart."""
    near = [i for i in range(len(names)) if min(i, len(names) - 1 - i) < _LOOKED_AT]
    splits = [i for i, cells in zip(near, first_cells(near), strict=True) if _are_splits(cells)]
    return splits + [i for i, name in enumerate(names) if _MODEL.fullmatch(str(name).strip())]


def _are_splits(cells: Sequence[object]) -> bool:
    return bool(cells) and all(
        isinstance(cell, str) and (_FITTED.fullmatch(cell) or _HELD_OUT.fullmatch(cell))
        for cell in cells
    )


def mixing_columns(table: pd.DataFrame, but: Sequence[Hashable]) -> list[pd.Series]:
    """`but` are those that the user has named, and so has thought of."""
    columns = (
        table.iloc[:, i] for i in mixing_places(table.columns.tolist(), first_cells_of(table))
    )
    return [column for column in columns if folded(column.name) not in map(folded, but)]


def count_mixtures(columns: Iterable[pd.Series], outcome: pd.Series) -> Mixtures:
    found = Mixtures()
    for column in columns:
        pairs = pd.DataFrame({"label": column.array, "outcome": outcome.array}).astype("string")
        if len(counts := pairs.value_counts(dropna=False)) <= _MOST_PAIRS:
            for (label, kind), rows in counts.to_dict().items():
                found[column.name, str(label).strip(), str(kind)] += rows
    return found


def refuse_mixtures(found: Mixtures) -> None:
    by_column: dict[Hashable, dict[str, dict[str, int]]] = {}
    for (name, label, outcome), rows in found.items():
        by_column.setdefault(name, {}).setdefault(label, {})[outcome] = rows
    for name, by_label in by_column.items():
        first, *others = by_label.values()
        held_out = sorted(filter(_HELD_OUT.fullmatch, by_label), key=lambda t: t.lower() != "test")
        if held_out and any(map(_FITTED.fullmatch, by_label)):
            raise InputError(
                f"Column {name!r} marks both training rows and others, and a model looks better "
                f"than it is on its training rows. {_pick(name, held_out[0])} To keep every row, "
                "give each value."
            )
        # Each has as many rows of each outcome.
        are_alike = others and sum(first.values()) > 1 and all(own == first for own in others)
        if are_alike and _MODEL.fullmatch(str(name).strip()):
            raise InputError(
                f"Column {name!r} names {len(by_label):,} models, which seem to score the same "
                f"cases. {_pick(name, min(by_label))} To compare them, give each its own column."
            )


def _pick(name: Hashable, value: str) -> str:
    flag = f"{name}={value}"
    return f"Pick the rows with where={ {name: value} } (--where {flag!r})."

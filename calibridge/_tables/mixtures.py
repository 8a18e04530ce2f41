"""Tables that hold several things at once: training and test rows, or each of several models."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence

import pandas as pd

from calibridge._errors import InputError
from calibridge._rows.outcomes import meaning
from calibridge._tables.ids import FirstCells, first_cells_of
from calibridge._tables.names import folded

#: The rows by column, by its label and by outcome.
Mixtures = Counter[tuple[Hashable, str, str]]
_FITTED = re.compile(r"\s*(train(ing)?|in.sample|derivation|analysis|development)(.?set)?\s*", re.I)
_HELD_OUT = re.compile(
    r"\s*(test(ing)?|val(id(ation|ate)?)?|dev|eval(uation)?|hold.?out|held.?out|assessment|oot"
    r"|out.of.(sample|time)|calibration)(.?set)?([\W_]*\d+)?\s*",
    re.I,
)
_MODEL = re.compile(
    r"(model|algorithm|learner|classifier|estimator|forecaster|wflow)(.?(name|id|type))?|\.config",
    re.I,
)
#: These may name something else, so their counts must be exactly alike.
_PERHAPS_MODEL = re.compile(r"method|variable|name", re.I)
_FLAG = re.compile(r"(is|in).?(train(ing)?|test|hold.?out|val(id(ation)?)?)(.?set)?|train", re.I)
#: Models that each have at least this share of the most rows are taken to score the same cases.
_NEARLY_ALL, _MOST_MODELS, _FEWEST_ROWS = 0.75, 100, 20
#: So many columns, from either end, are looked at for the names of splits.
_LOOKED_AT = 100
_MOST_PAIRS = 100_000


def mixing_places(names: Sequence[Hashable], first_cells: FirstCells) -> list[int]:
    """Of the columns that may tell such things apart."""
    near = [i for i in range(len(names)) if min(i, len(names) - 1 - i) < _LOOKED_AT]
    splits = [i for i, cells in zip(near, first_cells(near), strict=True) if _are_splits(cells)]
    kinds = _MODEL, _PERHAPS_MODEL, _FLAG
    return splits + [
        i for i in near if any(kind.fullmatch(str(names[i]).strip()) for kind in kinds)
    ]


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
        if column.iloc[: 10 * _MOST_MODELS].astype(str).nunique() > _MOST_MODELS:
            continue
        own, kinds = (of.astype(str) if of.dtype == object else of for of in (column, outcome))
        counts = pd.DataFrame({0: own.array, 1: kinds.array}).value_counts(dropna=False)
        for (label, kind), rows in counts[counts > 0].head(_MOST_PAIRS).to_dict().items():
            found[column.name, str(label).strip(), str(meaning(kind))] += rows
    return found


def refuse_mixtures(found: Mixtures, *, are_counts: bool) -> None:
    by_column: dict[Hashable, dict[str, dict[str, int]]] = {}
    for (name, label, outcome), rows in found.items():
        by_column.setdefault(name, {}).setdefault(label, {})[outcome] = rows
    for name, by_label in by_column.items():
        if (value := _held_out(str(name).strip(), [*by_label])) is not None:
            raise InputError(
                f"Column {name!r} marks both training rows and others, and a model looks better "
                f"than it is on its training rows. {_pick(name, value)} To keep every row, give "
                "each value."
            )
        if _are_models(str(name).strip(), [*by_label.values()], are_counts):
            raise InputError(
                f"Column {name!r} names {len(by_label):,} models, which seem to score the same "
                f"cases. {_pick(name, min(by_label))} To compare them, give each its own column. "
                "If the cases differ, give each value, or name the column as group (--group)."
            )


def _held_out(name: str, labels: list[str]) -> str | None:
    """The label of the rows to judge, if there are training rows too."""
    if _FLAG.fullmatch(name):
        flags = {meaning(label): label for label in labels}
        return flags[float("train" not in name.lower())] if flags.keys() == {0, 1} else None
    # Bankers develop a model on "dev", and test it out of time.
    is_bank = {"dev", "oot"} <= {label.lower() for label in labels}
    found = sorted(
        filter(_HELD_OUT.fullmatch, labels), key=lambda t: t.lower() not in ("test", "oot")
    )
    return found[0] if found and (is_bank or any(map(_FITTED.fullmatch, labels))) else None


def _are_models(name: str, outcomes: list[dict[str, int]], are_counts: bool) -> bool:
    """From each one's rows by outcome. Tables of counts have like rows whatever their cases."""
    sizes = [sum(own.values()) for own in outcomes]
    if not 2 <= len(sizes) <= _MOST_MODELS or min(sizes) < 2:
        return False
    are_alike = all(own == outcomes[0] for own in outcomes)
    if _MODEL.fullmatch(name):
        return are_alike or (not are_counts and min(sizes) >= _NEARLY_ALL * max(sizes))
    is_telling = len(outcomes[0]) > 1 and sizes[0] >= _FEWEST_ROWS
    return bool(_PERHAPS_MODEL.fullmatch(name)) and are_alike and is_telling


def _pick(name: Hashable, value: str) -> str:
    flag = f"{name}={value}"
    return f"Pick the rows with where={ {name: value} } (--where {flag!r})."

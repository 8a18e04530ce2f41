"""A feature's column in new rows, read as the kind of value that a rule was fitted to."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from calibridge._errors import InputError
from calibridge._numerics.arrays import Floats, Indices
from calibridge._rows.spelling import MISSING, spelling
from calibridge._tables.columns import column_of, describe, numbers_of
from calibridge._tables.dates import day_numbers
from calibridge._tables.frames import distinct_values
from calibridge._tables.loading import load_table
from calibridge._tables.numbers import is_currency
from calibridge._tables.segments import Cells, cells_under
from calibridge._tables.text_features import amounts_of, unit_of


def feature_columns(
    table: Any, names: Sequence[str], labels: Sequence[str]
) -> dict[str, pd.Series]:
    """Those that hold `labels` are kept as they are written."""
    if table is None or isinstance(table, np.ndarray | list | tuple | pd.Series):
        raise InputError(
            f"This rule needs each row's {', '.join(map(repr, names))}: pass a table with columns "
            "of those names as features."
        )
    if isinstance(table, Mapping):
        table = {name: [own] if pd.api.types.is_scalar(own) else own for name, own in table.items()}
    loaded = load_table(table, names, labels, keep_others=False)
    return {name: column_of(loaded, name) for name in names}


def feature_values(
    column: pd.Series, kind: str, places: Mapping[str, int], missing: Sequence[str], unit: str
) -> Floats:
    """Numbers, days since 1970, or the `places` of labels, with -1 for any other.

    NaN stands for what is missing, and for the words that files use for it, and these `missing`.
    """
    if kind == "number" and column.dtype.kind in "biufm":
        in_days = column / pd.Timedelta(days=1) if column.dtype.kind == "m" else column
        return in_days.to_numpy(float, na_value=np.nan)
    codes, distinct = distinct_values(column)
    texts = [spelling(value) for value in distinct]
    is_filled = [t in places or not (t.lower() in MISSING or t in missing) for t in texts]
    values, filled = np.full(len(texts) + 1, np.nan), np.flatnonzero(is_filled)
    if kind == "label":
        values[filled] = [places.get(texts[i], -1) for i in filled]
    elif len(filled):
        read = day_numbers if kind == "date" else partial(_numbers, unit=unit)
        values[filled] = read(pd.Series(distinct[filled], name=column.name))
    return values[codes]


def missing_words(cells: Cells, column: pd.Series) -> tuple[str, ...]:
    """Those that stood for a missing value in the column that gave these cells."""
    return tuple(
        sorted({*map(spelling, column[cells.codes == len(cells.tops)].dropna().unique())} - {""})
    )


class CellFinder:
    """Puts further rows of a feature in the cells that were made of `column`."""

    def __init__(self, cells: Cells, column: pd.Series) -> None:
        self.count, self._tops, self._is_ordered = len(cells.sizes), cells.tops, cells.is_ordered
        places = {label: place for place, label in enumerate(cells.labels)}
        self._reading = cells.kind, places, missing_words(cells, column), unit_of(column)

    def __call__(self, column: pd.Series) -> Indices:
        values = feature_values(column, *self._reading)
        if not self._is_ordered:  # the last cell of labels has all the rarest
            values[values < 0] = np.inf
        return cells_under(self._tops, values.clip(self._tops[0], self._tops[-1]))


def _numbers(written: pd.Series, unit: str) -> Floats:
    text = written.astype(str).str.strip()
    if (own := unit_of(text)) not in ("", unit) and (unit or not is_currency(own)):
        fitted = repr(unit) if unit else "no unit"
        raise InputError(f"{describe(written)} is in {own!r}, but was fitted with {fitted}.")
    amounts = amounts_of(text)
    return (numbers_of(text) if amounts is None else amounts).to_numpy(float)

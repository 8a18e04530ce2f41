"""Rows of a table of counts that call themselves totals, whether or not their sums agree."""

from collections.abc import Hashable, Sequence

import pandas as pd

from calibridge._errors import InputError

_TOTAL = r"\W*((grand|sub).?)?(total(s|e)?|totaal|gesamt|summe)\b.*"
#: Labels stand in the first columns of such a table.
_LOOKED_AT = 3


def label_places(names: Sequence[Hashable]) -> list[int]:
    return list(range(min(len(names), _LOOKED_AT)))


def refuse_named_totals(table: pd.DataFrame) -> None:
    for _, column in table.iloc[:, :_LOOKED_AT].items():
        if column.dtype.kind in "OU":
            labels = pd.Series(column.dropna().astype(str).unique(), dtype=object)
            if (is_total := labels.str.fullmatch(_TOTAL, case=False)).any() and not is_total.all():
                raise InputError(
                    f"Column {column.name!r} has a row called {labels[is_total].iloc[0]!r}, which "
                    "would count cases twice. Delete a row of totals, or else rename it."
                )

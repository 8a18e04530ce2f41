"""A table of costs from a file or a frame, with a row for each action."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from calibridge._errors import InputError, errors_about
from calibridge._tables.columns import numbers_of
from calibridge._tables.loading import file_of, load_table


def cost_mapping(given: Any) -> Any:
    """The actions are in the first of three columns, or else in a frame's index."""
    if isinstance(given, Mapping | list | tuple | int | float):
        return given
    table = load_table(given, (), (), keep_others=True)
    with errors_about(file_of(given) or "costs"):
        if isinstance(table.index, pd.RangeIndex):
            if table.shape[1] != 3:
                raise InputError(
                    "A table of costs needs a column of actions, and then one for each of the two "
                    f"outcomes; it has {[*table.columns]}."
                )
            table = table.set_axis(table.iloc[:, 0]).iloc[:, 1:]
        if table.index.hasnans or table.index.has_duplicates:
            raise InputError("Each action needs one row, and a name.")
        columns = {label: numbers_of(column) for label, column in table.items()}
        return pd.DataFrame(columns).astype(float).to_dict("index")

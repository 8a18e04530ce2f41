"""Long data frames: made from arrays with named axes, searched, and turned into records."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

Axes = dict[str, Any]


def tidy(axes: Mapping[str, Any], **columns: Any) -> pd.DataFrame:
    """One row for each combination of the axes' labels, the last axis running fastest."""
    shape = tuple(len(labels) for labels in axes.values())
    positions = np.indices(shape, sparse=True)
    keys = {
        name: pd.Index(labels).take(np.broadcast_to(position, shape).ravel())
        for (name, labels), position in zip(axes.items(), positions, strict=True)
    }
    values = {name: np.broadcast_to(column, shape).ravel() for name, column in columns.items()}
    return pd.DataFrame(keys | values)


def where(table: pd.DataFrame, **values: Any) -> pd.Series:
    """Whether each row has all these values in the columns named."""
    return (table[list(values)] == list(values.values())).all(axis=1)


def as_records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Rows for JSON, with None for what is not a finite number."""
    finite = table.replace([np.inf, -np.inf], np.nan)
    return finite.astype(object).where(finite.notna(), None).to_dict("records")

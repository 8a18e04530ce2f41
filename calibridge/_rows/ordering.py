"""Rows and clusters put in order by what they hold. What is then drawn by lot depends neither on
the order of a table nor on the names of its clusters.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from calibridge._numerics.arrays import Counts, Floats, Indices
from calibridge._rows.units import product


def ranks_by_content(columns: Iterable[Any], rows: int) -> Indices:
    """By the first column, with ties broken by the next. Only rows that are alike share a rank."""
    import pandas as pd

    ranks = np.zeros(rows, np.intp)
    for column in columns:
        values = column if column.dtype.kind in "biufmM" else column.astype(str)
        own = pd.factorize(values, sort=True)[0] + 1
        ranks = np.unique(ranks * (own.max() + 1) + own, return_inverse=True)[1]
        if ranks.max() == rows - 1:
            break
    return ranks


def numbered_by_content(
    units: Indices,
    outcomes: Counts,
    scores: Floats | None,
    cases: Floats | None,
    others: Iterable[Any],
) -> Indices:
    """New codes for the units. The `others` are columns, which are read only to break ties."""

    def sums(terms: Floats, rows: Indices | slice = slice(None)) -> Floats:
        # No order of whole numbers can change their sum.
        whole = product(np.rint(terms * 2.0**36), None if cases is None else cases[rows])
        return np.asarray(np.bincount(units[rows], whole, units.max() + 1), float)

    first = outcomes if scores is None else outcomes + scores.reshape(len(units), -1)[:, 0]
    # A curved function tells 0.1 and 0.3 from 0.2 twice, and round-off hardly moves its order.
    keys = sums(-1 / (np.pi + abs(first)))
    order, others = keys.argsort(), list(others)
    if others and (are_tied := np.diff(keys[order]) == 0).any():
        rows = np.flatnonzero(np.isin(units, [order[1:][are_tied], order[:-1][are_tied]]))
        ranks = ranks_by_content((column.take(rows) for column in (first, *others)), len(rows))
        order = np.lexsort([sums(np.cos(ranks**1.5), rows), keys])
    # In that order, units that are dealt out in turn would make groups that are too alike.
    codes = np.empty_like(order)
    codes[order[np.random.default_rng(0).random(len(order)).argsort()]] = np.arange(len(order))
    return codes[units]

"""The order in which a contest takes a table's rows, which is not the table's own."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from calibridge._numerics.arrays import Indices
from calibridge._rows.ordering import numbered_by_content, ranks_by_content
from calibridge._tables.columns import Columns
from calibridge._tables.spambase import is_spambase


def in_order(columns: Columns, content: Iterable[Any]) -> tuple[Columns, Indices]:
    """With clusters and groups numbered anew; and an order of the counted rows, by the `content`
    columns. Spambase keeps its own, on which the study's published splits rest.
    """
    sampling, kept = columns.sampling, columns.sampling.counted()
    outcomes = sampling.events[kept]
    if not columns.scores and is_spambase(outcomes):
        return columns, np.arange(len(outcomes))
    further = sampling.sampling_weight, *columns.amounts.values()
    content = [*content, outcomes, *(of[kept] for of in further if of is not None)]
    ranks = ranks_by_content(content, len(outcomes))
    units = sampling.clusters if columns.group_codes is None else columns.group_codes
    if units is not None:
        units = units.copy()
        units[kept] = numbered_by_content(units[kept], outcomes, None, None, [ranks])
        ranks = ranks_by_content([ranks, units[kept]], len(ranks))
        if columns.group_codes is None:
            columns = replace(columns, sampling=replace(sampling, clusters=units))
        else:
            columns = replace(columns, group_codes=units)
    # A model's own folds may be unshuffled, so it must not get sorted rows.
    return columns, np.random.default_rng(0).permutation(ranks.argsort(kind="stable"))

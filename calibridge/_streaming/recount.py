"""A second pass, for sums whose cells only the first could choose: features, and costs by row."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from calibridge._decisions.summed_stakes import stake_sums
from calibridge._numerics.arrays import Floats, Indices, Locator, by_blocks
from calibridge._rows.design import Design, WeightKind
from calibridge._rows.rows import Rows
from calibridge._streaming.batch import Batch, Census, batch_of
from calibridge._streaming.days import day_codes
from calibridge._streaming.request import Request
from calibridge._streaming.sums import Terms
from calibridge._streaming.tally import Totals
from calibridge._tables.feature_values import CellFinder


class Priced(NamedTuple):
    """Some rows of which regret is measured."""

    #: None for all rows.
    group: str | None
    part: str
    #: The oldest that its rows may be; or None for any.
    age: int | None


@dataclass(frozen=True)
class Recount:
    request: Request
    kind: WeightKind
    #: By part, the lowest score of each stratum.
    strata: Mapping[str, Floats] = field(default_factory=dict)
    features: Mapping[str, CellFinder] = field(default_factory=dict)
    #: Their own smooth curves, as from `risks_on_grid`.
    curves: Mapping[Priced, Floats] = field(default_factory=dict)
    #: Of each day.
    ages: Mapping[str, int] = field(default_factory=dict)


def recount_rows(table: pd.DataFrame, plan: Recount) -> Totals:
    """By feature and part, the sums by stratum and cell; and by `Priced`, the `stake_sums`."""
    found = Totals()
    if (batch := batch_of(table, plan.request, Census())) is None:
        return found
    terms = Terms.of(batch, plan.request.design)
    cells = {name: find(batch.columns[name]) for name, find in plan.features.items()}
    for part, lowest in plan.strata.items():
        scores, events = batch.parts[part]
        strata = by_blocks(Locator(lowest[1:]), scores, np.intp) if len(lowest) > 1 else 0
        for name, find in plan.features.items():
            joint, count = strata * find.count + cells[name], len(lowest) * find.count
            found[name, part] = terms.in_cells(joint, count, scores, events)
    if plan.curves:
        _add_stakes(found, batch, plan)
    return found


def _add_stakes(found: Totals, batch: Batch, plan: Recount) -> None:
    assert batch.costs is not None
    everyone = np.arange(len(batch.columns[plan.request.outcome]))
    members: dict[str | None, Indices] = {None: everyone}
    members |= {label: everyone[which] for label, which in batch.groups(plan.request.group)}
    if plan.ages:
        codes, days = day_codes(batch.columns[plan.request.date or ""])
        ages = np.array([plan.ages[day] for day in days])[codes]
    design = Design(batch.frequencies, batch.sampling_weights, kind=plan.kind)
    for priced, curve in plan.curves.items():
        own = members.get(priced.group, everyone[:0])
        if len(own := own if priced.age is None else own[ages[own] <= priced.age]):
            scores, events = batch.parts[priced.part]
            rows = Rows(scores[own], events[own].view(np.int8), design.take(own))
            found[priced] = stake_sums(rows, curve, batch.costs.take(own))

"""How often a rule has taken each decision, and whether that keeps to its limit."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from calibridge._cautions import caution
from calibridge._numerics.arrays import Floats
from calibridge._report.document import listing
from calibridge._rows.labels import code_groups, members_of
from calibridge._rules.record import RuleRecord
from calibridge._tables.names import folded

_WEIGHTS = "trials", "weight", "sampling_weight"
_MOST_NAMED = 5


class Workload:
    """A tally over batches."""

    def __init__(self, rule: RuleRecord) -> None:
        self._rule, self._limit = rule, rule._origin.constraints.max_rate
        self._counts: Counter[Any] = Counter()
        #: By group, if the limit holds in each: the rows, and the cases in all and acted on.
        self._loads: dict[str | None, Floats] = {}

    def weight_columns(self, names: list[str]) -> list[int]:
        """Where a table has those by which the rule's limit counted cases."""
        design = self._rule._origin.design if self._limit else {}
        wanted = {folded(design[role]) for role in _WEIGHTS if role in design}
        return [place for place, name in enumerate(names) if folded(name) in wanted]

    def add(self, decisions: NDArray[Any], groups: Any, cases: Floats) -> None:
        self._counts.update(pd.Series(decisions).value_counts(sort=False).to_dict())
        members: Any = [(None, slice(None))] if self._limit else []
        if members and groups is not None and not self._rule._origin.constraints.are_shared:
            codes, labels = code_groups(groups, self._rule._parts)
            members = zip(labels, members_of(codes), strict=True)
        for label, rows in members:
            load = np.array([len(own := cases[rows]), own.sum(), own @ decisions[rows]])
            self._loads[label] = self._loads.get(label, 0) + load

    def totals(self) -> dict[Any, int]:
        return dict(sorted(self._counts.items()))

    def mention(self) -> None:
        """The limit is rounded up to a whole case, since no rule can act on part of one."""
        beyond = [
            f"{acted / cases:.1%} of the {'rows' if cases == rows else 'cases'}"
            + ("" if label is None else f" in group {label!r}")
            for label, (rows, cases, acted) in self._loads.items()
            if acted - self._limit * cases > min(cases / rows, 1) * (1 - 1e-9)
        ]
        if beyond:
            shown = beyond[:_MOST_NAMED] + ["so on"] * (len(beyond) > _MOST_NAMED)
            caution(
                "rate_exceeded",
                f"The rule acted on {listing(shown)}, which breaks its max_rate of "
                f"{self._limit:g}. That limit holds on average, for rows like those that it was "
                "fitted to. If the scores have shifted, fit it again.",
            )

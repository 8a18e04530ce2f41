"""How often a rule has taken each decision, and whether that keeps to its limit."""

import math
from collections import Counter
from typing import Any

import pandas as pd
from numpy.typing import NDArray

from calibridge._cautions import caution
from calibridge._report.document import listing
from calibridge._rows.labels import code_groups, members_of
from calibridge._rules.record import RuleRecord

_MOST_NAMED = 5


class Workload:
    """A tally over batches, by group and decision."""

    def __init__(self, rule: RuleRecord) -> None:
        self._limit = rule._origin.constraints.max_rate
        self._is_by_group = bool(self._limit) and not rule._origin.constraints.are_shared
        self._known = rule._parts
        self._counts: dict[str | None, Counter[Any]] = {}

    def add(self, decisions: NDArray[Any], groups: Any) -> None:
        members: Any = [(None, slice(None))]
        if groups is not None and self._is_by_group:
            codes, labels = code_groups(groups, self._known)
            members = zip(labels, members_of(codes), strict=True)
        for label, rows in members:
            found = pd.Series(decisions[rows]).value_counts(sort=False).to_dict()
            self._counts.setdefault(label, Counter()).update(found)

    def totals(self) -> dict[Any, int]:
        return dict(sorted(sum(self._counts.values(), Counter()).items()))

    def mention(self) -> None:
        """A share of a few rows is rounded up, since no rule can act on part of one."""
        if (limit := self._limit) is None:
            return
        beyond = [
            f"{own[1]:,} of {own.total():,} rows ({own[1] / own.total():.1%})"
            + ("" if label is None else f" in group {label!r}")
            for label, own in self._counts.items()
            if own[1] > math.ceil(limit * own.total() - 1e-9)
        ]
        if beyond:
            shown = beyond[:_MOST_NAMED] + ["so on"] * (len(beyond) > _MOST_NAMED)
            caution(
                "rate_exceeded",
                f"The rule acted on {listing(shown)}, which breaks its max_rate of {limit:g}. That "
                "limit holds on average, for rows like those that it was fitted to. If the scores "
                "have shifted, fit it again.",
            )

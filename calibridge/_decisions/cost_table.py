"""What each of several actions costs, with the event and without it."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from calibridge._errors import InputError
from calibridge._numerics.arrays import Counts, Floats
from calibridge._rows import checks
from calibridge._rows.outcomes import meaning
from calibridge._rows.spelling import spelling

MOST_ACTIONS = 100


@dataclass(frozen=True)
class CostTable:
    """It has those methods of `Costs` that a rule needs. No cost varies by row."""

    #: The outcomes' labels. Once the event is known, it is the last.
    labels: tuple[str, ...]
    by_action: dict[str, tuple[float, ...]]

    @classmethod
    def checked(cls, given: Any) -> "CostTable":
        rows: list[Any] = list(given.values()) if isinstance(given, Mapping) else [None]
        if not all(isinstance(row, Mapping) for row in rows):
            raise InputError(
                "costs must be a table of actions by outcomes, such as "
                "{'approve': {0: 0, 1: 10}, 'decline': {0: 1, 1: 0}}."
            )
        if not 2 <= len(rows) <= MOST_ACTIONS:
            raise InputError(f"costs must have 2 to {MOST_ACTIONS} actions; got {len(rows):,}.")
        labels, by_action = {meaning(label): spelling(label) for label in rows[0]}, {}
        for name, row in given.items():
            if not (action := str(name)).strip() or action in by_action:
                raise InputError(f"Each action in costs needs a name of its own; got {name!r}.")
            own = {meaning(label): cost for label, cost in row.items()}
            if len(row) != 2 or len(own) != 2 or own.keys() != labels.keys():
                raise InputError(
                    "Every action needs a cost for the same two outcomes, the event and its "
                    f"absence; {action!r} has {[*row]}."
                )
            most = checks.LARGEST_NUMBER
            by_action[action] = tuple(
                checks.as_real(own[key], f"The cost of {action!r} for {label!r}", -most, most)
                for key, label in labels.items()
            )
        return cls(tuple(labels.values()), by_action)

    def for_event(self, event: Any, non_events: list[Any]) -> "CostTable":
        """`non_events` are the other labels that are known to occur."""
        known = list(map(meaning, self.labels))
        for wanted in filter(None, [[event], non_events]):
            if not any(meaning(label) in known for label in wanted):
                raise InputError(
                    f"costs has no column for the outcome {wanted[0]!r}; it has {[*self.labels]}."
                )
        step = 1 if meaning(event) == known[-1] else -1
        return CostTable(self.labels[::step], {a: row[::step] for a, row in self.by_action.items()})

    @property
    def amounts(self) -> dict[str, dict[str, float]]:
        return {a: dict(zip(self.labels, row, strict=True)) for a, row in self.by_action.items()}

    @property
    def varying(self) -> dict[str, Any]:
        return {}

    def filled(self, values: Mapping[str, Floats]) -> Self:
        return self

    def take(self, which: object) -> Self:
        return self

    @property
    def dearest(self) -> float:
        return max(map(max, self.by_action.values()))

    def at_stake(self, outcomes: Counts) -> Floats:
        return np.ptp(list(self.by_action.values()), axis=0)[outcomes]

    def incurred(self, outcomes: Counts, actions: NDArray[Any]) -> Floats:
        costs = np.empty(len(outcomes))
        for action, row in self.by_action.items():
            chosen = actions == action
            costs[chosen] = np.take(row, outcomes[chosen])
        return costs

    def cheapest(self) -> tuple[list[str], list[float]]:
        """The best action as the probability rises from 0, and where each gives way to the next.

        Expected costs are lines, and these are their lower edge, in exact arithmetic. At a tie the
        later one is taken, as at any cut-off. Of two equal rows, the first stands for both.
        """
        start = {action: Fraction(row[0]) for action, row in self.by_action.items()}
        slope = {action: Fraction(row[1]) - start[action] for action, row in self.by_action.items()}
        actions = [min(start, key=lambda action: (start[action], slope[action]))]
        cuts: list[float] = []
        while True:
            now = actions[-1]
            crossings = {
                action: ((start[action] - start[now]) / (slope[now] - own), own)
                for action, own in slope.items()
                if own < slope[now]
            }
            if not crossings or min(crossings.values())[0] >= 1:
                return actions, cuts
            actions.append(min(crossings, key=crossings.__getitem__))
            cuts.append(float(crossings[actions[-1]][0]))

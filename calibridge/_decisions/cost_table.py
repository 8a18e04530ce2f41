"""What each of several actions costs, for each outcome."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from calibridge._errors import InputError
from calibridge._numerics.arrays import Counts, Floats
from calibridge._rows import checks
from calibridge._rows.class_checks import positions_among
from calibridge._rows.outcomes import meaning
from calibridge._rows.spelling import spelling

#: With several classes, there may be one more for each.
MOST_ACTIONS = 100


@dataclass(frozen=True)
class CostTable:
    """It has those methods of `Costs` that a rule needs. No cost varies by row."""

    #: The outcomes' labels. Once the event is known, it is the last.
    labels: tuple[str, ...]
    by_action: dict[str, tuple[float, ...]]
    #: Or else the labels are the classes of a matrix of scores, in its order.
    has_event: bool = True

    @classmethod
    def checked(cls, given: Any) -> "CostTable":
        rows: list[Any] = list(given.values()) if isinstance(given, Mapping) else [None]
        if not all(isinstance(row, Mapping) for row in rows):
            raise InputError(
                "costs must be a table of actions by outcomes, such as "
                "{'approve': {0: 0, 1: 10}, 'decline': {0: 1, 1: 0}}."
            )
        labels = [spelling(label) for label in rows[0]] if rows else []
        most = MOST_ACTIONS + len(labels) * (len(labels) > 2)
        if not 2 <= len(rows) <= most:
            raise InputError(f"costs must have 2 to {most:,} actions; got {len(rows):,}.")
        by_action = {}
        for name, row in given.items():
            if not (action := str(name)).strip() or action in by_action:
                raise InputError(f"Each action in costs needs a name of its own; got {name!r}.")
            is_alike = [*row] == [*rows[0]] and len(set(labels)) == len(labels)
            positions = range(len(row)) if is_alike else positions_among(row, labels)
            if sorted(positions) != list(range(len(labels))):
                raise InputError(
                    f"Every action needs one cost for each of the same outcomes; {action!r} has "
                    f"{[*row]}."
                )
            own, limit = dict(zip(positions, row.values(), strict=True)), checks.LARGEST_NUMBER
            by_action[action] = tuple(
                checks.as_real(own[i], f"The cost of {action!r} for {label!r}", -limit, limit)
                for i, label in enumerate(labels)
            )
        return cls(tuple(labels), by_action)

    def for_classes(self, classes: Sequence[str]) -> "CostTable":
        positions = positions_among(self.labels, classes)
        if sorted(positions) != list(range(len(classes))):
            raise InputError(
                f"costs needs one column for each of the classes {[*classes]}; it has "
                f"{[*self.labels]}."
            )
        order = np.argsort(positions)
        by_action = {a: tuple(np.take(row, order).tolist()) for a, row in self.by_action.items()}
        return CostTable(tuple(classes), by_action, has_event=False)

    def for_event(self, event: Any, non_events: list[Any]) -> "CostTable":
        """`non_events` are the other labels that are known to occur."""
        known = list(map(meaning, self.labels))
        if len(known) != 2 or known[0] == known[1]:
            raise InputError(
                "With one score, costs needs two outcomes, the event and its absence; it has "
                f"{[*self.labels]}."
            )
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

    def contenders(self) -> list[str]:
        """The actions that are taken at some probabilities."""
        if self.has_event:
            return self.cheapest()[0]
        firsts = {row: action for action, row in reversed(self.by_action.items())}
        table = np.array(list(firsts))
        found = {action for i, action in enumerate(firsts.values()) if _is_ever_best(table, i)}
        return [action for action in self.by_action if action in found]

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


def _is_ever_best(table: Floats, row: int) -> bool:
    """Whether some probabilities of the columns put this row's mean below every other's."""
    leads = np.delete(table, row, axis=0) - table[row]
    if (leads > 0).all(axis=0).any():
        return True
    from scipy.optimize import linprog

    leads /= abs(leads).max(axis=1, keepdims=True)
    # The unknowns are the probabilities, and then the least lead, which is to be greatest.
    is_lead, bounds = np.arange(table.shape[1] + 1) == table.shape[1], np.zeros(len(leads))
    shortfalls = np.column_stack([-leads, np.ones(len(leads))])
    best = linprog(-1.0 * is_lead, shortfalls, bounds, [~is_lead], [1])
    return bool(best.success and best.x[-1] > 1e-9)

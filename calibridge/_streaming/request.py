"""What is to be kept of a streamed table."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from calibridge._decisions.costs import Costs
from calibridge._tables.design_columns import DesignColumns
from calibridge._tables.ids import FirstCells, names_person
from calibridge._tables.mixtures import mixing_places
from calibridge._tables.names import folded

#: Of the odds, from the break-even probability to each further cut.
_DOUBLINGS = (0.25, 0.5, 1, 1.5, 2, 3, 4, 6, 10)


@dataclass(frozen=True)
class Request:
    outcome: str
    scores: tuple[str, ...]
    design: DesignColumns
    group: tuple[str, ...]
    pos_label: Hashable | None
    n_bins: int = 10
    date: str | None = None
    costs: Costs | None = None
    features: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()
    #: With classes, the name of the top label's part.
    top_label: str = ""
    #: The further columns that may tell training rows from others, or one model from another.
    mixing: tuple[str, ...] = ()
    #: A further column that may show one person's rows.
    person: str | None = None

    def watching(self, names: Sequence[Any], first_cells: FirstCells) -> "Request":
        """With the `mixing` columns and the `person` of a table."""
        named = {*map(folded, self.names)}
        found = (names[i] for i in mixing_places(names, first_cells))
        mixing = tuple(name for name in found if folded(name) not in named)
        persons = [
            n for n in names if names_person(n) and folded(n) not in map(folded, self._numbers)
        ]
        # Beside a patient's number, a plain "id" is likelier that of the row.
        person = max(persons, key=len) if persons and self.design.needs_ids else None
        return replace(self, mixing=mixing, person=person)

    @property
    def parts(self) -> tuple[str, ...]:
        """The two-class models that are counted."""
        return (self.top_label, *self.scores) if self.classes else self.scores

    @property
    def cost_columns(self) -> dict[str, str]:
        return self.costs.varying if self.costs else {}

    @property
    def cuts(self) -> tuple[float, ...]:
        """The break-even probability, and other cut-offs at which a day's regret is measured."""
        if self.costs is None or self.costs.varying:
            return ()
        at = self.costs.bayes_threshold
        # Rounded, since machines of one cluster may differ in the last digit of a power.
        factors = (2.0 ** (side * step) for side in (-1, 1) for step in _DOUBLINGS)
        return tuple(sorted([at, *(float(f"{at / (at + f * (1 - at)):.12g}") for f in factors)]))

    @property
    def _numbers(self) -> tuple[str | None, ...]:
        weights = self.design.weight, self.design.sampling_weight, self.design.trials
        return self.outcome, *self.scores, *weights, *self.cost_columns.values()

    @property
    def complete(self) -> list[str]:
        """The columns in which a row may lack no value."""
        named = *self._numbers, *self.group, self.date
        named += self.design.predicted, *dict(self.design.where)
        return [name for name in dict.fromkeys(named) if name is not None]

    @property
    def labels(self) -> list[str]:
        """The columns that are kept as they are written."""
        further = [name for name, _ in self.design.where if name not in self._numbers]
        named = [*self.group, self.date, *further, *self.mixing, self.person, self.design.predicted]
        named += [self.outcome] * bool(self.classes or self.design.predicted)
        return [name for name in named if name is not None]

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.complete, *self.labels, *self.features]))

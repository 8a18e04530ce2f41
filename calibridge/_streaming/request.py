"""What is to be kept of a streamed table."""

from collections.abc import Hashable
from dataclasses import dataclass

from calibridge._decisions.costs import Costs
from calibridge._tables.design_columns import DesignColumns

#: Of the odds, from the break-even probability to each further cut.
_DOUBLINGS = (0.25, 0.5, 1, 1.5, 2, 3, 4, 6, 10)


@dataclass(frozen=True)
class Request:
    outcome: str
    scores: tuple[str, ...]
    design: DesignColumns
    group: str | None
    pos_label: Hashable | None
    n_bins: int = 10
    date: str | None = None
    costs: Costs | None = None
    features: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()
    #: With classes, the name of the top label's part.
    top_label: str = ""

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
    def complete(self) -> list[str]:
        """The columns in which a row may lack no value."""
        weights = self.design.weight, self.design.sampling_weight, self.design.trials
        named = self.outcome, *self.scores, *weights, *self.cost_columns.values()
        return [name for name in dict.fromkeys([*named, self.group, self.date]) if name is not None]

    @property
    def labels(self) -> list[str]:
        """The columns that are kept as they are written."""
        further = [name for name, _ in self.design.where if name not in self.complete]
        named = self.group, self.date, *further, *[self.outcome] * bool(self.classes)
        return [name for name in named if name is not None]

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.complete, *self.labels, *self.features]))

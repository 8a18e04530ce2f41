"""What each of the four outcomes of a decision costs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from calibridge._errors import InputError
from calibridge._numerics.arrays import Counts, Flags, Floats, Indices
from calibridge._numerics.confusion import Cutoffs, errors_at
from calibridge._numerics.sorted_scores import SortedScores
from calibridge._rows import checks

ROLES = ("cost_fp", "cost_fn", "cost_tp", "cost_tn")


@dataclass(frozen=True)
class Costs:
    """Of acting on a non-event, missing an event, acting on an event and sparing a non-event.

    Each is a number or an array with a value for each row. In a rule, a column's name stands in
    for the array until `filled` is given it.
    """

    fp: Any
    fn: Any
    tp: Any = 0.0
    tn: Any = 0.0

    @classmethod
    def checked(cls, cost_fp: Any, cost_fn: Any, cost_tp: Any = 0, cost_tn: Any = 0) -> "Costs":
        """From numbers."""
        return cls._of(dict(zip(ROLES, (cost_fp, cost_fn, cost_tp, cost_tn), strict=True)), {})

    @classmethod
    def named(cls, *amounts: Any) -> "Costs":
        """From numbers and names of columns, in the order of `ROLES`."""
        given = dict(zip(ROLES, amounts, strict=True))
        if arrays := [role for role, cost in given.items() if np.ndim(cost)]:
            raise InputError(f"{arrays[0]} takes a number or a column's name, not its values.")
        return cls._of(given, {role: c for role, c in given.items() if isinstance(c, str)})

    @classmethod
    def by_row(cls, *amounts: Any) -> "Costs":
        """From numbers and arrays, in the order of `ROLES`."""
        given = dict(zip(ROLES, amounts, strict=True))
        arrays = {role: as_row_costs(c, role, role) for role, c in given.items() if np.ndim(c)}
        checks.check_same_length(arrays)
        return cls._of(given, arrays)

    @classmethod
    def _of(cls, given: dict[str, Any], varying: dict[str, Any]) -> "Costs":
        amounts, limit = dict(varying), checks.LARGEST_NUMBER
        for error, right in (("cost_fp", "cost_tn"), ("cost_fn", "cost_tp")):
            if right not in varying:
                amounts[right] = checks.as_real(given[right], right, -limit, limit)
            if error in varying:
                continue
            if right not in varying and amounts[right] == 0:
                amounts[error] = checks.as_positive(given[error], error)
                continue
            amounts[error] = checks.as_real(given[error], error, 0, limit)
            if right not in varying and amounts[error] <= amounts[right]:
                raise InputError(
                    f"{error} must be above {right}, or the wrong decision is never the dearer; "
                    f"got {amounts[error]:g} and {amounts[right]:g}."
                )
        costs = cls(*(amounts[role] for role in ROLES))
        if not varying:
            checks.as_real(costs.ratio, "The cost ratio", 1e-12, 1e12)
        return costs

    @property
    def amounts(self) -> dict[str, Any]:
        return dict(zip(ROLES, (self.fp, self.fn, self.tp, self.tn), strict=True))

    @property
    def varying(self) -> dict[str, Any]:
        """The names or arrays, by role."""
        return {role: c for role, c in self.amounts.items() if isinstance(c, str | np.ndarray)}

    def filled(self, values: Mapping[str, Floats]) -> "Costs":
        return Costs(*{**self.amounts, **values}.values())

    def take(self, which: Indices | Flags | slice) -> "Costs":
        return self.filled({role: values[which] for role, values in self.varying.items()})

    @property
    def prices(self) -> tuple[Any, Any]:
        """What a false alarm loses, and what a miss loses, beside the right decision."""
        return self.fp - self.tn, self.fn - self.tp

    @property
    def ratio(self) -> Any:
        alarm, miss = self.prices
        return alarm / miss

    @property
    def is_open(self) -> Any:
        """Whether the better action depends on the outcome, in the usual direction."""
        alarm, miss = self.prices
        return (alarm > 0) & (miss > 0)

    @property
    def has_earnings(self) -> bool:
        return bool(min(np.min(self.tp), np.min(self.tn)) < 0)

    def earnings(self, outcomes: Counts) -> Floats:
        """What the right decision earns in each row. With that added, earnings forgone count as a
        cost, and no cost is below 0. Shares are of such costs, as net ones can come to nothing.
        """
        return outcomes * np.maximum(-self.tp, 0) + (1 - outcomes) * np.maximum(-self.tn, 0)

    @property
    def bayes_threshold(self) -> Any:
        """``(fp - tn) / (fp - tn + fn - tp)``, at which `gain` is 0 (Elkan, 2001)."""
        alarm, miss = self.prices
        if not self.varying:
            return alarm / (alarm + miss)
        alarm, miss = np.broadcast_arrays(alarm, miss)
        if backward := np.count_nonzero((alarm < 0) & (miss < 0)):
            raise InputError(
                f"In {checks.count(backward, 'row')} both wrong decisions cost less than the right "
                "ones, so no cut-off is the cheapest."
            )
        thresholds = np.where(miss < 0, np.inf, 0.0)
        return np.divide(alarm, alarm + miss, out=thresholds, where=(alarm > 0) & (miss >= 0))

    def gain(self, probabilities: Floats | Counts, markup: float = 1.0) -> Floats:
        """What acting is expected to save. R and SQL do the same steps in the same order."""
        alarm, miss = self.prices
        return probabilities * miss - (1 - probabilities) * (alarm * markup)

    @property
    def dearest(self) -> float:
        return np.inf if self.varying else max(self.fp, self.fn)

    def at_stake(self, outcomes: Counts) -> Floats:
        """What the worse decision adds to each row's cost."""
        return abs(self.gain(outcomes))

    def incurred(self, outcomes: Counts, acts: Flags) -> Floats:
        """Each row's cost."""
        return np.where(
            outcomes > 0, np.where(acts, self.tp, self.fn), np.where(acts, self.fp, self.tn)
        )

    def best_threshold(self, view: SortedScores) -> float:
        return Cutoffs(view).best(self.ratio)

    def at_threshold(self, view: SortedScores, threshold: float) -> float:
        """The mean cost of acting when ``score >= threshold``, for costs that do not vary."""
        false_positives, missed = errors_at(view, view.scores.searchsorted(np.array([threshold])))
        errors = (self.fp - self.tn) * false_positives[0] + (self.fn - self.tp) * missed[0]
        unavoidable = self.tp * view.total_events + self.tn * (view.total_rows - view.total_events)
        return float(errors + unavoidable) / view.total_rows


def as_row_costs(values: ArrayLike, name: str, role: str) -> Floats:
    """A right decision may earn, which is a negative cost. An error may not."""
    costs = checks.as_numbers(values, name)
    if role in ("cost_fp", "cost_fn") and (negative := np.count_nonzero(costs < 0)):
        raise InputError(
            f"{name} has {checks.count(negative, 'negative value')}, and the cost of an error "
            "cannot be below 0."
        )
    return costs

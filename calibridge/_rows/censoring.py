"""Outcomes at a horizon, when some rows were lost to follow-up before it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from calibridge._errors import InputError
from calibridge._numerics.arrays import Counts, Flags, Floats, Indices, running_total
from calibridge._rows.design import Design, Selection
from calibridge._rows.survey import Survey

if TYPE_CHECKING:
    from calibridge._numerics.cells import Cells
    from calibridge._rows.redraws import Redraws
    from calibridge._rows.rows import Rows


@dataclass(frozen=True)
class Censored(Design):
    """A row whose outcome is known also stands for those lost, by Kaplan-Meier's weights."""

    weights: Floats
    #: How the rows were drawn, before any was lost.
    cohort: Survey
    is_lost: Flags
    #: The number of distinct times of loss at which each row was at risk of being lost.
    exposure: Indices
    #: At each of those times: the share lost, and the weight of the rows that went on.
    hazards: Floats
    remaining: Floats

    @classmethod
    def at(cls, horizon: float, times: Floats, events: Counts, cohort: Survey) -> "Censored":
        """Of rows of which at least one was lost."""
        if times.max() < horizon:
            raise InputError(
                f"No row was followed up to the horizon, {horizon:g}: the longest follow-up is "
                f"{times.max():g}."
            )
        is_lost = (times < horizon) & (events == 0)
        # At a tied time, events come first.
        return cls._of(np.unique(times[is_lost]).searchsorted(times) + is_lost, is_lost, cohort)

    @classmethod
    def _of(cls, exposure: Indices, is_lost: Flags, cohort: Survey) -> "Censored":
        drawn = np.ones(len(exposure)) if cohort.weights is None else cohort.weights
        lost = np.bincount(exposure, drawn * is_lost)[1:]
        at_risk = _beyond(exposure, drawn, len(lost))
        kept = np.append(1, np.cumprod(1 - lost / at_risk))
        weights = np.where(is_lost, 0, drawn / kept[exposure])
        return cls(weights, cohort, is_lost, exposure, lost / at_risk, at_risk - lost)

    @property
    def repeats(self) -> Floats | None:
        return self.cohort.repeats

    @property
    def drawn_weights(self) -> Floats | None:
        return self.cohort.weights

    @property
    def _fixed(self) -> Survey:
        return Survey(self.weights, self.cohort.clusters, self.cohort.cases)

    def take(self, which: Selection) -> Survey:
        return self._fixed.take(which)

    def unit_totals(self, terms: Floats, everyone: Floats | None = None) -> Floats:
        """Allows for the weights' being estimated, which lowers a variance."""
        return self.cohort.unit_totals(self._completed(terms), everyone)

    def _completed(self, terms: Floats) -> Floats:
        """A value for every row drawn, lost or not, with the same weighted sum as `terms`."""
        weighted, drawn = self.weights * terms, self.cohort.weights
        # The mean term among those who went on is what a lost row is taken to have had.
        imputed = _beyond(self.exposure, weighted, len(self.hazards)) / self.remaining
        parts = weighted if drawn is None else weighted / drawn
        parts = parts + self.is_lost * np.append(0, imputed)[self.exposure]
        return parts - running_total(imputed * self.hazards)[self.exposure]

    @property
    def as_drawn(self) -> Survey:
        return self.cohort

    def outcomes_among(self, chosen: Flags, outcomes: Counts) -> Floats:
        """By the chosen rows' own Kaplan-Meier curve; NaN if that ends before the horizon."""
        is_lost, values = self.is_lost[chosen], outcomes * 1.0
        if not is_lost.any():
            return values
        if (is_lost | (outcomes[chosen] > 0)).all():
            return values * np.nan
        if chosen.all():
            return self._completed(values)
        # The times at which a chosen row was lost are numbered afresh, which needs no sort.
        exposure = self.exposure[chosen]
        renumbered = (np.bincount(exposure, is_lost) > 0).cumsum()[exposure]
        part = Censored._of(renumbered, is_lost, self.cohort.take(chosen))
        values[chosen] = part._completed(values[chosen])
        return values

    def effective_units(self, chosen: Flags) -> float:
        return self._fixed.effective_units(chosen)

    def _cases(self, chosen: Flags) -> float:
        return self.cohort._cases(chosen)

    def redraws(self, rows: "Rows", cells: "Cells", fitted: Floats | None = None) -> "Redraws":
        return rows.counted.design.redraws(rows.counted, cells, fitted)

    def deal(
        self, outcomes: Counts, generator: np.random.Generator
    ) -> tuple[Indices | slice, Design, Indices]:
        return self._fixed.deal(outcomes, generator)


def _beyond(exposure: Indices, values: Floats, times: int) -> Floats:
    """At each time of loss, the sum of the values of the rows at risk."""
    return np.bincount(exposure, values, times + 1)[::-1].cumsum()[::-1][1:].astype(float)

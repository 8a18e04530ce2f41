"""How each row's outcome came to be known, and the weight that it gains from those that did not."""

from abc import ABC, abstractmethod

import numpy as np

from calibridge._errors import InputError
from calibridge._numerics.arrays import Counts, Flags, Floats, Indices, running_total
from calibridge._rows.design import Selection
from calibridge._rows.units import product


class FollowUp(ABC):
    """Made for some rows and the weights that they were `drawn` with, and for no others."""

    #: A factor of each row's weight, which is 0 if its outcome is not known. None for 1.
    weights: Floats | None
    #: Whatever else of a row those weights depend on.
    times: Floats | None

    @abstractmethod
    def take(self, which: Selection, drawn: Floats | None) -> "FollowUp":
        """Derived afresh, from these rows alone."""

    @abstractmethod
    def completed(self, values: Floats) -> Floats:
        """A value for every row, as if none were lost. Any design can then give their errors."""

    @abstractmethod
    def completed_among(self, chosen: Flags, values: Floats) -> Floats:
        """As `completed`, from and for the chosen rows alone; NaN if they cannot say."""


class Complete(FollowUp):
    """Every outcome is known."""

    weights = times = None

    def take(self, which: Selection, drawn: Floats | None) -> FollowUp:
        return self

    def completed(self, values: Floats) -> Floats:
        return values

    def completed_among(self, chosen: Flags, values: Floats) -> Floats:
        return values


class KaplanMeier(FollowUp):
    """A row with a known outcome weighs ``1 / G``, for Kaplan and Meier's chance G of not being
    lost before then: inverse probability of censoring weighting.
    """

    weights: Floats
    times: Floats

    def __init__(
        self, horizon: float, times: Floats, is_lost: Flags, exposure: Indices, drawn: Floats | None
    ) -> None:
        """`exposure` counts the distinct times of loss at which each row was at risk of it."""
        if times.max() < horizon:
            raise InputError(
                f"No row was followed up to the horizon, {horizon:g}: the longest follow-up is "
                f"{times.max():g}."
            )
        self.horizon, self.times, self.is_lost = horizon, times, is_lost
        self._exposure, self._drawn = exposure, drawn
        lost = np.bincount(exposure, product(is_lost.astype(float), drawn))[1:]
        at_risk = self._among_those_at_risk(np.ones(len(times)))
        self._hazards, self._remaining = lost / at_risk, at_risk - lost
        self.weights = ~is_lost / np.append(1, np.cumprod(1 - self._hazards))[exposure]

    def _among_those_at_risk(self, values: Floats) -> Floats:
        """At each time of loss, the sum of the values as drawn."""
        return np.bincount(self._exposure, product(values, self._drawn))[::-1].cumsum()[::-1][1:]

    def take(self, which: Selection, drawn: Floats | None) -> FollowUp:
        is_lost, exposure = self.is_lost[which], self._exposure[which]
        if not is_lost.any():
            return Complete()
        # The times at which one of these rows was lost are numbered afresh, which needs no sort.
        exposure = (np.bincount(exposure, is_lost) > 0).cumsum()[exposure]
        return KaplanMeier(self.horizon, self.times[which], is_lost, exposure, drawn)

    def completed(self, values: Floats) -> Floats:
        """``w v + ∫ m dM``, for the martingale M of loss and the mean m of the rows that went on.

        The integral allows for the weights' being estimated, which lowers a variance.
        """
        weighted = self.weights * values
        imputed = self._among_those_at_risk(weighted) / self._remaining
        weighted += self.is_lost * np.append(0, imputed)[self._exposure]
        return weighted - running_total(imputed * self._hazards)[self._exposure]

    def completed_among(self, chosen: Flags, values: Floats) -> Floats:
        if chosen.all():
            return self.completed(values)
        try:
            own = self.take(chosen, None if self._drawn is None else self._drawn[chosen])
        except InputError:  # their curve ends before the horizon
            return values * np.nan
        values = values.copy()
        values[chosen] = own.completed(values[chosen])
        return values


def followed_to(horizon: float, times: Floats, events: Counts, drawn: Floats | None) -> FollowUp:
    """`times` are those of the event, if one was seen, or else of the loss."""
    is_lost = (times < horizon) & (events == 0)
    if not is_lost.any():
        return Complete()
    # At a tied time, events come first.
    exposure = np.unique(times[is_lost]).searchsorted(times) + is_lost
    return KaplanMeier(horizon, times, is_lost, exposure, drawn)

"""How each row's outcome came to be known, and the weight that it gains from those that did not."""

from abc import ABC, abstractmethod

import numpy as np

from calibridge._errors import InputError
from calibridge._numerics.arrays import Flags, Floats, running_total
from calibridge._numerics.hazards import sums_from
from calibridge._rows.censoring import Censoring
from calibridge._rows.design import Selection
from calibridge._rows.units import product


class FollowUp(ABC):
    """Made for some rows and the weights that they were `drawn` with, and for no others."""

    #: A factor of each row's weight, which is 0 if its outcome is not known. None for 1.
    weights: Floats | None
    #: Whatever else of a row those weights depend on.
    times: Floats | None
    #: Each row's chance of not being lost before the horizon, if those differ.
    censoring_survival: Floats | None = None
    #: The share of the rows that the known ones stand for. Only a model of loss moves it from 1.
    represented = 1.0

    @property
    def positivity_violation(self) -> float:
        """The share for which no known row stands."""
        return max(1 - self.represented, 0.0)

    @abstractmethod
    def take(self, which: Selection, drawn: Floats | None) -> "FollowUp":
        """Derived afresh, from these rows alone."""

    @abstractmethod
    def completed(self, values: Floats) -> Floats:
        """A value for every row, as if none were lost. Any design can then give their errors."""

    @abstractmethod
    def events_among(self, chosen: Flags, outcomes: Floats) -> Floats:
        """The same for being a chosen row with the event; NaN if the chosen rows cannot say."""


class Complete(FollowUp):
    """Every outcome is known."""

    weights = times = None

    def take(self, which: Selection, drawn: Floats | None) -> FollowUp:
        return self

    def completed(self, values: Floats) -> Floats:
        return values

    def events_among(self, chosen: Flags, outcomes: Floats) -> Floats:
        return outcomes * chosen


class _Censored(FollowUp):
    """A row with a known outcome weighs ``1 / G``, for its chance G of not being lost before then:
    inverse probability of censoring weighting.
    """

    weights: Floats

    def __init__(self, losses: Censoring, drawn: Floats | None) -> None:
        self._losses, self._drawn, self.times = losses, drawn, losses.times

    def take(self, which: Selection, drawn: Floats | None) -> FollowUp:
        return followed(self._losses.take(which), drawn)


class KaplanMeier(_Censored):
    """G is the same for all. With competing events, the event rate is then Aalen and Johansen's."""

    def __init__(self, losses: Censoring, drawn: Floats | None) -> None:
        super().__init__(losses, drawn)
        lost = np.bincount(losses.exposure, product(losses.is_lost.astype(float), drawn))[1:]
        at_risk = self._among_those_at_risk(np.ones(len(losses.times)))
        self._hazards, self._remaining = lost / at_risk, at_risk - lost
        kept = np.append(1, np.cumprod(1 - self._hazards))
        self.weights = ~losses.is_lost / kept[losses.exposure]

    def _among_those_at_risk(self, values: Floats) -> Floats:
        """At each time of loss, the sum of the values as drawn."""
        return sums_from(self._losses.exposure, product(values, self._drawn))

    def completed(self, values: Floats) -> Floats:
        """``w v + ∫ m dM``, for the martingale M of loss and the mean m of the rows that went on.

        The integral allows for the weights' being estimated, which lowers a variance.
        """
        weighted, exposure = self.weights * values, self._losses.exposure
        imputed = self._among_those_at_risk(weighted) / self._remaining
        weighted += self._losses.is_lost * np.append(0, imputed)[exposure]
        return weighted - running_total(imputed * self._hazards)[exposure]

    def events_among(self, chosen: Flags, outcomes: Floats) -> Floats:
        """By the chosen rows' own curve."""
        if chosen.all():
            return self.completed(outcomes)
        try:
            own = self.take(chosen, None if self._drawn is None else self._drawn[chosen])
        except InputError:  # their curve ends before the horizon
            return outcomes * np.nan
        events = np.zeros(len(outcomes))
        events[chosen] = own.completed(outcomes[chosen])
        return events


class ByScores(_Censored):
    """G is from a proportional-hazards model of loss. The weights are scaled to a mean of 1."""

    def __init__(self, losses: Censoring, drawn: Floats | None) -> None:
        super().__init__(losses, drawn)
        self._model = losses.fitted(drawn)
        inverse = np.exp(np.where(losses.is_lost, -np.inf, self._model.cumulative))
        self.represented = float(np.average(inverse, weights=drawn))
        self.weights, self.censoring_survival = inverse / self.represented, self._model.survival()

    def completed(self, values: Floats) -> Floats:
        mean = np.average(values, weights=product(self.weights, self._drawn))
        weighted = self.weights * (values - mean)
        return mean + weighted + self._model.influence(weighted)

    def events_among(self, chosen: Flags, outcomes: Floats) -> Floats:
        """Unscaled, so that the count does not rest on the non-events, whose weights are the most
        uneven. The model already allows for rows that are chosen by their scores.
        """
        weighted = self.weights * self.represented * outcomes * chosen
        return weighted + self._model.influence(weighted)


def followed(losses: Censoring, drawn: Floats | None) -> FollowUp:
    if not losses.is_lost.any():
        return Complete()
    return ByScores(losses, drawn) if len(losses.predictors) else KaplanMeier(losses, drawn)

"""How each row's outcome came to be known, and the weight that it gains from those that did not."""

import numpy as np

from calibridge._errors import InputError
from calibridge._numerics.arrays import Flags, Floats, running_total
from calibridge._numerics.hazards import sums_from
from calibridge._rows.censoring import Censoring
from calibridge._rows.design import Selection
from calibridge._rows.units import product


class FollowUp:
    """Every outcome is known, unless a subclass weighs the rows for censoring.

    One is made for some rows and the weights that they were `drawn` with, and for no others.
    """

    #: A factor of each row's weight, which is 0 if its outcome is not known. None for 1.
    weights: Floats | None = None
    #: Whatever else of a row those weights depend on.
    times: Floats | None = None
    #: G at the horizon: each row's chance of being uncensored until then, if those differ.
    censoring_survival: Floats | None = None
    #: The share of the rows that the known ones stand for. Only `ByScores` moves it from 1.
    represented = 1.0

    @property
    def positivity_violation(self) -> float:
        """The share for which no known row stands."""
        return max(1 - self.represented, 0.0)

    def take(self, which: Selection, drawn: Floats | None) -> "FollowUp":
        """Derived afresh, from these rows alone."""
        return self

    def completed(self, values: Floats) -> Floats:
        """A value for every row, as if none were censored. Any design can give their errors."""
        return values

    def events_among(self, chosen: Flags, outcomes: Floats) -> Floats:
        """The same for being a chosen row with the event; NaN if the chosen rows cannot say."""
        return outcomes * chosen


class _Censored(FollowUp):
    """Inverse probability of censoring weights (Robins and Rotnitzky, 1992; Gerds and Schumacher,
    2006): a known outcome weighs ``1 / G``, for its chance G of being uncensored until then.
    """

    weights: Floats

    def __init__(self, censoring: Censoring, drawn: Floats | None) -> None:
        self._censoring, self._drawn, self.times = censoring, drawn, censoring.times

    def take(self, which: Selection, drawn: Floats | None) -> FollowUp:
        return followed(self._censoring.take(which), drawn)


class KaplanMeier(_Censored):
    """G is the same for all: ``Π(1 - censored / at risk)`` (Kaplan and Meier, 1958). With competing
    events, the event rate is then that of Aalen and Johansen (1978).
    """

    def __init__(self, censoring: Censoring, drawn: Floats | None) -> None:
        super().__init__(censoring, drawn)
        leaving = product(censoring.is_censored.astype(float), drawn)
        censored = np.bincount(censoring.exposure, leaving)[1:]
        at_risk = self._among_those_at_risk(np.ones(len(leaving)))
        self._hazards, self._remaining = censored / at_risk, at_risk - censored
        kept = np.append(1, np.cumprod(1 - self._hazards))
        self.weights = ~censoring.is_censored / kept[censoring.exposure]

    def _among_those_at_risk(self, values: Floats) -> Floats:
        """At each censoring time, the sum of the values as drawn."""
        return sums_from(self._censoring.exposure, product(values, self._drawn))

    def completed(self, values: Floats) -> Floats:
        """``w v + ∫ m dM``, for the censoring martingale M and the mean m of the rows that went on.

        The integral allows for the weights' being estimated (Bang and Tsiatis, 2000).
        """
        weighted, exposure = self.weights * values, self._censoring.exposure
        imputed = self._among_those_at_risk(weighted) / self._remaining
        weighted += self._censoring.is_censored * np.append(0, imputed)[exposure]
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
    """G is from a proportional-hazards model of censoring. The weights have a mean of 1."""

    def __init__(self, censoring: Censoring, drawn: Floats | None) -> None:
        super().__init__(censoring, drawn)
        self._model = censoring.fitted(drawn)
        inverse = np.exp(np.where(censoring.is_censored, -np.inf, self._model.cumulative))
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


def followed(censoring: Censoring, drawn: Floats | None) -> FollowUp:
    if not censoring.is_censored.any():
        return FollowUp()
    return (ByScores if len(censoring.predictors) else KaplanMeier)(censoring, drawn)

"""How each row's outcome came to be known, and the weight that it gains from those that did not."""

from dataclasses import replace

import numpy as np

from calibridge._errors import InputError
from calibridge._numerics.arrays import Flags, Floats, Indices
from calibridge._rows.censoring import Censoring
from calibridge._rows.censoring_model import CENSORED_EACH, CensoringModel
from calibridge._rows.design import Design, Selection
from calibridge._rows.units import or_ones, product


class FollowUp:
    """Every outcome is known, unless a subclass weighs the rows for censoring.

    One is made for some rows and the weights that they were `drawn` with, and for no others.
    """

    #: A factor of each row's weight, which is 0 if its outcome is not known. None for 1.
    weights: Floats | None = None
    #: Whatever else of a row those weights depend on.
    times: Floats | None = None
    strata: Indices | None = None
    #: G at the horizon: each row's chance of being uncensored until then, if those differ.
    censoring_survival: Floats | None = None
    #: The share of the rows that the known ones stand for. Only a model of scores moves it from 1.
    represented = 1.0
    #: The share that is lost from groups that stop short. Others stand in, but cannot vouch for it.
    stopped_short = 0.0
    #: All the rows of those groups.
    is_short: Flags | None = None

    @property
    def positivity_violation(self) -> float:
        """The share for which no known row stands."""
        return min(max(1 - self.represented, 0.0) + self.stopped_short, 1.0)

    def unreached_rows(self) -> Floats | None:
        """Each row's part in that share, if there is any."""
        return None

    def take(self, which: Selection, drawn: Floats | None) -> "FollowUp":
        """Derived afresh, from these rows alone."""
        return self

    def allowing_for(self, log_odds: Floats, design: Design) -> "FollowUp":
        """With censoring modelled on these too."""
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
        self.strata = censoring.strata

    def take(self, which: Selection, drawn: Floats | None) -> FollowUp:
        return followed(self._censoring.take(which).checked(), drawn)

    def allowing_for(self, log_odds: Floats, design: Design) -> FollowUp:
        predictors = np.vstack([self._censoring.predictors, log_odds])
        return followed(replace(self._censoring, predictors=predictors), design.weights)

    def unreached_rows(self) -> Floats:
        """What the known rows fall short by is put down to those least likely to be known. So are
        any among which not even one would be expected to reach the horizon uncensored.
        """
        found, survival = self._censoring.is_unreached.astype(float), self.censoring_survival
        if survival is None:
            return found
        order = survival.argsort()
        enough = product(survival, self._drawn)[order].cumsum().searchsorted(1)
        found[survival < survival[order.take(enough, mode="clip")]] = 1
        if (short := 1 - self.represented) > 0:
            least = survival <= np.quantile(survival, short)
            found = np.maximum(found, least * short / np.average(least, weights=self._drawn))
        return found

    def events_among(self, chosen: Flags, outcomes: Floats) -> Floats:
        """By the chosen rows' own curves."""
        if chosen.all():
            return self.completed(outcomes)
        try:
            own = self.take(chosen, None if self._drawn is None else self._drawn[chosen])
        except InputError:  # their curves end before the horizon
            return outcomes * np.nan
        events = np.zeros(len(outcomes))
        events[chosen] = own.completed(outcomes[chosen])
        return events


class KaplanMeier(_Censored):
    """G is the same throughout a stratum: ``Π(1 - censored / at risk)`` (Kaplan and Meier, 1958).
    With competing events, its event rate is then that of Aalen and Johansen (1978).
    """

    def __init__(self, censoring: Censoring, drawn: Floats | None) -> None:
        super().__init__(censoring, drawn)
        leaving = product(censoring.is_censored.astype(float), drawn)
        censored = censoring.risk_times.sums_at(censoring.exposure, leaving)
        at_risk = self._among_those_at_risk(np.ones(len(leaving)))
        self._hazards, self._remaining = censored / at_risk, at_risk - censored
        kept = np.exp(censoring.risk_times.running_total(np.log(self._remaining / at_risk)))
        self.weights = ~censoring.is_censored / kept[censoring.exposure]

    def _among_those_at_risk(self, values: Floats) -> Floats:
        """At each censoring time, the sum of the values as drawn."""
        return self._censoring.risk_times.sums_from(
            self._censoring.exposure, product(values, self._drawn)
        )

    def completed(self, values: Floats) -> Floats:
        """``w v + ∫ m dM``, for the censoring martingale M and the mean m of the rows that went on.

        The integral allows for the weights' being estimated (Bang and Tsiatis, 2000).
        """
        weighted, exposure = self.weights * values, self._censoring.exposure
        times = self._censoring.risk_times
        imputed = self._among_those_at_risk(weighted) / self._remaining
        weighted += self._censoring.is_censored * times.placed(imputed)[exposure]
        return weighted - times.running_total(imputed * self._hazards)[exposure]


class ByScores(_Censored):
    """G is from a proportional-hazards model of censoring. The weights have a mean of 1."""

    def __init__(self, censoring: Censoring, drawn: Floats | None) -> None:
        super().__init__(censoring, drawn)
        self._model = CensoringModel(censoring, drawn)
        inverse = np.exp(np.where(censoring.is_censored, -np.inf, self._model.cumulative))
        self.represented = float(np.average(inverse, weights=drawn))
        self.weights, self.censoring_survival = inverse / self.represented, self._model.survival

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


class Borrowed(_Censored):
    """A censored row hands its weight on to those still followed in its stratum (Efron, 1967).
    Where there are none, or its group stops short of the horizon, all rows stand for it.

    That is a second censoring, of the rows as the first has weighted them. It is calibridge's own:
    see ``docs/derivations.md``.
    """

    def __init__(
        self, censoring: Censoring, drawn: Floats | None, own: Censoring, left: Censoring
    ) -> None:
        super().__init__(censoring, drawn)
        self._first, self._kept = _in_one_stage(own, drawn), ~own.is_censored
        if np.sum(product(left.is_censored * 1.0, drawn)) < CENSORED_EACH:  # too few for a model
            left = replace(left, predictors=left.predictors[:0])
        self.weights = or_ones(self._first.weights, len(self._kept)).copy()
        carried = product(self.weights, drawn)[self._kept]
        self._second = _in_one_stage(left.take(self._kept), carried)
        self.weights[self._kept] *= or_ones(self._second.weights, len(carried))
        self.represented = self._first.represented * self._second.represented
        if len(censoring.predictors):
            self.censoring_survival = or_ones(self._first.censoring_survival, len(self._kept))
        self.stopped_short = float(np.average(censoring.is_unreached, weights=drawn))
        self.is_short = censoring.is_short if self.stopped_short else None

    def completed(self, values: Floats) -> Floats:
        values = values.astype(float)
        values[self._kept] = self._second.completed(values[self._kept])
        return self._first.completed(values)

    def events_among(self, chosen: Flags, outcomes: Floats) -> Floats:
        if not len(self._censoring.predictors):
            return super().events_among(chosen, outcomes)
        events, everyone = outcomes * chosen * 1.0, np.ones(len(chosen), dtype=bool)
        events[self._kept] = self._second.events_among(everyone[self._kept], events[self._kept])
        return self._first.events_among(everyone, events)


def followed(censoring: Censoring, drawn: Floats | None) -> FollowUp:
    own, *left = censoring.stages()
    return Borrowed(censoring, drawn, own, *left) if left else _in_one_stage(own, drawn)


def _in_one_stage(censoring: Censoring, drawn: Floats | None) -> FollowUp:
    if not censoring.is_censored.any():
        return FollowUp()
    return (ByScores if len(censoring.predictors) else KaplanMeier)(censoring, drawn)

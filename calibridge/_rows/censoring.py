"""Who was censored before the horizon and when, and whose rows can stand for them."""

from dataclasses import dataclass, replace

import numpy as np

from calibridge._errors import InputError
from calibridge._numerics.arrays import Flags, Floats, Indices
from calibridge._numerics.risk_times import RiskTimes
from calibridge._rows.censoring_strata import barely_reaches, stops_short, strata_of
from calibridge._rows.design import Design, Selection
from calibridge._rows.units import or_ones

_INDEPENDENT = Design()


@dataclass(frozen=True)
class Censoring:
    horizon: float
    times: Floats
    is_censored: Flags
    #: The distinct censoring times of each stratum: a group, or several small ones.
    risk_times: RiskTimes
    #: Each row's place among those: the last at which it was at risk of censoring.
    exposure: Indices
    #: Each model's log-odds; or no row at all, if censoring is taken to be unrelated to them.
    predictors: Floats
    #: The rows of any group whose follow-up stops short of the horizon.
    is_short: Flags
    #: By how much uneven weights overstate what the rows can show (Kish, 1965).
    design_effect: float

    @classmethod
    def of(
        cls,
        horizon: float,
        times: Floats,
        ended: Flags,
        predictors: Floats,
        groups: Indices | None = None,
        design: Design = _INDEPENDENT,
    ) -> "Censoring":
        """`ended` marks the times of events, competing or not. At a tied time, they come first."""
        is_censored, is_short = (times < horizon) & ~ended, np.zeros(len(times), dtype=bool)
        weights, strata = or_ones(design.weights, len(times)), None
        effect = float(np.average(or_ones(design.case_weights, len(times)), weights=weights))
        if groups is not None and groups.min() < groups.max():
            strata = strata_of(groups, times, is_censored, weights, effect)
            is_thin = barely_reaches(strata, is_censored, times >= horizon, design)
            is_short = is_thin | stops_short(horizon, groups, strata, times, design)
        places = RiskTimes.of(times, is_censored, strata)
        return cls(horizon, times, is_censored, *places, predictors, is_short, effect).checked()

    def checked(self) -> "Censoring":
        if self.is_censored.any() and self.times.max() < self.horizon:
            raise InputError(
                f"No row was followed up to the horizon, {self.horizon:g}: the longest follow-up "
                f"is {self.times.max():g}. Choose an earlier horizon."
            )
        return self

    def take(self, which: Selection) -> "Censoring":
        which = np.arange(len(self.times))[which]  # positions are quicker than flags
        is_censored = self.is_censored[which]
        risk_times, exposure = self.risk_times.among(self.exposure[which], is_censored)
        return replace(
            self,
            times=self.times[which],
            is_censored=is_censored,
            risk_times=risk_times,
            exposure=exposure,
            predictors=self.predictors[:, which],
            is_short=self.is_short[which],
        )

    @property
    def strata(self) -> Indices:
        return self.risk_times.strata[self.exposure]

    @property
    def is_unreached(self) -> Flags:
        return self.is_censored & self.is_short

    @property
    def stayed(self) -> Indices:
        """The last place that each row came through uncensored."""
        return self.exposure - self.is_censored

    @property
    def is_last(self) -> Flags:
        """The censored rows that leave none of their stratum still followed."""
        ends = self.risk_times.ends
        is_deserted = np.bincount(self.stayed, minlength=len(ends)) == 0
        return (is_deserted & (ends == np.arange(len(ends))))[self.exposure]

    def stages(self) -> list["Censoring"]:
        """The censoring that each stratum's own rows can stand for; then any left to all rows."""
        if not (is_left := self.is_last | self.is_unreached).any():
            return [self]
        own = replace(self, is_censored=self.is_censored & ~is_left).take(slice(None))
        left = Censoring.of(self.horizon, self.times, ~is_left, self.predictors)
        return [own, replace(left, design_effect=self.design_effect)]

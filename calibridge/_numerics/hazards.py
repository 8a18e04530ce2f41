"""Proportional hazards by Prentice and Gloeckler's (1978) likelihood, which is exact for ties.

At the t-th time, a row that is at risk leaves with the chance ``1 - exp(-h[t] r)``, where
``r = exp(coefficients · features)``. With no ties the fit is nearly Cox's, and with coefficients of
0 it is Kaplan and Meier's. The parameters are the logarithm of each h, and then the coefficients.
Strata share the coefficients, and each has times of its own.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from calibridge._numerics.arrays import Flags, Floats, Indices
from calibridge._numerics.risk_times import RiskTimes

_MOST_STEPS = 100
#: Beyond this, a product of two hazards' factors could overflow.
_LARGEST_LOG = 300


def median_time(times: Floats, leaves: Flags, weights: Floats | None) -> float:
    """Kaplan and Meier's, or NaN. As in R's survival, a stretch at one half gives its middle."""
    distinct, places = np.unique(times, return_inverse=True)
    weights = np.ones(len(times)) if weights is None else weights
    at_risk = np.bincount(places, weights)[::-1].cumsum()[::-1]
    staying = np.cumprod(1 - np.bincount(places, weights * leaves) / at_risk)
    reached, passed = (distinct[staying < 0.5 + slack] for slack in (1e-8, -1e-8))
    if not len(reached):
        return np.nan
    return float(reached[0] + (passed[0] if len(passed) else distinct[-1])) / 2


@dataclass(frozen=True)
class RiskSets:
    #: One row for each feature, on a scale near 1, and near 0 among those that left.
    features: Floats
    weights: Floats
    times: RiskTimes
    #: The last place that each row stayed through. Those that left did so at the next.
    stayed: Indices
    leavers: Indices

    @cached_property
    def left_at(self) -> Indices:
        places = self.stayed[self.leavers]
        return places - self.times.strata[places]

    def among_leavers(self, values: Floats | float) -> Floats:
        return np.bincount(self.left_at, values * self.weights[self.leavers])

    def among_stayers(self, values: Floats | float) -> Floats:
        return self.times.sums_from(self.stayed, values * self.weights)

    def while_staying(self, by_time: Floats) -> Floats:
        """By row, the sum over the times that it stayed through."""
        return self.times.running_total(by_time)[self.stayed]


class Hazards:
    """The model at given parameters, or else at Kaplan and Meier's."""

    def __init__(self, sets: RiskSets, parameters: Floats | None = None) -> None:
        if parameters is None:
            hazards = np.log1p(sets.among_leavers(1) / sets.among_stayers(1))
            parameters = np.append(np.log(hazards), np.zeros(len(sets.features)))
        self._sets, self._parameters = sets, parameters
        logs, coefficients = np.split(parameters, [-len(sets.features)])
        self._baseline, self._relative = np.exp(logs), np.exp(coefficients @ sets.features)
        #: Each row's hazard, summed over the times that it stayed through.
        self.cumulative = self._relative * sets.while_staying(self._baseline)
        self._last = self._baseline[sets.left_at] * self._relative[sets.leavers]
        #: The slope of a leaver's last term of the log-likelihood, in the log of that hazard.
        self._pull = self._last * np.exp(-self._last) / -np.expm1(-self._last)

    @cached_property
    def _log_likelihood(self) -> float:
        if max(self._baseline.max(), self._relative.max()) > np.exp(_LARGEST_LOG):
            return -np.inf
        weights, leaving = self._sets.weights, np.log(-np.expm1(-self._last))
        return float(weights[self._sets.leavers] @ leaving - weights @ self.cumulative)

    def _slopes(self, of_staying: Floats | float, of_leaving: Floats | None = None) -> Floats:
        """By parameter, the slope of ``Σ of_staying * cumulative + Σ of_leaving * ln last``."""
        sets = self._sets
        by_time = self._baseline * sets.among_stayers(of_staying * self._relative)
        by_row = of_staying * self.cumulative
        if of_leaving is not None:
            by_time += sets.among_leavers(of_leaving)
            by_row[sets.leavers] += of_leaving
        return np.append(by_time, sets.features @ (by_row * sets.weights))

    @cached_property
    def _information(self) -> tuple[Floats, Floats, Floats]:
        """Each time's own, the features' means then, and the coefficients' once those are fit."""
        sets, bend = self._sets, self._pull * (self._last + self._pull - 1)
        own = self._slopes(1, bend)[: len(self._baseline)]
        columns = [self._slopes(x, bend * x[sets.leavers]) for x in sets.features]
        crossed, plain = np.split(np.array(columns), [len(own)], axis=1)
        means = crossed / own
        # A trace on the diagonal lets features be constant, or copies of each other.
        return own, means, plain - means @ crossed.T + 1e-11 * own.sum() * np.eye(len(means))

    def _solved(self, slopes: Floats) -> Floats:
        """The inverse of the information times these, in time that is linear in the times."""
        own, means, information = self._information
        by_time, by_feature = np.split(slopes, [len(own)])
        coefficients = np.linalg.solve(information, by_feature - means @ by_time)
        return np.append(by_time / own - coefficients @ means, coefficients)

    def _row_slopes(self, direction: Floats) -> Floats:
        """Of each row's log-likelihood, as the parameters move this way."""
        sets = self._sets
        by_time, coefficients = np.split(direction, [len(self._baseline)])
        by_row = coefficients @ sets.features
        slopes = self._relative * sets.while_staying(-self._baseline * by_time)
        slopes -= self.cumulative * by_row
        slopes[sets.leavers] += self._pull * (by_time[sets.left_at] + by_row[sets.leavers])
        return slopes

    def survival(self) -> Floats:
        """Each row's chance of staying through all its stratum's times."""
        times = self._sets.times
        whole = times.running_total(self._baseline)[times.ends]
        return np.exp(-whole[self._sets.stayed] * self._relative)

    def residuals(self, by_time: Floats | float = 1.0) -> Floats:
        """Each row's martingale residual, with these weights on the times; and under those, the
        variances of the residuals, as if of Poisson counts.
        """
        sets, by_time = self._sets, by_time * np.ones(len(self._baseline))
        variances = self._relative * sets.while_staying(self._baseline * by_time**2)
        variances[sets.leavers] += (1 - self._pull) * by_time[sets.left_at] ** 2
        way = np.append(by_time, np.zeros(len(sets.features)))
        return np.array([self._row_slopes(way), variances])

    def residuals_of_timing(self) -> Floats:
        """The same for leaving late and not early, on a scale whose mean square is near 1."""
        sets, times = self._sets, self._sets.times
        left = sets.among_leavers(1)
        so_far = times.running_total(left)
        shares = (so_far[times.is_time] - left / 2) / so_far[times.ends][times.is_time]
        return self.residuals(12**0.5 * (shares - 0.5))

    def score_residuals(self) -> list[Floats]:
        """By feature. At Kaplan and Meier's parameters, their sum is a log-rank test's."""
        means = self._information[1]
        return [self._row_slopes(way) for way in np.hstack([-means, np.eye(len(means))])]

    def influence(self, values: Floats) -> Floats:
        """How far each row's weight moves ``Σ values * cumulative``, by moving the fit."""
        return self._row_slopes(self._solved(self._slopes(values)))

    def fitted(self) -> "Hazards":
        """By Newton's method. Where there is no maximum, the chances still reach their limits."""
        fit = self
        for _ in range(_MOST_STEPS):
            slopes = fit._slopes(-1, fit._pull)
            step = fit._solved(slopes)
            is_last = step @ slopes < -1e-13 * self._log_likelihood
            with np.errstate(all="ignore"):  # too long a step overflows, and is halved
                tried = (Hazards(fit._sets, fit._parameters + step / 2**i) for i in range(30))
                least = fit._log_likelihood * (1 + 1e-12)
                better = next((new for new in tried if new._log_likelihood >= least), fit)
            if is_last or better is fit:
                return better
            fit = better
        return fit

"""Who was censored before the horizon and when, and how that follows the scores."""

import math
from dataclasses import dataclass

import numpy as np

from calibridge._errors import InputError
from calibridge._numerics.arrays import Flags, Floats, Indices
from calibridge._numerics.hazards import Hazards, RiskSets
from calibridge._rows.design import Design, Selection
from calibridge._rows.units import or_ones

#: For a regression spline: up to seven knots, and 15 events for each coefficient (Harrell, 2015).
_MOST_KNOTS, _CENSORED_EACH = 7, 15


@dataclass(frozen=True)
class Censoring:
    horizon: float
    times: Floats
    is_censored: Flags
    #: The number of distinct censoring times at which each row was at risk of it.
    exposure: Indices
    #: Each model's log-odds; or no row at all, if censoring is taken to be unrelated to them.
    predictors: Floats

    def __post_init__(self) -> None:
        if self.is_censored.any() and self.times.max() < self.horizon:
            raise InputError(
                f"No row was followed up to the horizon, {self.horizon:g}: the longest follow-up "
                f"is {self.times.max():g}."
            )

    @classmethod
    def of(cls, horizon: float, times: Floats, ended: Flags, predictors: Floats) -> "Censoring":
        """`ended` marks the times of events, competing or not. At a tied time, they come first."""
        is_censored = (times < horizon) & ~ended
        exposure = np.unique(times[is_censored]).searchsorted(times) + is_censored
        return cls(horizon, times, is_censored, exposure, predictors)

    def take(self, which: Selection) -> "Censoring":
        is_censored, exposure = self.is_censored[which], self.exposure[which]
        # These rows' own censoring times are numbered afresh, which needs no sort.
        exposure = (np.bincount(exposure, is_censored) > 0).cumsum()[exposure]
        predictors = self.predictors[:, which]
        return Censoring(self.horizon, self.times[which], is_censored, exposure, predictors)

    def fitted(self, drawn: Floats | None) -> Hazards:
        """On a natural spline of each predictor, since a line misses censoring that bends."""
        weights = or_ones(drawn, len(self.times))
        each = int(weights @ self.is_censored + 1e-6) // (_CENSORED_EACH * len(self.predictors))
        levels = np.linspace(0.05, 0.95, min(each + 1, _MOST_KNOTS))
        bends = [_bends(predictor, weights, levels) for predictor in self.predictors]
        return self._hazards(np.vstack([self.predictors, *bends]), weights).fitted()

    def dependence(self, design: Design) -> float:
        """Bonferroni's p-value from log-rank score tests of each predictor and of its square, with
        the sandwich variance of the score residuals (Lin and Wei, 1989).
        """
        from scipy.special import stdtr

        if not self.is_censored.any():
            return math.nan
        weights = or_ones(design.weights, len(self.times))
        straight = _standard(self.predictors, weights)
        residuals = self._hazards(np.vstack([straight, straight**2]), weights).score_residuals()
        means = [design.mean(column) for column in residuals]
        tails = [stdtr(df, -abs(mean) / error) for mean, (error, df) in means if error > 0]
        return min(2 * len(means) * float(min(tails, default=1)), 1.0)

    def _hazards(self, features: Floats, weights: Floats) -> Hazards:
        features = _standard(features, weights * self.is_censored)
        stayed = self.exposure - self.is_censored
        return Hazards(RiskSets(features, weights, stayed, np.flatnonzero(self.is_censored)))


def _bends(values: Floats, weights: Floats, levels: Floats) -> Floats:
    """With knots at these quantiles."""
    from calibridge._numerics.penalised_spline import SplineBasis  # which loads SciPy

    order = values.argsort()
    shares = weights[order].cumsum() / weights.sum()
    return SplineBasis(np.unique(values[order[shares.searchsorted(levels - 1e-9)]]))(values)[2:]


def _standard(features: Floats, weights: Floats) -> Floats:
    features = features - features[:, :1]  # so that a constant is exactly 0
    features -= (features @ weights)[:, None] / weights.sum()
    return features / (features.std(axis=1, keepdims=True) + 1e-9)

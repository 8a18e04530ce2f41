"""Who was lost before the horizon and when, and how that follows the scores."""

import math
from dataclasses import dataclass

import numpy as np

from calibridge._errors import InputError
from calibridge._numerics.arrays import Flags, Floats, Indices
from calibridge._numerics.hazards import Hazards, RiskSets
from calibridge._rows.design import Design, Selection
from calibridge._rows.units import or_ones

#: Harrell's advice for a regression spline: up to seven knots, and 15 events for each coefficient.
_MOST_KNOTS, _LOSSES_EACH = 7, 15


@dataclass(frozen=True)
class Censoring:
    horizon: float
    times: Floats
    is_lost: Flags
    #: The number of distinct times of loss at which each row was at risk of it.
    exposure: Indices
    #: Each model's log-odds; or no row at all, if loss is taken to be unrelated to them.
    predictors: Floats

    def __post_init__(self) -> None:
        if self.is_lost.any() and self.times.max() < self.horizon:
            raise InputError(
                f"No row was followed up to the horizon, {self.horizon:g}: the longest follow-up "
                f"is {self.times.max():g}."
            )

    @classmethod
    def of(cls, horizon: float, times: Floats, ended: Flags, predictors: Floats) -> "Censoring":
        """`ended` marks the times of events, competing or not. At a tied time, they come first."""
        is_lost = (times < horizon) & ~ended
        exposure = np.unique(times[is_lost]).searchsorted(times) + is_lost
        return cls(horizon, times, is_lost, exposure, predictors)

    def take(self, which: Selection) -> "Censoring":
        is_lost, exposure = self.is_lost[which], self.exposure[which]
        # The times at which one of these rows was lost are numbered afresh, which needs no sort.
        exposure = (np.bincount(exposure, is_lost) > 0).cumsum()[exposure]
        return Censoring(
            self.horizon, self.times[which], is_lost, exposure, self.predictors[:, which]
        )

    def fitted(self, drawn: Floats | None) -> Hazards:
        """On a natural spline of each predictor, since a line misses loss that bends."""
        weights = or_ones(drawn, len(self.times))
        each = int(weights @ self.is_lost + 1e-6) // (_LOSSES_EACH * len(self.predictors))
        levels = np.linspace(0.05, 0.95, min(each + 1, _MOST_KNOTS))
        bends = [_bends(predictor, weights, levels) for predictor in self.predictors]
        return self._hazards(np.vstack([self.predictors, *bends]), weights).fitted()

    def dependence(self, design: Design) -> float:
        """Bonferroni's p-value from log-rank tests of each predictor and of its square."""
        from scipy.special import stdtr

        if not self.is_lost.any():
            return math.nan
        weights = or_ones(design.weights, len(self.times))
        straight = _standard(self.predictors, weights)
        residuals = self._hazards(np.vstack([straight, straight**2]), weights).score_residuals()
        means = [design.mean(column) for column in residuals]
        tails = [stdtr(df, -abs(mean) / error) for mean, (error, df) in means if error > 0]
        return min(2 * len(means) * float(min(tails, default=1)), 1.0)

    def _hazards(self, features: Floats, weights: Floats) -> Hazards:
        stayed, lost = self.exposure - self.is_lost, np.flatnonzero(self.is_lost)
        return Hazards(RiskSets(_standard(features, weights * self.is_lost), weights, stayed, lost))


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

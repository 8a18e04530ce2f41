"""How censoring follows the scores within each group: a test of that, and a model."""

import math

import numpy as np

from calibridge._numerics.arrays import Flags, Floats, Indices
from calibridge._numerics.hazards import Hazards, RiskSets
from calibridge._numerics.jumps import clearest_jump
from calibridge._rows.censoring import Censoring
from calibridge._rows.design import Design
from calibridge._rows.labels import members_of
from calibridge._rows.units import or_ones

#: For a regression spline: up to seven knots, and 15 events for each coefficient (Harrell, 2015).
_MOST_KNOTS, CENSORED_EACH = 7, 15
#: How often rows may be cut at a jump. Each time costs another fit.
_MOST_JUMPS = 4


def dependence(censoring: Censoring, design: Design) -> float:
    """Bonferroni's p-value from log-rank score tests of each predictor and of its square, within
    the strata, with the sandwich variance of the score residuals (Lin and Wei, 1989).

    Strata that would get models of their own are also tested alone, and share half of the level.
    """
    if not censoring.is_censored.any():
        return math.nan
    weights = or_ones(design.weights, len(censoring.times))
    straight = _standard(censoring.predictors, weights)
    columns = [
        column
        for stage in censoring.stages()
        if stage.is_censored.any()
        for column in _hazards(stage, np.vstack([straight, straight**2]), weights).score_residuals()
    ]
    pooled = _least_p_value(columns, design)
    alone = _modelled_together(censoring, weights)[1:]
    if not alone or len(alone[0]) == len(weights):
        return pooled
    within = design.unclustered()
    apart = min(
        _least_p_value(
            [column[own] for column in columns],
            (within if design.take(own).cluster_count == 1 else design).take(own),
        )
        for own in alone
    )
    return min(2 * pooled, 2 * len(alone) * apart, 1.0)


def _modelled_together(censoring: Censoring, weights: Floats) -> list[Indices]:
    """The rows of the strata that lose too few for a whole spline; then those of each other."""
    lost = np.bincount(censoring.strata, weights * censoring.is_censored)
    is_alone = lost + 1e-6 > CENSORED_EACH * (_MOST_KNOTS - 1)
    return members_of((is_alone.cumsum() * is_alone)[censoring.strata])


def _least_p_value(columns: list[Floats], design: Design) -> float:
    from scipy.special import stdtr

    means = list(map(design.mean, columns))
    tails = [stdtr(df, -abs(mean) / error) for mean, (error, df, _) in means if error > 0]
    return min(2 * len(means) * float(min(tails, default=1)), 1.0)


class CensoringModel:
    """Proportional hazards on a natural spline of each predictor, with a baseline for each stratum.

    A stratum that has lost enough rows for a whole spline has a model of its own. So has each side
    of a jump, which no spline can follow: this is model-based recursive partitioning (Zeileis,
    Hothorn and Hornik, 2008). As in `Hazards`, values are by row.
    """

    def __init__(self, censoring: Censoring, drawn: Floats | None) -> None:
        weights = or_ones(drawn, len(censoring.times))
        self.cumulative, self.survival = np.zeros(len(weights)), np.ones(len(weights))
        self._fits: list[tuple[Indices, Hazards]] = []
        for members in _modelled_together(censoring, weights):
            self._add(members, censoring.take(members), weights[members], _MOST_JUMPS)

    def _add(self, members: Indices, censoring: Censoring, weights: Floats, jumps: int) -> None:
        if not censoring.is_censored.any():
            return
        features = _splines(censoring, weights)
        fit = _hazards(censoring, features, weights).fitted()
        while jumps and (is_above := _jump(censoring, features, weights, fit)) is not None:
            jumps -= 1
            sides = [(side, censoring.take(side)) for side in (is_above, ~is_above)]
            if not any(own.is_last.any() for _, own in sides):
                for side, own in sides:
                    self._add(members[side], own, weights[side], jumps)
                return
            # A side that cannot stand for its own censored rows gets only a step.
            features = np.vstack([features, is_above])
            fit = _hazards(censoring, features, weights).fitted()
        self._fits.append((members, fit))
        self.cumulative[members], self.survival[members] = fit.cumulative, fit.survival()

    def influence(self, values: Floats) -> Floats:
        found = np.zeros(len(values))
        for members, fit in self._fits:
            found[members] = fit.influence(values[members])
        return found


def _splines(censoring: Censoring, weights: Floats) -> Floats:
    predictors = censoring.predictors
    each = int(weights @ censoring.is_censored + 1e-6) // (CENSORED_EACH * len(predictors))
    levels = np.linspace(0.05, 0.95, min(each + 1, _MOST_KNOTS))
    return np.vstack([predictors, *(_bends(values, weights, levels) for values in predictors)])


def _jump(censoring: Censoring, features: Floats, weights: Floats, fit: Hazards) -> Flags | None:
    """The rows above the clearest jump in how many are censored, or in how soon.

    It must meet Schwarz's criterion, which counts a jump's place and its size (Yao, 1988).
    """
    lost = weights * censoring.is_censored
    kinds = [
        (_standard(features, lost), fit.residuals()),
        (features[:0], fit.residuals_of_timing()),
    ]
    found = [
        (*clearest_jump(values, fitted, *(terms * weights / censoring.design_effect)), values)
        for fitted, terms in kinds
        for values in censoring.predictors
    ]
    size, cut, values = max(found, key=lambda jump: jump[0])
    return values > cut if size > 2 * math.log1p(lost.sum()) else None


def _hazards(censoring: Censoring, features: Floats, weights: Floats) -> Hazards:
    features = _standard(features, weights * censoring.is_censored)
    leavers = np.flatnonzero(censoring.is_censored)
    return Hazards(RiskSets(features, weights, censoring.risk_times, censoring.stayed, leavers))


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

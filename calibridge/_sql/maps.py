"""Each kind of map in SQL."""

from functools import reduce
from operator import add

import numpy as np

from calibridge._errors import InputError
from calibridge._numerics import knot_maps, maps
from calibridge._numerics.knot_maps import HermiteMap, KnotMap
from calibridge._numerics.score_map import ScoreMap
from calibridge._sql import expressions as sql
from calibridge._sql.expressions import ONE, Sql, as_sql


def map_sql(fitted: ScoreMap, score: Sql) -> Sql:
    """The map's own arithmetic. It raises no error in the database, whatever the score."""
    match fitted:
        case maps.IdentityMap():
            return score
        case maps.LogisticMap(intercept, slope):
            return sql.sigmoid(score * slope + intercept)
        case maps.BetaMap():
            return _beta(fitted, score)
        case maps.AverageMap(members):
            return reduce(add, [map_sql(member, score) for member in members]) / len(members)
        case maps.OddsRatioMap(ratio, inner):
            return sql.reusing(map_sql(inner, score), lambda p: p * ratio / (p * ratio + (ONE - p)))
        case knot_maps.StepMap(knots, values):
            steps = [as_sql(value) for value in values.clip(0, 1)]
            return sql.piecewise(score, knots[:-1].tolist(), steps, "<=")
        case knot_maps.LinearMap():
            return _rates(fitted, score, _lines(fitted, score))
        case knot_maps.ExtendedLinearMap():
            return _rates(fitted, score, _extended_lines(fitted, score))
        case knot_maps.LogOddsMap():
            return _on_log_odds(fitted, score)
        case HermiteMap(knots):
            cubics = [_cubic(fitted, score, segment) for segment in range(len(knots) - 1)]
            pieces = [_parabola(fitted, score, 0), *cubics, _parabola(fitted, score, -1)]
            return sql.piecewise(score, knots.tolist(), pieces)
    raise InputError("An estimator that predicts by its own code cannot be written as SQL.")


def value_at(fitted: ScoreMap, score: float) -> Sql:
    return as_sql(fitted(np.array([score], float))[0])


def _beta(fitted: maps.BetaMap, score: Sql) -> Sql:
    if fitted.a == fitted.b:
        logit = sql.log_odds(score) * fitted.a + fitted.c
    else:
        logit = sql.ln(score) * fitted.a + fitted.c - sql.ln(ONE - score) * fitted.b
    largest = abs(fitted.c) - (abs(fitted.a) + abs(fitted.b)) * np.log(fitted.clip)
    pieces = [value_at(fitted, 0), sql.sigmoid(logit, largest), value_at(fitted, 1)]
    return sql.piecewise(score, [fitted.clip, 1 - fitted.clip], pieces)


def _fraction(fitted: KnotMap, x: Sql, segment: int) -> Sql:
    return (x - fitted.knots[segment]) / fitted.widths[segment]


def _lines(fitted: KnotMap, x: Sql) -> list[Sql]:
    """Below the knots, in each segment, and from the last knot on."""
    lines = [
        _fraction(fitted, x, segment) * rise + value if rise else as_sql(value)
        for segment, (value, rise) in enumerate(zip(fitted.values, fitted.rises, strict=True))
    ]
    return [as_sql(fitted.values[0]), *lines]


def _extended_lines(fitted: KnotMap, score: Sql) -> list[Sql]:
    pieces = _lines(fitted, score)
    if len(fitted.knots) > 1:
        for end, segment in (0, 0), (-1, -2):
            rise = (score - fitted.knots[end]) * fitted.rises[segment] / fitted.widths[segment]
            pieces[end] = sql.clipped(rise + fitted.values[end])
    return pieces


def _rates(fitted: KnotMap, score: Sql, pieces: list[Sql]) -> Sql:
    curve = sql.piecewise(score, fitted.knots.tolist(), pieces)
    return curve if fitted.values.min() >= 0 and fitted.values.max() <= 1 else sql.clipped(curve)


def _on_log_odds(fitted: KnotMap, score: Sql) -> Sql:
    logit = sql.log_odds(score)
    lines = _lines(fitted, logit)
    inside = sql.piecewise(logit, fitted.knots.tolist(), lines)
    ends = [(f"{score} <= 0", lines[0]), (f"{score} >= 1", lines[-1])]
    return sql.sigmoid(sql.case(ends, inside), abs(fitted.values).max())


def _cubic(fitted: HermiteMap, score: Sql, segment: int) -> Sql:
    t = _fraction(fitted, score, segment)
    linear, square, cube = (power[segment] for power in fitted.powers)
    cubic = t * (t * (t * cube + square) + linear) + fitted.values[segment]
    farthest = abs(fitted.values[segment] - 0.5) + (abs(linear) + abs(square) + abs(cube))
    return cubic if farthest < 0.5 - 1e-9 else sql.clipped(cubic)


def _parabola(fitted: HermiteMap, score: Sql, end: int) -> Sql:
    beyond = score - fitted.knots[end]
    rise = beyond * (beyond * fitted.curvature + fitted.slopes[end])
    return sql.clipped(rise + fitted.values[end])

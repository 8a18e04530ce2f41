"""The maps that are given by their values at knots."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from calibridge._errors import InputError
from calibridge._numerics import sql
from calibridge._numerics.arrays import Floats, Indices, Locator
from calibridge._numerics.log_odds import log_odds, sigmoid
from calibridge._numerics.score_map import ScoreMap
from calibridge._numerics.sql import Sql, as_sql


@dataclass(frozen=True, eq=False)
class KnotMap(ScoreMap):
    """A map given by its values at strictly rising knots. A segment lies between two of them."""

    knots: Floats
    values: Floats

    def _check(self) -> None:
        if len({len(column) for column in vars(self).values() if np.ndim(column)}) > 1:
            raise InputError("The lengths differ: each knot needs one value.")
        if (np.diff(self.knots) <= 0).any():
            raise InputError("the knots do not rise.")

    @cached_property
    def _locate(self) -> Locator:
        return Locator(self.knots)

    @cached_property
    def _widths(self) -> Floats:
        return np.concatenate([self.knots[1:] - self.knots[:-1], [1.0]])

    @cached_property
    def _rises(self) -> Floats:
        return np.concatenate([self.values[1:] - self.values[:-1], [0.0]])

    def _segments(self, scores: Floats) -> tuple[Indices, Floats]:
        """Each score's segment and its fraction of the way along; scores beyond go to the ends."""
        inside = scores.clip(self.knots[0], self.knots[-1])
        segment = self._locate(inside) - 1
        return segment, (inside - self.knots.take(segment)) / self._widths.take(segment)

    def _interpolate(self, scores: Floats) -> Floats:
        segment, fraction = self._segments(scores)
        return self.values.take(segment) + fraction * self._rises.take(segment)

    def _overshoot(self, scores: Floats) -> Floats:
        """The signed distance beyond the nearer end knot; 0 within the knots."""
        return scores - scores.clip(self.knots[0], self.knots[-1])

    def _sql_fraction(self, x: Sql, segment: int) -> Sql:
        return (x - self.knots[segment]) / self._widths[segment]

    def _sql_lines(self, x: Sql) -> list[Sql]:
        """`_interpolate` below the knots, in each segment, and from the last knot on."""
        lines = [
            self._sql_fraction(x, segment) * rise + value if rise else as_sql(value)
            for segment, (value, rise) in enumerate(zip(self.values, self._rises, strict=True))
        ]
        return [as_sql(self.values[0]), *lines]


class _RateMap(KnotMap):
    """A map whose values at the knots are event rates."""

    takes_any_score = True

    def _check(self) -> None:
        super()._check()
        if (abs(self.values - 0.5) > 0.5 + 1e-9).any():
            raise InputError("values must hold probabilities in [0, 1].")

    def _sql_between(self, score: Sql, pieces: list[Sql]) -> Sql:
        curve = sql.piecewise(score, self.knots.tolist(), pieces)
        return curve if self.values.min() >= 0 and self.values.max() <= 1 else sql.clipped(curve)


class LinearMap(_RateMap):
    """Linear between knots, constant beyond them."""

    kind = "linear"

    def _evaluate(self, scores: Floats) -> Floats:
        return self._interpolate(scores)

    def to_sql(self, score: Sql) -> Sql:
        return self._sql_between(score, self._sql_lines(score))


class StepMap(_RateMap):
    """The value of the first knot at or above the score, and the last value beyond them."""

    kind = "step"

    def _evaluate(self, scores: Floats) -> Floats:
        passed = self._locate(scores)
        passed -= self.knots.take(passed - 1, mode="clip") == scores
        return self.values.take(passed, mode="clip")

    def to_sql(self, score: Sql) -> Sql:
        steps = [as_sql(value) for value in self.values.clip(0, 1)]
        return sql.piecewise(score, self.knots[:-1].tolist(), steps, "<=")


class LogOddsMap(KnotMap):
    """Linear between knots and constant beyond them, with both axes in log-odds."""

    kind = "log_odds"

    def _evaluate(self, scores: Floats) -> Floats:
        return sigmoid(self._interpolate(log_odds(scores)))

    def to_sql(self, score: Sql) -> Sql:
        logit = sql.log_odds(score)
        lines = self._sql_lines(logit)
        inside = sql.piecewise(logit, self.knots.tolist(), lines)
        ends = [(f"{score} <= 0", lines[0]), (f"{score} >= 1", lines[-1])]
        return sql.sigmoid(sql.case(ends, inside), abs(self.values).max())


class ExtendedLinearMap(_RateMap):
    """Linear between knots, continuing the end segments' lines beyond them."""

    kind = "extended_linear"

    def _evaluate(self, scores: Floats) -> Floats:
        result, beyond = self._interpolate(scores), self._overshoot(scores)
        if len(self.knots) > 1 and beyond.any():
            segment = np.where(beyond < 0, 0, -2)
            with np.errstate(over="ignore"):  # an infinite value is cut to 0 or 1
                result += self._rises[segment] * beyond / self._widths[segment]
        return result

    def to_sql(self, score: Sql) -> Sql:
        pieces = self._sql_lines(score)
        if len(self.knots) > 1:
            for end, segment in (0, 0), (-1, -2):
                rise = (score - self.knots[end]) * self._rises[segment] / self._widths[segment]
                pieces[end] = sql.clipped(rise + self.values[end])
        return self._sql_between(score, pieces)


@dataclass(frozen=True, eq=False)
class HermiteMap(KnotMap):
    """The cubic Hermite spline of the knots' values and slopes, and a parabola beyond them."""

    kind = "hermite"
    takes_any_score = True
    slopes: Floats
    curvature: float

    @cached_property
    def _powers(self) -> tuple[Floats, Floats, Floats]:
        """Each segment's coefficients of the fraction, its square and its cube."""
        leaving = self.slopes * self._widths
        arriving = np.append(self.slopes[1:], 0.0) * self._widths
        square = 3 * self._rises - 2 * leaving - arriving
        return leaving, square, leaving + arriving - 2 * self._rises

    def level_points(self) -> Floats:
        """Every score at which a cubic or a parabola is level, even outside its own stretch."""
        linear, square, cube = self._powers
        with np.errstate(all="ignore"):  # a piece that is never level gives no finite root
            # This form of the quadratic's roots loses no digits when a coefficient is tiny.
            q = -square - np.copysign(np.sqrt(square**2 - 3 * cube * linear), square)
            inside = self.knots + self._widths * np.array([q / (3 * cube), linear / q])
            beyond = self.knots[[0, -1]] - self.slopes[[0, -1]] / (2 * self.curvature)
        points = np.append(inside, beyond)
        return points[np.isfinite(points)]

    def _evaluate(self, scores: Floats) -> Floats:
        segment, t = self._segments(scores)
        linear, square, cube = (power.take(segment) for power in self._powers)
        result = self.values.take(segment) + t * (linear + t * (square + t * cube))
        beyond = self._overshoot(scores)
        if beyond.any():
            with np.errstate(over="ignore"):
                result += beyond * (self.slopes.take(segment) + self.curvature * beyond)
        return result

    def to_sql(self, score: Sql) -> Sql:
        cubics = [self._sql_cubic(score, segment) for segment in range(len(self.knots) - 1)]
        pieces = [self._sql_parabola(score, 0), *cubics, self._sql_parabola(score, -1)]
        return sql.piecewise(score, self.knots.tolist(), pieces)

    def _sql_cubic(self, score: Sql, segment: int) -> Sql:
        t, start = self._sql_fraction(score, segment), self.values[segment]
        linear, square, cube = (power[segment] for power in self._powers)
        cubic = t * (t * (t * cube + square) + linear) + start
        reach = abs(linear) + abs(square) + abs(cube)
        return cubic if abs(start - 0.5) + reach < 0.5 - 1e-9 else sql.clipped(cubic)

    def _sql_parabola(self, score: Sql, end: int) -> Sql:
        beyond = score - self.knots[end]
        return sql.clipped(beyond * (beyond * self.curvature + self.slopes[end]) + self.values[end])

"""The maps that are given by their values at knots."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from calibridge._errors import InputError
from calibridge._numerics.arrays import Floats, Indices, Locator
from calibridge._numerics.log_odds import log_odds, sigmoid
from calibridge._numerics.score_map import ScoreMap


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
    def widths(self) -> Floats:
        return np.concatenate([self.knots[1:] - self.knots[:-1], [1.0]])

    @cached_property
    def rises(self) -> Floats:
        return np.concatenate([self.values[1:] - self.values[:-1], [0.0]])

    def _segments(self, scores: Floats) -> tuple[Indices, Floats]:
        """Each score's segment and its fraction of the way along; scores beyond go to the ends."""
        inside = scores.clip(self.knots[0], self.knots[-1])
        segment = self._locate(inside) - 1
        return segment, (inside - self.knots.take(segment)) / self.widths.take(segment)

    def _evaluate(self, scores: Floats) -> Floats:
        """Linear between knots, and constant beyond them."""
        segment, fraction = self._segments(scores)
        return self.values.take(segment) + fraction * self.rises.take(segment)

    def _overshoot(self, scores: Floats) -> Floats:
        """The signed distance beyond the nearer end knot; 0 within the knots."""
        return scores - scores.clip(self.knots[0], self.knots[-1])


class _RateMap(KnotMap):
    """A map whose values at the knots are event rates."""

    takes_any_score = True

    def _check(self) -> None:
        super()._check()
        if (abs(self.values - 0.5) > 0.5 + 1e-9).any():
            raise InputError("values must hold probabilities in [0, 1].")


class LinearMap(_RateMap):
    """``v[i] + (v[i+1] - v[i]) (s - k[i]) / (k[i+1] - k[i])`` between knots, constant beyond."""

    kind = "linear"


class StepMap(_RateMap):
    """The value of the first knot at or above the score, and the last value beyond them."""

    kind = "step"

    def _evaluate(self, scores: Floats) -> Floats:
        passed = self._locate(scores)
        passed -= self.knots.take(passed - 1, mode="clip") == scores
        return self.values.take(passed, mode="clip")


class LogOddsMap(KnotMap):
    """Linear between knots and constant beyond them, with both axes in log-odds."""

    kind = "log_odds"

    def _evaluate(self, scores: Floats) -> Floats:
        return sigmoid(super()._evaluate(log_odds(scores)))


class ExtendedLinearMap(_RateMap):
    """Linear between knots, continuing the end segments' lines beyond them."""

    kind = "extended_linear"

    def _evaluate(self, scores: Floats) -> Floats:
        result, beyond = super()._evaluate(scores), self._overshoot(scores)
        if len(self.knots) > 1 and beyond.any():
            segment = np.where(beyond < 0, 0, -2)
            with np.errstate(over="ignore"):  # an infinite value is cut to 0 or 1
                result += self.rises[segment] * beyond / self.widths[segment]
        return result


@dataclass(frozen=True, eq=False)
class HermiteMap(KnotMap):
    """The cubic Hermite spline of the knots' values and slopes, and a parabola beyond them.

    At a fraction t of a segment of width h that rises by d, with slopes m0 and m1 at its ends, it
    is ``v + h m0 t + (3 d - 2 h m0 - h m1) t² + (h m0 + h m1 - 2 d) t³``. A local regression is
    interpolated so between its fits (Cleveland and Grosse, 1991; Loader, 1999).
    """

    kind = "hermite"
    takes_any_score = True
    slopes: Floats
    curvature: float

    @cached_property
    def powers(self) -> tuple[Floats, Floats, Floats]:
        """Each segment's coefficients of the fraction, its square and its cube."""
        leaving = self.slopes * self.widths
        arriving = np.append(self.slopes[1:], 0.0) * self.widths
        square = 3 * self.rises - 2 * leaving - arriving
        return leaving, square, leaving + arriving - 2 * self.rises

    def level_points(self) -> Floats:
        """Every score at which a cubic or a parabola is level, even outside its own stretch."""
        linear, square, cube = self.powers
        with np.errstate(all="ignore"):  # a piece that is never level gives no finite root
            # This form of the quadratic's roots loses no digits when a coefficient is tiny.
            q = -square - np.copysign(np.sqrt(square**2 - 3 * cube * linear), square)
            inside = self.knots + self.widths * np.array([q / (3 * cube), linear / q])
            beyond = self.knots[[0, -1]] - self.slopes[[0, -1]] / (2 * self.curvature)
        points = np.append(inside, beyond)
        return points[np.isfinite(points)]

    def _evaluate(self, scores: Floats) -> Floats:
        segment, t = self._segments(scores)
        linear, square, cube = (power.take(segment) for power in self.powers)
        result = self.values.take(segment) + t * (linear + t * (square + t * cube))
        beyond = self._overshoot(scores)
        if beyond.any():
            with np.errstate(over="ignore"):
                result += beyond * (self.slopes.take(segment) + self.curvature * beyond)
        return result

"""Fitted maps from scores to probabilities: plain numbers that a rule file can hold."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from calibridge._numerics.arrays import Floats, Indices, Locator, blocks

#: Log-odds are cut here, where `exp` is still finite and the probability is below 1e-304.
LOG_ODDS_LIMIT = 700.0
#: The log-odds of 1 - 1e-6.
END_LOG_ODDS = float(np.log((1 - 1e-6) / 1e-6))


def sigmoid(log_odds: Floats) -> Floats:
    """As ``scipy.special.expit``, but through NumPy's vectorised `exp`."""
    result = np.maximum(log_odds, -LOG_ODDS_LIMIT)
    np.negative(result, out=result)
    np.exp(result, out=result)
    result += 1
    return np.reciprocal(result, out=result)


def log_odds(probabilities: Floats, clip: float = 0.0) -> Floats:
    """The logit of probabilities clipped to [clip, 1 - clip]; infinite at 0 and 1."""
    clipped = probabilities.clip(clip, 1 - clip)
    with np.errstate(divide="ignore"):
        return np.log(clipped / (1 - clipped))


def finite_log_odds(probabilities: Floats) -> Floats:
    """Log-odds, with 0 and 1 put at 1e-6 from their end, or at any score that is nearer."""
    logits = np.empty(len(probabilities))
    for part in blocks(len(logits)):
        logits[part] = log_odds(probabilities[part])
    finite = np.isfinite(logits)
    if finite.all():
        return logits
    lowest = logits.min(where=finite, initial=-END_LOG_ODDS)
    return logits.clip(lowest, logits.max(where=finite, initial=END_LOG_ODDS), out=logits)


class ScoreMap:
    """A function of the score whose values are cut to [0, 1]."""

    #: Whether scores outside [0, 1] make sense.
    takes_any_score: ClassVar[bool] = False

    def __call__(self, scores: Floats) -> Floats:
        result = self.unclipped(scores)
        return result.clip(0, 1, out=result)

    def unclipped(self, scores: Floats) -> Floats:
        result = np.empty(len(scores))
        for part in blocks(len(scores)):
            result[part] = self._evaluate(scores[part])
        return result

    def _evaluate(self, scores: Floats) -> Floats:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class IdentityMap(ScoreMap):
    """No calibration."""

    def _evaluate(self, scores: Floats) -> Floats:
        return scores


@dataclass(frozen=True, eq=False)
class LogisticMap(ScoreMap):
    """``sigmoid(intercept + slope * s)``."""

    takes_any_score = True
    intercept: float
    slope: float

    def _evaluate(self, scores: Floats) -> Floats:
        return sigmoid(self.intercept + self.slope * scores)


@dataclass(frozen=True, eq=False)
class BetaMap(ScoreMap):
    """``sigmoid(c + a ln s - b ln(1 - s))`` of clipped s. Platt on log-odds has a = b."""

    a: float
    b: float
    c: float
    clip: float

    def _evaluate(self, scores: Floats) -> Floats:
        if self.a == self.b:
            return sigmoid(self.c + self.a * log_odds(scores, self.clip))
        clipped = scores.clip(self.clip, 1 - self.clip)
        return sigmoid(self.c + self.a * np.log(clipped) - self.b * np.log(1 - clipped))


@dataclass(frozen=True, eq=False)
class KnotMap(ScoreMap):
    """A map given by its values at strictly rising knots."""

    knots: Floats
    values: Floats

    @cached_property
    def _locate(self) -> Locator:
        return Locator(self.knots)

    @cached_property
    def _widths(self) -> Floats:
        return np.concatenate([self.knots[1:] - self.knots[:-1], [1.0]])

    @cached_property
    def _rises(self) -> Floats:
        return np.concatenate([self.values[1:] - self.values[:-1], [0.0]])

    def _cells(self, scores: Floats) -> tuple[Indices, Floats]:
        """Each score's cell and its fraction of the way across; scores beyond go to the ends."""
        inside = scores.clip(self.knots[0], self.knots[-1])
        cell = self._locate(inside) - 1
        return cell, (inside - self.knots.take(cell)) / self._widths.take(cell)

    def _interpolate(self, scores: Floats) -> Floats:
        cell, fraction = self._cells(scores)
        return self.values.take(cell) + fraction * self._rises.take(cell)

    def _overshoot(self, scores: Floats) -> Floats:
        """The signed distance beyond the nearer end knot; 0 within the knots."""
        return scores - scores.clip(self.knots[0], self.knots[-1])


class LinearMap(KnotMap):
    """Linear between knots, constant beyond them."""

    takes_any_score = True

    def _evaluate(self, scores: Floats) -> Floats:
        return self._interpolate(scores)


class StepMap(KnotMap):
    """The value of the first knot at or above the score, and the last value beyond them."""

    takes_any_score = True

    def _evaluate(self, scores: Floats) -> Floats:
        passed = self._locate(scores)
        passed -= self.knots.take(passed - 1, mode="clip") == scores
        return self.values.take(passed, mode="clip")


class LogOddsMap(KnotMap):
    """Linear between knots and constant beyond them, with both axes in log-odds."""

    def _evaluate(self, scores: Floats) -> Floats:
        return sigmoid(self._interpolate(log_odds(scores)))


class ExtendedLinearMap(KnotMap):
    """Linear between knots, continuing the end cells' lines beyond them."""

    takes_any_score = True

    def _evaluate(self, scores: Floats) -> Floats:
        result, beyond = self._interpolate(scores), self._overshoot(scores)
        if len(self.knots) > 1 and beyond.any():
            cell = np.where(beyond < 0, 0, -2)
            with np.errstate(over="ignore"):  # an infinite value is cut to 0 or 1
                result += self._rises[cell] * beyond / self._widths[cell]
        return result


@dataclass(frozen=True, eq=False)
class HermiteMap(KnotMap):
    """Cubic through each knot's value and slope; a parabola of given curvature beyond them."""

    takes_any_score = True
    slopes: Floats
    curvature: float

    @cached_property
    def _powers(self) -> tuple[Floats, Floats, Floats]:
        """Each cell's coefficients of the fraction, its square and its cube."""
        leaving = self.slopes * self._widths
        arriving = np.append(self.slopes[1:], 0.0) * self._widths
        return (
            leaving,
            3 * self._rises - 2 * leaving - arriving,
            leaving + arriving - 2 * self._rises,
        )

    def _evaluate(self, scores: Floats) -> Floats:
        cell, t = self._cells(scores)
        linear, square, cube = (power.take(cell) for power in self._powers)
        result = self.values.take(cell) + t * (linear + t * (square + t * cube))
        beyond = self._overshoot(scores)
        if beyond.any():
            with np.errstate(over="ignore"):
                result += beyond * (self.slopes.take(cell) + self.curvature * beyond)
        return result


@dataclass(frozen=True, eq=False)
class AverageMap(ScoreMap):
    """The mean of several maps."""

    maps: tuple[ScoreMap, ...]

    def _evaluate(self, scores: Floats) -> Floats:
        return np.add.reduce([member(scores) for member in self.maps]) / len(self.maps)

"""The groups' likelihoods of a ratio of risks, of a share, and of a logistic intercept or slope."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.special import expit, log_expit, logit

from calibridge._inference.random_effects import FURTHEST
from calibridge._numerics.arrays import Floats, Indices
from calibridge._numerics.log_odds import sigmoid

#: Closest near 0, where likelihoods bend most.
_KNOTS = np.sinh(np.linspace(-1, 1, 151) * math.asinh(FURTHEST))


@dataclass(frozen=True)
class Shares:
    """Binomial counts, whose log-odds are θ."""

    shares: Floats
    cases: Floats

    def __len__(self) -> int:
        return len(self.cases)

    def __call__(self, thetas: Floats) -> Floats:
        return self.cases[:, None] * (log_expit(thetas) - (1 - self.shares[:, None]) * thetas)

    def moments(self, theta: float) -> tuple[Floats, Floats]:
        variance = expit(theta) * expit(-theta)
        return self.cases * variance, (1 / variance - 6) / self.cases


@dataclass(frozen=True)
class Ratios(Shares):
    """Binomial counts, whose risk is ``exp(θ)`` times the expected one, and at most 1."""

    expected: Floats

    def __call__(self, thetas: Floats) -> Floats:
        logs, shares = thetas + np.log(self.expected)[:, None], self.shares[:, None]
        capped = logs.clip(max=-1e-12)
        # Falling on beyond a risk of 1 leads a search back from there.
        of_others = np.log(-np.expm1(capped)) - (logs - capped) * 1e12
        return self.cases[:, None] * (shares * capped + (1 - shares) * of_others)

    def moments(self, theta: float) -> tuple[Floats, Floats]:
        risks = (self.expected * math.exp(theta)).clip(max=1 - 0.5 / (self.cases + 1))
        return self.cases * risks / (1 - risks), (1 / (risks * (1 - risks)) - 6) / self.cases


class Cells(NamedTuple):
    """The cases and events at each value of the log-odds, in one group after another."""

    group: Indices
    log_odds: Floats
    cases: Floats
    events: Floats

    def totals(self, values: Floats) -> Floats:
        return np.bincount(self.group, values)

    def log_likelihoods(self, fitted: Floats) -> Floats:
        """Given the fitted log-odds."""
        return self.totals(self.cases * log_expit(fitted) - (self.cases - self.events) * fitted)


class Curves:
    """Likelihoods that take a pass over the rows, and so are worked out once, at the knots."""

    def __init__(self, logs: Floats) -> None:
        self._spline = CubicSpline(_KNOTS, logs - logs.max(axis=0))

    def __len__(self) -> int:
        return self._spline.c.shape[2]

    def __call__(self, thetas: Floats) -> Floats:
        """Level beyond the last knots."""
        thetas = thetas.clip(_KNOTS[0], _KNOTS[-1])
        piece = _KNOTS[1:-1].searchsorted(thetas)
        a, b, c, d = self._spline.c[:, piece, np.arange(len(self))[:, None]]
        x = thetas - _KNOTS[piece]
        return ((a * x + b) * x + c) * x + d

    def moments(self, theta: float) -> tuple[Floats, Floats]:
        """In an exponential family, the cumulants are the derivatives of minus the likelihood."""
        step = 0.25
        below, at, above = -self._spline(theta + np.array([-step, 0, step]), 2).clip(max=-1e-9)
        return at, (below - 2 * at + above) / (step * at) ** 2


def intercepts(cells: Cells) -> Curves:
    """Of θ in ``logit P(y) = θ + z``, for the log-odds z."""
    return Curves(np.array([cells.log_likelihoods(cells.log_odds + knot) for knot in _KNOTS]))


def slopes(cells: Cells) -> Curves:
    """Of θ in ``logit P(y) = a + θ z``, given each group's number of events, which removes a.

    Fitting a for each group would overstate the slope. The conditional likelihood is
    the profile likelihood over the chance of that number.
    """
    cases, events = cells.totals(cells.cases), cells.totals(cells.events)
    logs, middle = np.empty((len(_KNOTS), len(cases))), len(_KNOTS) // 2
    for outwards in (range(middle, len(_KNOTS)), range(middle, -1, -1)):
        levels, centres, last = logit(events / cases), np.zeros(len(cases)), 0.0
        for i in outwards:
            levels -= centres * (_KNOTS[i] - last)  # along the tangent from the last knot
            last = _KNOTS[i]
            for _ in range(20):
                fitted = levels[cells.group] + last * cells.log_odds
                risks = sigmoid(fitted)
                each = cells.cases * risks * (1 - risks) + 1e-300
                variances, misses = cells.totals(each), events - cells.totals(cells.cases * risks)
                if (misses**2 < 1e-10 * (variances + 1)).all():
                    break
                levels += misses / np.maximum(variances, abs(misses))
            centres = cells.totals(each * cells.log_odds) / variances
            logs[i] = cells.log_likelihoods(fitted) - np.log(_chances(cells, risks, variances))
    return Curves(logs)


def _chances(cells: Cells, risks: Floats, variances: Floats) -> Floats:
    """That each group has just its expected number s of events, which has these variances.

    It is ``∫ Re(exp(-iωs) Π (1 - p + p exp(iω))) dω / π`` from 0 to π, by Fourier's inversion.
    The integrand is a bell of sd ``1 / √variance``, so four midpoints give four digits.
    """
    step = np.minimum(variances**-0.5, math.pi / 4)
    angles = np.array([[0.5], [1.5], [2.5], [3.5]]) * step
    falls, rises, means = risks * np.take(
        [1 - np.cos(angles), np.sin(angles), angles], cells.group, 2
    )
    logs = np.log1p(-2 * falls * (1 - risks)) / 2, np.arctan2(rises, 1 - falls) - means
    sizes, turns = np.add.reduceat(
        cells.cases * logs, cells.group.searchsorted(range(len(step))), 2
    )
    return (np.exp(sizes) * np.cos(turns)).sum(axis=0) * step / math.pi

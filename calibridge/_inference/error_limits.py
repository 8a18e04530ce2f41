"""Limits for a calibration error, which noise always inflates, by inverting a Monte Carlo test.

Outcomes are redrawn from curves along a path, from the scores through the smooth fit and beyond.
The limits are the true errors of the curves under which the observed error is not surprising.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from calibridge._metrics.bucket_errors import BucketErrors
from calibridge._metrics.smooth_curve import SmoothCurve
from calibridge._numerics.arrays import Floats

#: From rates by draw and bucket to one number for each draw.
Statistic = Callable[[Floats], Floats]


@dataclass(frozen=True)
class _Path:
    #: By step and bucket; and by step, draw and bucket.
    curves: Floats
    rates: list[Floats]


class ErrorLimits:
    def __init__(
        self, curve: SmoothCurve, errors: BucketErrors, draws: int, seed: list[int]
    ) -> None:
        self.curve, self.errors, self.draws, self.seed = curve, errors, draws, seed
        self.buckets = buckets = curve.buckets
        # Steps are measured in standard errors of the mean residual.
        spreads = [
            curve.redraws.covariance(np.ones((1, len(buckets))), probabilities)[0, 0]
            for probabilities in (curve.fitted, (curve.fitted + buckets.scores) / 2)
        ]
        self._noise = np.sqrt(max(spreads)) / buckets.rows.sum()

    def _path(self, direction: Floats, steps: int) -> _Path:
        buckets, gap = self.buckets, float(self.errors.mean_gap(self.curve.fitted))
        sizes = np.linspace(max(gap - 6 * self._noise, 0), gap + 6 * self._noise, steps)
        unit = direction / max(float(abs(direction) @ buckets.shares), 1e-300)
        curves = (buckets.scores + np.unique(np.append(0, sizes))[:, None] * unit).clip(0, 1)
        # The same random numbers at each step keep the path smooth.
        rates = self.curve.redraws.rates
        return _Path(
            curves, [rates(c, self.draws, np.random.default_rng(self.seed)) for c in curves]
        )

    @cached_property
    def _fitted(self) -> _Path:
        return self._path(self.curve.fitted - self.buckets.scores, 9)

    @cached_property
    def _shifted(self) -> _Path:
        """A shift hides best in noise, and most of all towards a half, where the noise grows."""
        scores = self.buckets.scores
        side = 1 if scores @ self.buckets.shares < 0.5 else -1
        return self._path(side * np.sqrt(scores * (1 - scores) + 1e-12), 6)

    def _invert(
        self, path: _Path, statistic: Statistic, truths: list[Statistic], tails: list[float]
    ) -> Floats:
        """By truth and tail: the true error under which that share of draws is below the data."""
        observed = float(statistic(self.buckets.rates[None])[0])
        drawn = np.quantile([statistic(rates) for rates in path.rates], tails, axis=1)
        limits = np.zeros((len(truths), len(tails)))
        for i, truth in enumerate(truths):
            errors = np.maximum.accumulate(truth(path.curves))
            for j, quantiles in enumerate(np.maximum.accumulate(drawn, axis=1)):
                if observed >= quantiles[0]:
                    beyond = max(observed - quantiles[-1], 0)
                    limits[i, j] = np.interp(observed, quantiles, errors) + beyond
        return limits

    def both(
        self, statistic: Statistic, truths: list[Statistic], tail: float
    ) -> tuple[float, float]:
        """Limits that hold each of these definitions of the true error."""
        limits = self._invert(self._fitted, statistic, truths, [1 - tail, tail])
        return float(limits[:, 0].min()), float(limits[:, 1].max())

    def shifted(self, statistic: Statistic, truth: Statistic, tail: float) -> float:
        """The upper limit if the error were a shift."""
        return float(self._invert(self._shifted, statistic, [truth], [tail])[0, 0])

"""Limits for a calibration error, which noise always inflates.

Outcomes are redrawn from curves along a path, from the scores through the smooth fit and beyond.
The limits are the true errors of the curves under which the observed error is not surprising.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from calibridge._metrics.cell_errors import CellErrors
from calibridge._metrics.smooth_curve import SmoothCurve
from calibridge._numerics.arrays import Floats

#: From rates by draw and cell to one number for each draw.
Statistic = Callable[[Floats], Floats]


@dataclass(frozen=True)
class _Path:
    #: By step and cell; and by step, draw and cell.
    curves: Floats
    rates: list[Floats]


class ErrorLimits:
    def __init__(self, curve: SmoothCurve, errors: CellErrors, draws: int, seed: list[int]) -> None:
        self.curve, self.errors, self.draws, self.seed = curve, errors, draws, seed
        self.cells = cells = curve.cells
        # Steps are measured in standard errors of the mean residual.
        spreads = [
            curve.redraws.covariance(np.ones((1, len(cells))), probabilities)[0, 0]
            for probabilities in (curve.fitted, (curve.fitted + cells.scores) / 2)
        ]
        self._noise = np.sqrt(max(spreads)) / cells.rows.sum()

    def _path(self, direction: Floats, steps: int) -> _Path:
        cells, gap = self.cells, float(self.errors.mean_gap(self.curve.fitted))
        sizes = np.linspace(max(gap - 6 * self._noise, 0), gap + 6 * self._noise, steps)
        unit = direction / max(abs(direction) @ cells.shares, 1e-300)
        curves = (cells.scores + np.unique(np.append(0, sizes))[:, None] * unit).clip(0, 1)
        # The same random numbers at each step keep the path smooth.
        rates = self.curve.redraws.rates
        return _Path(
            curves, [rates(c, self.draws, np.random.default_rng(self.seed)) for c in curves]
        )

    @cached_property
    def _fitted(self) -> _Path:
        return self._path(self.curve.fitted - self.cells.scores, 9)

    @cached_property
    def _shifted(self) -> _Path:
        """A shift hides best in noise, and most of all towards a half, where the noise grows."""
        scores = self.cells.scores
        side = 1 if scores @ self.cells.shares < 0.5 else -1
        return self._path(side * np.sqrt(scores * (1 - scores) + 1e-12), 6)

    def _limit(self, path: _Path, statistic: Statistic, truth: Statistic, tail: float) -> float:
        """The true error at which the observed statistic has this share of the draws below it."""
        observed = float(statistic(self.cells.rates[None])[0])
        quantiles = np.maximum.accumulate([np.quantile(statistic(r), tail) for r in path.rates])
        truths = np.maximum.accumulate(truth(path.curves))
        if observed < quantiles[0]:
            return 0.0
        return float(np.interp(observed, quantiles, truths) + max(observed - quantiles[-1], 0))

    def lower(self, statistic: Statistic, truths: list[Statistic], tail: float) -> float:
        return min(self._limit(self._fitted, statistic, truth, 1 - tail) for truth in truths)

    def upper(self, statistic: Statistic, truths: list[Statistic], tail: float) -> float:
        return max(self._limit(self._fitted, statistic, truth, tail) for truth in truths)

    def shifted(self, statistic: Statistic, truth: Statistic, tail: float) -> float:
        return self._limit(self._shifted, statistic, truth, tail)

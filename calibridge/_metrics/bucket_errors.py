"""The errors of `formulas`, for many draws at once. Each takes event rates by draw and bucket."""

from functools import cached_property

import numpy as np
from scipy.optimize import isotonic_regression

from calibridge._metrics.sample import GRID, WINDOW_SHARE, MetricOptions
from calibridge._numerics.arrays import Floats
from calibridge._numerics.bins import Bins, quantile_bins, uniform_bins
from calibridge._numerics.buckets import Buckets
from calibridge._numerics.density import reflected_density
from calibridge._numerics.locfit import place_vertices
from calibridge._numerics.loess import loess_matrices
from calibridge._numerics.windows import NearestDistance, window_bounds

#: Evenly spaced shares of the rows, whose buckets stand for all rows in a quantile.
_RANKS = (np.arange(125) + 0.5) / 125


class BucketErrors:
    def __init__(self, buckets: Buckets, options: MetricOptions) -> None:
        self.buckets, self.options = buckets, options

    def _bin_gaps(self, rates: Floats, bins: Bins) -> tuple[Floats, Floats]:
        """Each bin's event rate less its mean score, and its share of the rows."""
        buckets, starts = self.buckets, bins.edges[:-1]
        shares = np.add.reduceat(buckets.shares, starts)
        excess = np.add.reduceat((rates - buckets.scores) * buckets.shares, starts, -1)
        return excess / shares, shares

    @cached_property
    def _ece_bins(self) -> Bins:
        cut = uniform_bins if self.options.strategy == "uniform" else quantile_bins
        return cut(self.buckets.view, self.options.n_bins)

    def ece(self, rates: Floats) -> Floats:
        gaps, shares = self._bin_gaps(rates, self._ece_bins)
        return abs(gaps) @ shares

    def mce(self, rates: Floats) -> Floats:
        gaps, _ = self._bin_gaps(rates, self._ece_bins)
        return abs(gaps).max(axis=-1)

    def qmse(self, rates: Floats) -> Floats:
        gaps, shares = self._bin_gaps(rates, quantile_bins(self.buckets.view, self.options.n_bins))
        return gaps**2 @ shares

    @cached_property
    def _loess(self) -> tuple[Floats, Floats]:
        return loess_matrices(self.buckets.view)

    def _loess_gaps(self, rates: Floats) -> Floats:
        return abs(rates @ self._loess[0] @ self._loess[1] - self.buckets.scores)

    def ici(self, rates: Floats) -> Floats:
        return self._loess_gaps(rates) @ self.buckets.shares

    def loess_quantile(self, rates: Floats, probability: float) -> Floats:
        gaps = self._loess_gaps(rates)[:, self.buckets.at_shares(_RANKS)]
        return np.sort(gaps)[:, round(probability * len(_RANKS) - 0.4)]

    def isotonic(self, rates: Floats) -> Floats:
        # Lifting each draw above the last lets one call fit them all.
        lift = (np.ptp(rates) + 1) * np.arange(len(rates))[:, None]
        weights = np.tile(self.buckets.shares, len(rates))
        fitted = isotonic_regression((rates + lift).ravel(), weights=weights).x
        return (fitted.reshape(rates.shape) - lift).clip(0, 1)

    def miscalibration(self, rates: Floats) -> Floats:
        fitted, scores = self.isotonic(rates), self.buckets.scores
        return (((fitted - scores) * (2 * rates - scores - fitted)) @ self.buckets.shares).clip(0)

    def _window_rates(self, rates: Floats, points: Floats, radii: Floats) -> Floats:
        start, stop = window_bounds(self.buckets.scores, points, radii)
        events = np.pad((rates * self.buckets.rows).cumsum(axis=-1), [(0, 0), (1, 0)])
        rows = self.buckets.view.rows_below
        return (events[:, stop] - events[:, start]) / (rows(stop) - rows(start))

    @cached_property
    def _density(self) -> Floats:
        # The bandwidth depends on the number of rows, so the ranks are as many, within reason.
        rows = int(min(self.buckets.view.total_rows, 200_000))
        scores = self.buckets.scores[self.buckets.at_shares((np.arange(rows) + 0.5) / rows)]
        return reflected_density(scores, len(GRID), self.options.density)

    def wmse(self, rates: Floats) -> Floats:
        view = self.buckets.view
        radii = NearestDistance(view, max(round(view.total_rows * WINDOW_SHARE), 1))(GRID)
        squares = (GRID - self._window_rates(rates, GRID, radii)) ** 2
        return squares @ self._density / self._density.sum()

    def lcs(self, rates: Floats) -> Floats:
        vertices, radii = place_vertices(self.buckets.view, WINDOW_SHARE)
        joined = np.array([np.interp(GRID, vertices, unit) for unit in np.eye(len(vertices))])
        density = self._density * ((vertices[0] <= GRID) & (vertices[-1] >= GRID))
        squares = (GRID - self._window_rates(rates, vertices, radii) @ joined) ** 2
        return squares @ density / (density.sum() or np.nan)

"""A smooth calibration curve with its confidence band, under any design."""

from functools import cached_property

import numpy as np

from calibridge._numerics.arrays import Floats
from calibridge._numerics.buckets import Buckets
from calibridge._numerics.knot_maps import KnotMap
from calibridge._numerics.log_odds import log_odds, sigmoid
from calibridge._numerics.penalised_spline import (
    SplineBasis,
    SplineFits,
    bends_beyond_line,
    fit_spline,
)
from calibridge._rows.bootstrap import Bootstrap
from calibridge._rows.rows import Rows

_CLIP = 1e-9
_KNOTS = 20
_POINTS = 60


class SmoothCurve:
    """A penalised spline from the scores' log-odds to those of the event rate."""

    def __init__(self, rows: Rows, buckets: Buckets) -> None:
        self.rows, self.buckets = rows, buckets
        points = log_odds(buckets.scores, _CLIP)
        places = np.linspace(0, len(points) - 1, _KNOTS).round().astype(np.intp)
        self._spline = SplineBasis(np.unique(points[places].round(9)))
        self._basis = self._spline(points)
        #: The independent cases that a unit of weight is worth.
        self._scale = self._worth_of_weight()
        self._fits = self._fit(self._basis, self._scale)
        #: The curve at each bucket.
        self.fitted = sigmoid(self._fits.mean @ self._basis)

    @cached_property
    def bootstrap(self) -> Bootstrap:
        return self.rows.variance.bootstrap(self.buckets, self.fitted)

    def _fit(self, basis: Floats, scale: float) -> SplineFits:
        weights, rates = self.buckets.rows * scale, self.buckets.rates
        total, events = weights.sum(), weights @ rates
        # One more row, spread over all buckets, keeps the fit finite where a class is absent.
        rates = rates + ((events + 0.5) / (total + 1) - rates) / (total + 1)
        return fit_spline(basis, self._spline.straight, rates.clip(max=1 - 1e-13), weights)

    def _worth_of_weight(self) -> float:
        """One over the mean design effect (Rao and Scott, 1981) of the bends that a fit sees first.

        Centres that differ in level blur the curve's height far more than its shape.
        """
        if self.rows.variance.is_binomial:
            return 1.0
        line = self._basis[: self._spline.straight]
        fitted = sigmoid(self._fit(line, 1).mean @ line)
        bootstrap = self.rows.variance.bootstrap(self.buckets, fitted)
        variances = self.buckets.rows * fitted * (1 - fitted)
        features = np.vstack([bends_beyond_line(self._basis, len(line), variances), line])[:5]
        return float(1 / bootstrap.design_effects(features, fitted).mean())

    def at(self, scores: Floats) -> Floats:
        """For many scores, from a fine grid of their log-odds."""
        points = log_odds(scores, _CLIP)
        grid = np.linspace(points.min(), points.max(), 200)
        knots = np.unique(grid)
        return sigmoid(KnotMap(knots, self._fits.mean @ self._spline(knots)).unclipped(points))

    def band(self, level: float) -> tuple[Floats, ...]:
        """Scores across the buckets, the curve there, and its pointwise limits."""
        low, high = self.buckets.scores[[0, -1]]
        first, last = log_odds(np.array([low, high]), _CLIP)
        even = np.append(
            np.linspace(low, high, _POINTS), sigmoid(np.linspace(first, last, _POINTS)[1:-1])
        )
        scores = np.unique(even.clip(low, high))
        basis = self._spline(log_odds(scores, _CLIP))
        of_gradient = self.bootstrap.covariance(self._basis, self.fitted) * self._scale**2
        widening = self.bootstrap.korn_graubard((1 - level) / 2)
        lower, upper = self._fits.limits(basis, of_gradient, level, widening)
        eta = self._fits.mean @ basis
        return scores, *map(sigmoid, (eta, lower.clip(max=eta), upper.clip(eta)))

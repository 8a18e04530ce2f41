"""Logistic regression of event rates on a natural cubic spline."""

from dataclasses import dataclass

import numpy as np

from calibridge._numerics.arrays import Floats
from calibridge._numerics.log_odds import sigmoid


def spline_basis(points: Floats, knots: Floats) -> Floats:
    """The natural cubic spline's truncated-power basis, with one row for each of the K knots.

    The rows are 1, x and the cubics ``d[k] - d[K-1]``, which are straight beyond the knots t:
    ``d[k] = (max(x - t[k], 0)^3 - max(x - t[K], 0)^3) / (t[K] - t[k])``.
    """
    if len(knots) < 2:
        return np.ones((1, len(points)))
    x, at = ((values - knots[0]) / np.ptp(knots) for values in (points, knots))
    cubes = (x - at[:, None]).clip(0) ** 3
    bends = (cubes[:-1] - cubes[-1]) / (1 - at[:-1, None])
    return np.vstack([np.ones(len(x)), x, bends[:-1] - bends[-1]])


@dataclass(frozen=True)
class SplineFit:
    knots: Floats
    basis: Floats
    coefficients: Floats
    inverse_information: Floats
    #: Minus the log-likelihood.
    loss: float

    @property
    def probabilities(self) -> Floats:
        return sigmoid(self.coefficients @ self.basis)


def fit_spline(points: Floats, rates: Floats, weights: Floats, knots: Floats) -> SplineFit:
    """Maximum likelihood for ``logit(rate) = b @ basis``, by damped Newton steps.

    Rates strictly between 0 and 1 ensure that a maximum exists.
    """
    basis = spline_basis(points, knots)

    def loss(coefficients: Floats) -> float:
        eta = coefficients @ basis
        return float(weights @ (np.logaddexp(0, eta) - rates * eta))

    mean, coefficients = np.average(rates, weights=weights), np.zeros(len(basis))
    coefficients[0] = np.log(mean / (1 - mean))
    current = loss(coefficients)
    for _ in range(100):
        fitted = sigmoid(coefficients @ basis)
        information = (basis * (weights * fitted * (1 - fitted))) @ basis.T
        inverse = np.linalg.pinv(information, rtol=1e-14, hermitian=True)
        gradient = basis @ (weights * (rates - fitted))
        step = inverse @ gradient
        if step @ gradient < 1e-9 + 1e-13 * current:
            break
        while (tried := loss(coefficients + step)) > current:  # ends when the step underflows
            step = step / 2
        coefficients, current = coefficients + step, tried
    return SplineFit(knots, basis, coefficients, inverse, current)

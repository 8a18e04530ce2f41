"""Logistic regression on a cubic smoothing spline, whose smoothness the data choose.

The curve is a free straight line plus bends that are penalised by ``∫ f''²``. Each strength of
penalty is judged by Laplace's marginal likelihood, as in mgcv's REML (Wood, 2011). Where REML takes
the best, this averages them. The priors on the strength are calibridge's own: see
``docs/derivations.md``.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from calibridge._numerics.arrays import Floats
from calibridge._numerics.log_odds import sigmoid
from calibridge._numerics.newton import Proposal, posterior_mode

#: Penalties, over the information in the clearest bend: from straight to all but free.
_STRENGTHS: Floats = 100 * np.exp(-np.arange(24.0))
#: How likely each is held to be beforehand. The curve leans to those that outweigh the data. Its
#: band must hold bends too faint to prove, so that prior is flat in their sd.
_CURVE_PRIOR, _BAND_PRIOR = 1 + (_STRENGTHS > 1), _STRENGTHS**-0.5
#: In log-odds.
_LONGEST_STEP = 10
#: Of a band's log-odds. A nearly free curve's can be in the millions, which would blunt the search.
_FURTHEST = 50


class SplineBasis:
    """The rows 1 and x, and then natural cubic bends whose penalty is their sum of squares."""

    def __init__(self, knots: Floats) -> None:
        self._knots = knots
        line, cubes = self._line_and_cubes(knots)
        # Cubes make a spline that is straight beyond its knots if their weights are free of lines.
        free = np.linalg.svd(line)[2][len(line) :]
        penalties, directions = np.linalg.eigh(free @ cubes @ free.T)
        kept = penalties > 1e-12
        self._bends = (directions[:, kept] / np.sqrt(penalties[kept])).T @ free
        #: How many rows are not penalised.
        self.straight = len(line)

    def _line_and_cubes(self, points: Floats) -> tuple[Floats, Floats]:
        knots = self._knots
        x, at = ((values - knots.mean()) / (np.ptp(knots) or 1) for values in (points, knots))
        return np.vstack([np.ones(len(x)), x])[: len(knots)], abs(x - at[:, None]) ** 3

    def __call__(self, points: Floats) -> Floats:
        line, cubes = self._line_and_cubes(points)
        return np.vstack([line, self._bends @ cubes])


@dataclass(frozen=True)
class SplineFits:
    """Each field has a row for each strength of penalty."""

    #: Its marginal likelihood, over the greatest.
    evidence: Floats
    coefficients: Floats
    penalties: Floats
    #: The inverse of the information plus the penalty.
    inverses: Floats

    def _posterior(self, prior: np.ndarray) -> Floats:
        shares = self.evidence * prior[: len(self.evidence)]
        return shares / shares.sum()

    @property
    def mean(self) -> Floats:
        return self._posterior(_CURVE_PRIOR) @ self.coefficients

    def limits(self, basis: Floats, of_gradient: Floats, level: float, widening: float) -> Floats:
        """The posterior's quantiles at each point, given the covariance of the fit's gradient.

        The penalty's part in the variance covers bias, on average over the curve (Wahba, 1983).
        """
        shares = self._posterior(_BAND_PRIOR)
        matters = shares > 1e-9
        shares, inverses = shares[matters], self.inverses[matters]
        covariances = inverses @ (of_gradient + self.penalties[matters]) @ inverses
        means = self.coefficients[matters] @ basis
        variances = (covariances @ basis * basis).sum(axis=1)
        errors = np.sqrt(widening * variances.clip(1e-30))
        tails = np.array([[1 - level], [1 + level]]) / 2
        each = (means + ndtri(tails)[..., None] * errors).clip(-_FURTHEST, _FURTHEST)
        low, high = each.min(axis=1), each.max(axis=1)
        # SciPy's find_root takes half as long again, for digits that no band needs.
        for _ in range(24):
            middle = (low + high) / 2
            is_low = shares @ ndtr((middle[:, None] - means) / errors) < tails
            low, high = np.where(is_low, middle, low), np.where(is_low, high, middle)
        return low


def bends_beyond_line(basis: Floats, straight: int, variances: Floats) -> Floats:
    """What no line explains of the bends, as rows that are orthogonal under these variances."""
    line, bends = basis[:straight], basis[straight:]
    root = np.sqrt(variances)
    bends = bends - np.linalg.lstsq((line * root).T, (bends * root).T)[0].T @ line
    return np.linalg.eigh((bends * variances) @ bends.T)[1].T[::-1] @ bends


def fit_spline(basis: Floats, straight: int, rates: Floats, weights: Floats) -> SplineFits:
    """Fit ``logit(rate) = b @ basis``. Rates strictly between 0 and 1 ensure a maximum."""
    mean, start = np.average(rates, weights=weights), np.zeros(len(basis))
    start[0] = np.log(mean / (1 - mean))
    line = _maximise(basis[:straight], rates, weights, np.zeros((1, straight)), start[:straight])
    if len(basis) == straight:
        return line
    start[:straight] = line.mean
    fitted = sigmoid(start @ basis)
    variances = weights * fitted * (1 - fitted)
    information = bends_beyond_line(basis, straight, variances) ** 2 @ variances
    ridges = np.outer(max(information[0], 1e-6) * _STRENGTHS, np.arange(len(basis)) >= straight)
    return _maximise(basis, rates, weights, ridges, start)


def _maximise(
    basis: Floats, rates: Floats, weights: Floats, ridges: Floats, start: Floats
) -> SplineFits:
    """For each row of `ridges` at once."""

    def misfit(coefficients: Floats) -> Floats:
        eta = coefficients @ basis
        # ``ln(1 + exp(eta))``, by vectorised functions, which `np.logaddexp` is not.
        return (np.log1p(np.exp(-abs(eta))) + np.maximum(eta, 0) - rates * eta) @ weights

    def propose(coefficients: Floats) -> Proposal:
        fitted = sigmoid(coefficients @ basis).clip(1e-100, 1 - 1e-15)
        curvature = ((fitted * (1 - fitted)) @ pairs).reshape(penalties.shape) + penalties
        curvature *= 1 + 1e-12 * np.eye(len(basis))  # lest round-off make it singular
        gradient = (weights * (rates - fitted)) @ basis.T - ridges * coefficients
        step = np.linalg.solve(curvature, gradient[..., None])[..., 0]
        length = abs(step @ basis).max(axis=1, keepdims=True) / _LONGEST_STEP
        return Proposal(step / length.clip(1), (step * gradient).sum(axis=1), curvature, ridges)

    penalties = ridges[:, None] * np.eye(len(basis))
    pairs = (basis[:, None] * (basis * weights)).reshape(-1, len(weights)).T
    modes, loss, curvature = posterior_mode(misfit, propose, np.tile(start, (len(ridges), 1)), 1e-9)
    prior = np.log(ridges, where=ridges > 0, out=np.zeros_like(ridges)).sum(axis=1)
    evidence = (prior - np.linalg.slogdet(curvature)[1]) / 2 - loss
    return SplineFits(np.exp(evidence - evidence.max()), modes, penalties, np.linalg.inv(curvature))

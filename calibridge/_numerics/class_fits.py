"""Fits of the maps of several classes. Each reads the rows a block at a time."""

from collections.abc import Iterator
from functools import cache

import numpy as np
from scipy.linalg import cholesky, lapack
from scipy.optimize import brentq

from calibridge._errors import InputError
from calibridge._numerics.arrays import Floats, Indices
from calibridge._numerics.class_maps import (
    REMOTE,
    SoftmaxMap,
    TemperatureMap,
    log_softmax,
    row_blocks,
)
from calibridge._numerics.newton import Proposal, posterior_mode

MOST_CLASSES = 2000
_KNOTS = np.array([-200, -60, -25, -14, -10, -7, -5, -3.5, -2.3, -1.4, -0.7, -0.25, 0])
#: What the prior expects: the scores as they are, but no model is trusted far below `REMOTE`.
_CENTRE = np.maximum(_KNOTS, REMOTE - np.log1p((REMOTE - _KNOTS).clip(0)))
#: Prior sds. The shared line has a slope, and a random walk that is slower in the tail.
_SHARED_SDS = np.append(0.12, 0.3 * np.sqrt(np.diff(4 * np.arcsinh(_KNOTS / 4))))
_SHARED = len(_SHARED_SDS)
_BIAS_SD, _OWN_SD, _CROSS_SD = 0.25, 0.1, 0.3
#: Kinds of term are left out beyond so many weights, whose cube a step of the fit costs.
_MOST_WEIGHTS = 1500
_ROWS_AT_ONCE, _MANY_CELLS = 2048, 10**6
#: A step this small, in log posterior or in a factor's logarithm, is the last.
_SETTLED, _MOST_STEPS = 0.1, 100


def fit_temperature(probabilities: Floats, outcomes: Indices, weights: Floats) -> TemperatureMap:
    """``softmax(ln p / T)`` of least log loss (Guo and others, 2017), for ``|ln T| <= 10``."""
    logs = TemperatureMap.logs(probabilities)
    observed = weights @ logs[np.arange(len(logs)), outcomes]

    @cache  # the search starts from both ends, which are known by then
    def excess(log_temperature: float) -> float:
        """The log loss falls with the temperature while this is positive."""
        expected = 0.0
        for part in row_blocks(logs):
            fitted = np.exp(log_softmax(logs[part] / np.exp(log_temperature)))
            expected += float(weights[part] @ np.einsum("ij,ij->i", fitted, logs[part]))
        return float(expected - observed)

    side = 10 * float(np.sign(at_one := excess(0.0)))
    is_beyond = at_one * excess(side) >= 0
    return TemperatureMap(float(np.exp(side if is_beyond else brentq(excess, 0, side, xtol=1e-10))))


def fit_softmax(probabilities: Floats, outcomes: Indices, weights: Floats) -> SoftmaxMap:
    """The posterior mode, under Gaussian priors that centre on leaving the scores alone.

    The shared line, the classes' own terms and the cross terms each have a factor on their prior
    variance, which MacKay's (1992) updates take to the greatest Laplace evidence. The terms and
    priors are calibridge's own: see ``docs/derivations.md``.
    """
    if probabilities.shape[1] > MOST_CLASSES:
        raise InputError(
            f"shrinkage takes at most {MOST_CLASSES:,} classes; got {probabilities.shape[1]:,}. "
            'The method "temperature" takes any number.'
        )
    model = _Model(probabilities, outcomes, weights)
    start = np.zeros(len(model.sds)), np.ones(3)
    if probabilities.size > _MANY_CELLS:  # the first steps are rough, and need few rows
        start = _mode(_Model(probabilities[::10], outcomes[::10], weights[::10]), *start)
    return model.map_of(_mode(model, *start)[0])


def _mode(model: "_Model", start: Floats, factors: Floats) -> tuple[Floats, Floats]:
    def propose(parameters: Floats) -> Proposal:
        nonlocal factors
        gradient, curvature = model.derivatives(parameters)
        # This keeps the prior from vanishing in round-off beside huge weights.
        curvature += 1e-13 * model.weights.sum() * np.eye(len(parameters))
        step, factors = _step(parameters, gradient, curvature, model.kinds, factors)
        precisions = 1 / factors[model.kinds]
        gain = step @ (gradient - precisions * parameters) / 2
        return Proposal(step, gain, curvature, precisions)

    mode, _, _ = posterior_mode(model.loss, propose, start, _SETTLED, takes_last_step=True)
    return mode, factors


def _step(
    parameters: Floats, gradient: Floats, curvature: Floats, kinds: Indices, factors: Floats
) -> tuple[Floats, Floats]:
    """Newton's step, and the factors that are best if the log likelihood is quadratic."""
    # Far from the mode it is not quadratic, so the prior may widen only so fast.
    better, widest = factors, 4 * factors
    for _ in range(_MOST_STEPS):
        factors, precisions = better, 1 / better[kinds]
        root = lapack.dtrtri(cholesky(curvature + np.diag(precisions)))[0]
        step = root @ (root.T @ (gradient - precisions * parameters))
        learnt = np.bincount(kinds, 1 - precisions * np.square(root).sum(axis=1), 3)
        squares = np.bincount(kinds, (parameters + step) ** 2, 3)
        better = np.minimum((squares + 1) / (learnt + 1), widest)
        if abs(np.log(better / factors)).max() < _SETTLED:
            break
    return step, factors


class _Model:
    """The log loss as a function of parameters in units of their prior sds: first the shared
    line's slope and the rises of its segments, and then each class's weights.
    """

    def __init__(self, probabilities: Floats, outcomes: Indices, weights: Floats) -> None:
        self.probabilities, self.outcomes, self.weights = probabilities, outcomes, weights
        classes = probabilities.shape[1]
        widths = SoftmaxMap.widths(classes)
        self.width = max((width for width in widths if width * classes <= _MOST_WEIGHTS), default=1)
        own = np.arange(self.width).clip(max=2)
        sds = np.take([_BIAS_SD, _OWN_SD, _CROSS_SD], own)
        self.sds = np.append(_SHARED_SDS, np.tile(sds, classes))
        self.kinds = np.append([0] * _SHARED, np.tile(own.clip(1), classes))
        #: By class, the parameters in its logit.
        of_classes = np.arange(_SHARED, len(self.sds)).reshape(classes, -1)
        self.used = np.hstack([np.tile(np.arange(_SHARED), (classes, 1)), of_classes])

    def map_of(self, parameters: Floats) -> SoftmaxMap:
        (slope, *rises), weights = np.split(parameters * self.sds, [_SHARED])
        values = (1 + slope) * _CENTRE + np.cumsum([0, *rises])
        return SoftmaxMap(_KNOTS, values - values[-1], weights.reshape(-1, self.width))

    def loss(self, parameters: Floats) -> float:
        fitted, total = self.map_of(parameters), 0.0
        for part in row_blocks(self.probabilities):
            logs = fitted.log_probabilities(self.probabilities[part])
            total -= float(self.weights[part] @ logs[np.arange(len(logs)), self.outcomes[part]])
        return total

    def derivatives(self, parameters: Floats) -> tuple[Floats, Floats]:
        """Of the log likelihood: its gradient, and minus its Hessian. That is the covariance of
        the terms over the classes: their mean square, less their squared mean.
        """
        fitted, size = self.map_of(parameters), len(parameters)
        gradient, curvature = np.zeros(size), np.zeros((size, size))
        for part in row_blocks(self.probabilities, _ROWS_AT_ONCE * len(self.used)):
            given, weights = self.probabilities[part], self.weights[part]
            means, chances = np.zeros((size, len(given))), fitted(given).T.copy()
            for position, terms in enumerate(self._terms(given)):
                used, chance = self.used[position], chances[position]
                gradient[used] += terms @ (((self.outcomes[part] == position) - chance) * weights)
                terms *= np.sqrt(chance * weights)
                curvature[np.ix_(used, used)] += terms @ terms.T
                terms *= np.sqrt(chance)
                means[:_SHARED] += terms[:_SHARED]
                means[used[_SHARED:]] = terms[_SHARED:]
            curvature -= means @ means.T
        return gradient * self.sds, curvature * np.outer(self.sds, self.sds)

    def _terms(self, probabilities: Floats) -> Iterator[Floats]:
        """For each class, what its parameters multiply in each row."""
        logs = SoftmaxMap.logs(probabilities)
        standings, of_all = SoftmaxMap.terms(probabilities, logs, self.width)
        terms = np.empty((_SHARED + max(self.width, 2), len(logs)))
        ramps, lengths = terms[1:_SHARED], np.diff(_KNOTS)[:, None]
        for own_logs, standing in zip(logs.T.copy(), standings.T, strict=True):
            np.subtract(own_logs, _KNOTS[1:, None], out=ramps)
            ramps *= 1 / lengths
            terms[0] = np.diff(_CENTRE) @ ramps.clip(-1, 0, out=ramps)
            terms[_SHARED], terms[_SHARED + 1], terms[_SHARED + 2 :] = 1, standing, of_all.T
            yield terms[: _SHARED + self.width]

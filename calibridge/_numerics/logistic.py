"""Maximum-likelihood logistic regression on one or two features, by damped Newton steps."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dsyev

from calibridge._numerics.arrays import Counts, Floats, blocks
from calibridge._numerics.log_odds import sigmoid

_MAX_STEPS = 200
#: Newton converges quadratically: a step that moves no log-odds by more leaves about 1e-12.
_LAST_STEP = 1e-6
#: With more rows than this, the fit starts from that of the rows merged into bins.
_MANY_ROWS = 6000
#: Bins to a unit of the scaled features: one for so many rows, up to a limit.
_ROWS_PER_BIN, _MOST_BINS = 64, 8192
_BINNED_AT_ONCE = 2**16


@dataclass(frozen=True)
class LogisticFit:
    """The intercept (0 if none was fitted) and then the slopes, with their standard errors."""

    coefficients: Floats
    standard_errors: Floats
    #: Why this is not the one maximum of the likelihood, or None if it is.
    problem: str | None


@dataclass(frozen=True)
class _Likelihood:
    design: Floats  # one row per coefficient, one column per observation
    events: Counts
    weights: Floats | None
    offset: Floats | None
    #: Whether the design's first row is all 1, which saves some passes over the rows.
    has_intercept: bool

    def log_odds(self, coefficients: Floats, part: slice) -> Floats:
        linear = coefficients @ self.design[:, part]
        return linear if self.offset is None else linear + self.offset[part]

    def weight(self, part: slice) -> Floats | float:
        return 1.0 if self.weights is None else self.weights[part]

    def loss(self, coefficients: Floats) -> float:
        """Minus the log-likelihood: ``sum(w ln(1 + exp(eta)) - y eta)``, without overflow."""
        total = 0.0
        for part in blocks(len(self.events)):
            eta, events = self.log_odds(coefficients, part), self.events[part]
            wrong_side = np.where(eta > 0, self.weight(part) - events, events)
            either_side = (self.weight(part) * np.log1p(np.exp(-abs(eta)))).sum()
            total += float(wrong_side @ abs(eta) + either_side)
        return total

    def gradient_and_information(self, coefficients: Floats) -> tuple[Floats, Floats]:
        """``X (y - w p)``, and the lower triangle of Fisher's ``X diag(w p (1 - p)) X'``."""
        size = len(coefficients)
        gradient, information = np.zeros(size), np.zeros((size, size))
        for part in blocks(len(self.events)):
            design, p = self.design[:, part], sigmoid(self.log_odds(coefficients, part))
            expected = p if self.weights is None else p * self.weights[part]
            gradient += design @ (self.events[part] - expected)
            variance = expected * (1 - p)
            for row in range(size):
                information[row, : row + 1] += design[: row + 1] @ (design[row] * variance)
        return gradient, information

    def separated_along(self, direction: Floats) -> bool:
        """Whether moving this way makes no row less likely, so that no maximum exists."""
        noise = 1e-9 * abs(direction).sum()
        for part in blocks(len(self.events)):
            change, events = direction @ self.design[:, part], self.events[part]
            harmed = np.where(change < 0, events > 0, events < self.weight(part))
            if (harmed & (abs(change) > noise)).any():
                return False
        return True

    def binned(self) -> "_Likelihood":
        """Rows with nearly the same features, as one row at their mean."""
        columns = [*self.design] if self.offset is None else [*self.design, self.offset]
        per_unit = min(len(self.events) // _ROWS_PER_BIN, _MOST_BINS)
        # Where there are two features they rise together, so their sum tells rows apart.
        scales = np.full(len(self.design), float(per_unit))
        offset_scale = 0 if self.offset is None else per_unit / max(abs(self.offset).max(), 1)
        middle = per_unit * len(columns) + 1
        totals = np.zeros((2 + len(columns), 2 * middle))
        for part in blocks(len(self.events), _BINNED_AT_ONCE):
            position = scales @ self.design[:, part]
            position += middle if self.offset is None else middle + offset_scale * self.offset[part]
            bins = position.astype(np.intp)
            weights = None if self.weights is None else self.weights[part]
            weighted = (c[part] if weights is None else c[part] * weights for c in columns)
            for row, values in enumerate([weights, self.events[part], *weighted]):
                is_weight = row == 2 and self.has_intercept
                totals[row] = (
                    totals[0] if is_weight else totals[row] + np.bincount(bins, values, 2 * middle)
                )
        totals = totals.compress(totals[0] > 0, axis=1)
        means = totals[2:] / totals[0]
        offset = None if self.offset is None else means[-1]
        return _Likelihood(
            means[: len(self.design)], totals[1], totals[0], offset, self.has_intercept
        )

    def event_sums(self) -> Floats:
        """All that the gradient needs to know of the outcomes."""
        parts = blocks(len(self.events))
        return np.sum([self.design[:, part] @ self.events[part] for part in parts], axis=0)


def fit_logistic(
    design: Floats,
    events: Counts,
    weights: Floats | None,
    *,
    intercept: bool = True,
    offset: Floats | None = None,
) -> LogisticFit:
    """Logistic regression of `events` out of `weights`: ``logit(p) = offset + b @ design``.

    Row 0 of `design` is set aside for the intercept and the others hold the features. It is
    overwritten, since a standardised copy would double the memory.
    """
    size = len(design)
    design[0] = intercept
    to_original = np.eye(size)
    for row in range(1, size):
        low, high = design[row].min(), design[row].max()
        centre = design[row].mean().clip(low, high) if intercept else 0.0
        # Below the floor, the slope on the original scale could overflow.
        scale = max(high - centre, centre - low, 1e-140)
        design[row] -= centre
        design[row] *= 1 / scale
        to_original[[0, row], row] = -centre / scale, 1 / scale
    used = slice(0 if intercept else 1, None)
    likelihood = _Likelihood(design[used], events, weights, offset, intercept)
    coefficients, covariance, problem = _maximise(likelihood)
    transform = to_original[:, used]
    variances = np.einsum("ij,jk,ik->i", transform, covariance, transform)
    return LogisticFit(transform @ coefficients, np.sqrt(abs(variances)), problem)


def _maximise(likelihood: _Likelihood) -> tuple[Floats, Floats, str | None]:
    """Coefficients, their covariance and any problem, for features scaled into [-1, 1]."""
    coefficients = _start(likelihood)
    rows = len(likelihood.events) if likelihood.weights is None else likelihood.weights.sum()
    loss: float | None = None
    for _ in range(_MAX_STEPS):
        gradient, information = likelihood.gradient_and_information(coefficients)
        covariance, full_rank = _invert(information)
        step = covariance @ gradient
        # No row's log-odds moves further than this.
        length = abs(step).sum()
        if length < _LAST_STEP * max(1, 1e-3 * abs(coefficients).sum()):
            problem = None if full_rank else "the scores have too few distinct values"
            return coefficients + step, covariance, problem
        if step @ gradient < 1e-11 * rows and likelihood.separated_along(step):
            return coefficients, covariance, "the scores separate the two classes"
        step, loss = _backtrack(likelihood, coefficients, step, loss)
        coefficients = coefficients + step
    return coefficients, covariance, "the scores all but separate the two classes"


def _start(likelihood: _Likelihood) -> Floats:
    """With many rows, so near the maximum that one or two passes over them reach it."""
    if len(likelihood.events) > _MANY_ROWS:
        binned = likelihood.binned()
        rough, covariance, problem = _maximise(binned)
        if not problem:
            # Binning forgets where in its bin each event lies, and this step puts that back.
            step = covariance @ (likelihood.event_sums() - binned.event_sums())
            if abs(step).sum() < 1:
                return rough + step
    return np.zeros(len(likelihood.design))


def _backtrack(
    likelihood: _Likelihood, start: Floats, step: Floats, loss: float | None
) -> tuple[Floats, float | None]:
    """Halve the step until it lowers the loss, which is then returned too; or until it moves no
    log-odds by more than 1, when it is sure to help.
    """
    while abs(step).sum() > 1:
        loss = likelihood.loss(start) if loss is None else loss
        if (after := likelihood.loss(start + step)) <= loss:
            return step, after
        step = step / 2
    return step, None


def _invert(information: Floats) -> tuple[Floats, bool]:
    """The pseudo-inverse, and whether it is the inverse."""
    eigenvalues, vectors, _ = dsyev(information, lower=True)  # NumPy's eigh has more overhead
    first = eigenvalues.searchsorted(max(1e-15 * eigenvalues[-1], 1e-200), side="right")
    kept = vectors[:, first:]
    return (kept / eigenvalues[first:]) @ kept.T, not first

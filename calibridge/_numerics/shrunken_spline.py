"""A rising spline in log-odds, held near the identity by a prior of learnt strength.

The map is ``g(z) = shift + integral from 0 to z of exp(f)`` (Ramsay, 1998), with f constant between
knots. Shift and f are Gaussian around 0, the identity. Each prior strength gives a posterior mode,
and the modes are averaged by their Laplace marginal likelihoods (Tierney and Kadane, 1986). A
group's map is held near the pooled one in the same way. The priors are calibridge's own: see
``docs/derivations.md``.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from calibridge._numerics.arrays import Counts, Floats, blocks
from calibridge._numerics.knot_maps import LogOddsMap
from calibridge._numerics.log_odds import END_LOG_ODDS, sigmoid
from calibridge._numerics.newton import Proposal, posterior_mode
from calibridge._numerics.tails import placed_log_odds, with_supported_tails

_RUNGS = np.array([0.75, 1.5, 2.25, 3, 4, 5.5, 8, END_LOG_ODDS, 22, 37, 150])
#: The prior sd of the shift, and how likely each is held to be beforehand.
_SPREADS = np.array([0.1, 0.25, 0.6, 1.5, 4.0])
_SPREAD_WEIGHTS = 0.6 ** np.arange(len(_SPREADS))
#: Relative to that: the sd of the overall log-slope, and of its drift towards the tails.
_SLOPE_SD, _DRIFT_SD = 0.5, 0.3
#: Beforehand, the chances that groups do not differ, and that a group is unlike the others.
_ALIKE, _ODD = 0.5, 0.02
#: Rows are merged in bins 1/16 of a log-odds wide at the centre, and wider in the tails.
_BINS_PER_UNIT = 32


class _Bins(NamedTuple):
    """Of each bin that holds rows."""

    logits: Floats
    rows: Floats
    events: Floats


def fit_shrunken_splines(
    scores: Floats, events: Counts, weights: Floats | None, groups: Sequence[slice] = ()
) -> list[LogOddsMap]:
    """Fit `events` out of `weights`, with a map for each group of the rows. The cost beyond one
    pass does not grow with the rows.
    """
    logits, low, high = placed_log_odds(scores, events, weights)
    knots = np.unique(np.concatenate([[low, 0, high], _RUNGS, -_RUNGS]).clip(low, high))
    bins = [_bin(logits, events, weights)]
    curves, evidence = _modes(bins[0], knots)
    shares = _SPREAD_WEIGHTS * np.exp(evidence - evidence.max())
    fitted = [shares @ curves / shares.sum()]
    if len(groups) > 1:
        bins = [
            _bin(logits[of], events[of], weights if weights is None else weights[of])
            for of in groups
        ]
        fitted = _around_pooled(bins, knots, np.maximum.accumulate(fitted[0]))
    fitted = [np.maximum.accumulate(values) for values in fitted]
    given = [np.interp(own.logits, knots, of) for own, of in zip(bins, fitted, strict=True)]
    rows = np.concatenate([own.rows for own in bins])
    return with_supported_tails(knots, fitted, np.concatenate(given), rows)


def _modes(bins: _Bins, knots: Floats, centre: float = 0) -> tuple[Floats, Floats]:
    """For each strength, the values at the knots and the log marginal likelihood. A change of
    slope turns the curve about `centre`.
    """
    knots = knots - centre
    lengths = _lengths(bins.logits - centre, knots)
    posterior = _Posterior(lengths, bins.rows, bins.events, _prior_root(knots), centre)
    identity = np.zeros((len(_SPREADS), len(knots)))
    modes, loss, curvature = posterior_mode(
        posterior.misfit, posterior.propose, identity, 1e-8, most_steps=200
    )
    evidence = -loss - np.linalg.slogdet(curvature)[1] / 2
    return posterior.curve(modes, _lengths(knots, knots)), evidence


def _around_pooled(groups: list[_Bins], knots: Floats, pooled: Floats) -> list[Floats]:
    """Each group's values at the knots: a spline of the pooled map's log-odds.

    All groups share one strength, which may be that they do not differ. But an odd one has a
    strength of its own, so that it is neither held back by the others nor sets them loose.
    """
    curves, evidence = [], []
    for own in groups:
        logits = np.interp(own.logits, knots, pooled)
        centre = np.average(logits, weights=own.rows * sigmoid(logits) * sigmoid(-logits) + 1e-300)
        moved, likely = _modes(own._replace(logits=logits), pooled, float(centre))
        curves.append(np.vstack([pooled, moved]))
        evidence.append(np.append(-_log_loss(logits, own.rows, own.events), likely))
    likelihoods = np.exp(evidence - np.max(evidence, axis=1, keepdims=True))
    differing = np.append(0, _SPREAD_WEIGHTS / _SPREAD_WEIGHTS.sum())
    # By group, shared strength and own strength.
    joint = likelihoods[:, None] * ((1 - _ODD) * np.eye(len(differing)) + _ODD * differing)
    given_shared = joint.sum(axis=2) + 1e-300
    shared = np.log(given_shared).sum(axis=0) + np.log([_ALIKE, *(1 - _ALIKE) * differing[1:]])
    shares = np.exp(shared - shared.max()) @ (joint / given_shared[..., None])
    return [own @ of / own.sum() for own, of in zip(shares, curves, strict=True)]


def _log_loss(logits: Floats, rows: Floats, events: Floats) -> Floats:
    return np.logaddexp(0, logits) @ (rows - events) + np.logaddexp(0, -logits) @ events


def _compress(logits: Floats) -> Floats:
    """A scale that is linear at the centre and logarithmic in the tails."""
    return np.arcsinh(logits / 2)


def _bin(logits: Floats, events: Counts, weights: Floats | None) -> _Bins:
    half = 7 * _BINS_PER_UNIT  # no double's log-odds compress to beyond 7
    totals = np.zeros((3, 2 * half))
    for part in blocks(len(logits)):
        bins = (_compress(logits[part]) * _BINS_PER_UNIT + half).astype(np.intp)
        weight = np.ones(len(bins)) if weights is None else weights[part]
        columns = logits[part] * weight, weight, events[part]
        for total, values in zip(totals, columns, strict=True):
            total += np.bincount(bins, values, 2 * half)
    sums, rows, binned_events = totals[:, totals[1] > 0]
    return _Bins(sums / rows, rows, binned_events)


def _lengths(points: Floats, knots: Floats) -> Floats:
    """The signed length of each segment that lies between 0 and each point."""
    return points[:, None].clip(knots[:-1], knots[1:]) - np.clip(0, knots[:-1], knots[1:])


def _prior_root(knots: Floats) -> Floats:
    """Turns standard normals into log-slopes: a constant plus a random walk out from the centre.

    Half the walk's variance is shared by the two tails, as over-confidence usually is.
    """
    position = _compress((knots[:-1] + knots[1:]) / 2)
    same_side = np.outer(position, position) > 0
    walk = np.minimum.outer(abs(position), abs(position)) * np.where(same_side, 1, 0.5)
    variances, directions = np.linalg.eigh(_SLOPE_SD**2 + _DRIFT_SD**2 * walk)
    return directions * np.sqrt(variances.clip(0))


class _Posterior:
    """All strengths at once: row i of any parameters is standard normal under strength i."""

    def __init__(
        self, lengths: Floats, rows: Floats, events: Floats, root: Floats, centre: float
    ) -> None:
        self.lengths, self.rows, self.events, self.centre = lengths, rows, events, centre
        self.roots = _SPREADS[:, None, None] * root

    def log_slopes(self, parameters: Floats) -> Floats:
        return (self.roots @ parameters[:, 1:, None])[..., 0]

    def curve(self, parameters: Floats, lengths: Floats) -> Floats:
        shifts = self.centre + _SPREADS[:, None] * parameters[:, :1]
        return shifts + np.exp(self.log_slopes(parameters)) @ lengths.T

    def misfit(self, parameters: Floats) -> Floats:
        return _log_loss(self.curve(parameters, self.lengths), self.rows, self.events)

    def propose(self, parameters: Floats) -> Proposal:
        """Newton's step, by a positive definite form of the log posterior's curvature."""
        slopes = np.exp(self.log_slopes(parameters))
        p = sigmoid(self.curve(parameters, self.lengths))
        jacobian = np.empty((*p.shape, parameters.shape[1]))
        jacobian[..., 0] = _SPREADS[:, None]
        jacobian[..., 1:] = self.lengths @ (slopes[..., None] * self.roots)
        residuals = self.events - self.rows * p
        gradient = (residuals[:, None] @ jacobian)[:, 0] - parameters
        curvature = jacobian.mT @ ((self.rows * p * (1 - p))[..., None] * jacobian)
        bend = np.maximum(-slopes * (residuals @ self.lengths), 0)
        curvature[:, 1:, 1:] += self.roots.mT @ (bend[..., None] * self.roots)
        # The second term keeps the prior from vanishing in round-off beside huge weights.
        ridge = 1 + 1e-14 * curvature.max(axis=(1, 2), keepdims=True)
        curvature += ridge * np.eye(parameters.shape[1])
        step = np.linalg.solve(curvature, gradient[..., None])[..., 0]
        length = np.maximum(abs(self.log_slopes(step)).max(axis=1), abs(step[:, 0]) / 4)
        return Proposal(step / length.clip(1)[:, None], (step * gradient).sum(axis=1), curvature, 1)

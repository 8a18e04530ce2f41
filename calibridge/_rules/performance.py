"""How a rule does on rows that it was not fitted to, by cross-validating its whole procedure."""

from functools import partial

import numpy as np
from scipy.special import gammaincinv

from calibridge._decisions.costs import Costs
from calibridge._decisions.ranking import Ranking
from calibridge._errors import InputError
from calibridge._numerics.arrays import Flags, Indices
from calibridge._rows.labels import members_of
from calibridge._rows.rows import Rows
from calibridge._rows.splits import FOLDS
from calibridge._rows.units import product
from calibridge._rules.basis import Estimate
from calibridge._rules.procedure import CostedRows, Procedure

_TAIL = 0.025
#: No further fold is decided once so many independent cases of each class have been.
_ENOUGH = 5000


def cross_validate(
    procedure: Procedure, given: CostedRows, groups: Indices, own_acts: Flags
) -> dict[str, Estimate]:
    """`own_acts` are the decisions of the rule that was fitted to all these rows."""
    pieces, folds, source = given.in_folds(seed=0)
    members = members_of(groups := groups[source])
    needed = min(FOLDS, int(np.ceil(FOLDS * _ENOUGH / max(pieces.rows.rarer_class(), 1))))
    acts = np.zeros(len(folds), dtype=bool)
    for fold in range(needed):
        for rows in members:
            if not (is_held_out := folds[rows] == fold).any():
                continue
            if is_held_out.all():
                raise InputError("A group, or the whole table, has only one row or cluster.")
            part, new = procedure.fit(pieces.take(rows[~is_held_out])), rows[is_held_out]
            scores, costs = pieces.rows.scores[new], pieces.costs and pieces.costs.take(new)
            acts[new] = part.policy.acts(scores, part.map(scores), costs)
    decided = pieces.take(used := folds < needed)
    drawn = procedure.in_use(decided.rows)
    # Groups may be lost at different rates, so each stands for its own, as it does in its fit.
    measure = partial(_measure, drawn, drawn.weighted_within(groups[used]), decided.costs)
    found = measure(acts[used])
    # The folds' cut-offs are not the rule's own, so each interval also spans the one for that.
    for name, own in measure(own_acts[source][used]).items():
        if name in found:
            value, lower, upper = found[name]
            found[name] = Estimate(value, min(lower, own.lower), max(upper, own.upper))
    return found


def _measure(drawn: Rows, known: Rows, costs: Costs | None, acts: Flags) -> dict[str, Estimate]:
    """A rule that never acts has no precision."""
    found = {}
    for name, rows in [("recall", known), ("precision", known), ("rate", drawn)]:
        ranking = Ranking(rows, acts.astype(float))
        cut = ranking.sizes.searchsorted([acts.sum()])
        share = ranking.share(name, cut)
        lower, upper = share.lower(_TAIL)[0], 1 - share.opposite().lower(_TAIL)[0]
        found[name] = Estimate(float(ranking.estimate(name)[cut[0]]), float(lower), float(upper))
    if costs is not None:
        found["cost"] = _mean_cost(known, acts, costs)
    return {name: estimate for name, estimate in found.items() if np.isfinite(estimate).all()}


def _mean_cost(rows: Rows, acts: Flags, costs: Costs) -> Estimate:
    """Fay and Feuer's limits, as costs are skewed: a gamma's with the same mean and variance.

    The upper allows for one more dear error.
    """
    incurred = costs.incurred(rows.outcomes, acts)
    mean, spread = rows.mean(incurred)
    floor, variance = min(float(incurred.min()), 0), (spread.reach() / 1.96) ** 2
    # The size-biased mean of what deciding a case wrongly would add, in the dearer class.
    at_stake = abs(costs.gain(rows.outcomes)) / rows.total
    stakes, per_case = (product(at_stake, w) for w in (rows.weights, rows.design.case_weights))
    classes = [chosen for chosen in (rows.outcomes > 0, rows.outcomes == 0) if stakes[chosen].any()]
    extra = max((float(np.average(per_case[c], weights=stakes[c])) for c in classes), default=0.0)

    def limit(centre: float, variance: float, level: float) -> float:
        if not (centre > 0 and variance > 0):
            return floor + centre if variance == 0 else np.nan
        return floor + float(gammaincinv(centre**2 / variance, level)) * variance / centre

    upper = limit(mean - floor + extra, variance + extra**2, 1 - _TAIL)
    dearest = np.inf if costs.varying else max(costs.fp, costs.fn)
    return Estimate(mean, limit(mean - floor, variance, _TAIL), min(upper, dearest))

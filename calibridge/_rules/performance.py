"""How a rule does on rows that it was not fitted to, by cross-validating its whole procedure."""

import numpy as np
from scipy.special import gammaincinv

from calibridge._decisions.costs import Costs
from calibridge._decisions.shares import Ranking, cases_in
from calibridge._errors import InputError
from calibridge._numerics.arrays import Flags, Indices
from calibridge._rows.design import FOLDS
from calibridge._rows.labels import members_of
from calibridge._rows.rows import Rows
from calibridge._rules.basis import Estimate
from calibridge._rules.procedure import CostedRows, Procedure

_TAIL = 0.025
#: No further fold is decided once so many independent cases of each class have been.
_ENOUGH = 5000


def cross_validate(
    procedure: Procedure, given: CostedRows, groups: Indices | None, own_acts: Flags
) -> dict[str, Estimate]:
    """`own_acts` are the decisions of the rule that was fitted to all these rows."""
    dealt, folds, source = given.dealt(seed=0)
    members = [np.arange(len(folds))] if groups is None else members_of(groups[source])
    needed = min(FOLDS, int(np.ceil(FOLDS * _ENOUGH / max(dealt.rows.rarer_class(), 1))))
    acts = np.zeros(len(folds), dtype=bool)
    for fold in range(needed):
        for rows in members:
            if not (is_held_out := folds[rows] == fold).any():
                continue
            if is_held_out.all():
                raise InputError("A group, or the whole table, has only one row or cluster.")
            part = procedure.fit(dealt.take(rows[~is_held_out]))
            new = dealt.take(rows[is_held_out])
            scores = new.rows.scores
            acts[rows[is_held_out]] = part.policy.acts(scores, part.map(scores), new.costs)
    decided = dealt.take(used := folds < needed)
    rows_in_use = procedure.in_use(decided.rows)
    found = _measure(rows_in_use, acts[used], decided.costs)
    # The folds' cut-offs are not the rule's own, so each interval also spans the one for that.
    for name, own in _measure(rows_in_use, own_acts[source][used], decided.costs).items():
        if name in found:
            value, lower, upper = found[name]
            found[name] = Estimate(value, min(lower, own.lower), max(upper, own.upper))
    return found


def _measure(rows: Rows, acts: Flags, costs: Costs | None) -> dict[str, Estimate]:
    """A rule that never acts has no precision."""
    ranking, found = Ranking(rows, acts.astype(float)), {}
    cut = ranking.sizes.searchsorted([acts.sum()])
    for name in ("recall", "precision", "rate"):
        share = ranking.share(name, cut)
        lower, upper = share.lower(_TAIL)[0], 1 - share.opposite().lower(_TAIL)[0]
        found[name] = Estimate(float(ranking.estimate(name)[cut[0]]), float(lower), float(upper))
    if costs is not None:
        found["cost"] = _mean_cost(rows, acts, costs)
    return {name: estimate for name, estimate in found.items() if np.isfinite(estimate).all()}


def _mean_cost(rows: Rows, acts: Flags, costs: Costs) -> Estimate:
    """Costs are skewed, so the limits are a gamma's. The upper allows for one more dear error."""
    incurred = costs.incurred(rows.outcomes, acts)
    mean, spread = rows.design.mean(incurred)
    floor, variance = min(float(incurred.min()), 0), (spread.reach() / 1.96) ** 2
    # The size-biased mean of what deciding a case wrongly would add, in the dearer class.
    weights = np.ones(len(rows)) if rows.weights is None else rows.weights
    stakes = abs(costs.gain(rows.outcomes)) * weights / rows.total
    per_case = stakes / cases_in(rows)
    classes = [chosen for chosen in (rows.outcomes > 0, rows.outcomes == 0) if stakes[chosen].any()]
    extra = max((float(np.average(per_case[c], weights=stakes[c])) for c in classes), default=0.0)

    def limit(centre: float, variance: float, level: float) -> float:
        if not (centre > 0 and variance > 0):
            return floor + centre if variance == 0 else np.nan
        return floor + float(gammaincinv(centre**2 / variance, level)) * variance / centre

    return Estimate(
        mean,
        limit(mean - floor, variance, _TAIL),
        limit(mean - floor + extra, variance + extra**2, 1 - _TAIL),
    )

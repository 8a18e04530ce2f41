"""A rule's performance, by cross-validating its map and cut-off. The scores are taken as given."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaincinv

from calibridge._decisions.cost_table import CostTable
from calibridge._decisions.costs import Costs
from calibridge._decisions.ranking import Ranking
from calibridge._errors import InputError
from calibridge._numerics.arrays import Flags, Floats
from calibridge._rows.checks import are_probabilities
from calibridge._rows.rows import Rows
from calibridge._rows.units import product
from calibridge._rules.basis import Estimate
from calibridge._rules.costed_rows import CostedRows
from calibridge._rules.part import RulePart
from calibridge._rules.policy import cheapest_policy
from calibridge._rules.procedure import Procedure, correction_of, probabilities_of

_TAIL = 0.025


def cross_validate(
    procedure: Procedure, given: CostedRows, fitted: Mapping[int, RulePart]
) -> dict[str, Estimate]:
    """Each row is decided by a rule fitted to the other folds (Stone, 1974), and the measures are
    means over those decisions. `fitted` are the parts of the rule that was fitted to all rows.

    Widening each interval to span that of the rule's own decisions is our own precaution.
    """
    pieces, folds, needed = given.in_folds()
    decided, members = pieces.take(used := folds < needed), pieces.members().values()
    if any((folds[rows] == folds[rows[0]]).all() and used[rows[0]] for rows in members):
        raise InputError("A group, or the whole table, has only one row or cluster.")
    own = _outputs(decided, np.ones(len(decided.rows), dtype=bool), fitted)
    unseen = own.copy()
    for fold in filter(lambda fold: fold in folds, range(needed)):
        if (correction := correction_of(fitted)) and not procedure.tests_cutoff:
            # Its own cross-validation has left out the same folds.
            twin = correction.twins[fold] if correction.twins else correction
            procedure = replace(procedure, correction=twin)
        parts, is_held_out = procedure.fit(pieces.take(folds != fold)), folds[used] == fold
        unseen[is_held_out] = _outputs(decided, is_held_out, parts)[is_held_out]
    drawn, known = _known(procedure, decided)
    if unseen.dtype == float:
        return _of_map(known, unseen)
    found = _of_decisions(drawn, known, decided.costs, unseen)
    # The folds' cut-offs are not the rule's own, so each interval also spans the one for that.
    for name, (_, lower, upper) in _of_decisions(drawn, known, decided.costs, own).items():
        if name in found:
            value, *limits = found[name]
            found[name] = Estimate(value, min(lower, limits[0]), max(upper, limits[1]))
    if "cost" not in found or pieces.costs is None or decided.costs is None:
        return found
    if not used.all():
        # The rule's own decisions are a control variate, which carries its cost over to all rows.
        some = _mean_cost(known, own, decided.costs).value
        known, own = _known(procedure, pieces)[1], _outputs(pieces, np.ones_like(used), fitted)
        shift = _mean_cost(known, own, pieces.costs).value - some
        found["cost"] = Estimate(*(figure + shift for figure in found["cost"]))
    plain = None
    if any(part.is_corrected for part in fitted.values()):
        plain = probabilities_of(
            {c: replace(p, correction=None) for c, p in fitted.items()}, pieces
        )
    return found | _of_rivals(known, pieces.costs, plain)


def _known(procedure: Procedure, given: CostedRows) -> tuple[Rows, Rows]:
    """The rows as drawn; and with those of each group standing for its own censored ones, as they
    do in its fit.
    """
    drawn = procedure.in_use(given.rows)
    groups = np.zeros(len(drawn), dtype=np.intp) if given.groups is None else given.groups
    return drawn, drawn.weighted_within(groups)


def _of_rivals(rows: Rows, costs: Costs | CostTable, plain: Floats | None) -> dict[str, Estimate]:
    """The costs of what needs no fit: raw scores that are probabilities, at face value; and never
    and always acting, or else the cheapest single action. Before them, that of any `plain`
    probabilities, which a rule gives without its correction.
    """
    rivals: dict[str, NDArray[Any]] = {}
    if plain is not None:
        rivals["cost_uncorrected"] = cheapest_policy(costs).acts(rows.scores, plain, costs)
    if are_probabilities(rows.scores.min(), rows.scores.max()):
        rivals["cost_raw"] = cheapest_policy(costs).acts(rows.scores, rows.scores, costs)
    by_score = set(rivals)
    if isinstance(costs, CostTable):
        shares = np.bincount(rows.outcomes, rows.weights, len(costs.labels))
        action = min(costs.by_action, key=lambda action: shares @ costs.by_action[action])
        rivals[f"cost of always {action}"] = np.full(len(rows), action, dtype=object)
    else:
        rivals |= {"cost_never": np.zeros(len(rows), bool), "cost_always": np.ones(len(rows), bool)}
    found = {name: _mean_cost(rows, a, costs, name not in by_score) for name, a in rivals.items()}
    return {name: estimate for name, estimate in found.items() if np.isfinite(estimate).all()}


def _outputs(given: CostedRows, chosen: Flags, parts: Mapping[int, RulePart]) -> NDArray[Any]:
    """In the chosen rows, the decisions, or the probabilities of a map alone."""
    kind = next(iter(parts.values())).policy.decision_type
    found: NDArray[Any] = np.zeros(len(chosen), kind) if kind else np.zeros(given.rows.scores.shape)
    for code, rows in given.members().items():
        if len(rows := rows[chosen[rows]]):
            scores, costs = given.rows.scores[rows], given.costs and given.costs.take(rows)
            mapped = parts[code].probabilities(scores, given.features and given.features.take(rows))
            found[rows] = parts[code].policy.acts(scores, mapped, costs) if kind else mapped
    return found


def _of_map(rows: Rows, probabilities: Floats) -> dict[str, Estimate]:
    """Brier's (1950) mean of ``(p - y)²``, and its change from raw scores that are probabilities.

    The limits are the mean's t interval under the design, cut to the values that are possible.
    """
    losses = {"brier": rows.rescored(probabilities).squared_errors()}
    if are_probabilities(rows.scores.min(), rows.scores.max()):
        losses["brier_change"] = losses["brier"] - rows.squared_errors()
    means = {name: rows.mean(values) for name, values in losses.items()}
    most = rows.scores.ndim  # a sum over classes can reach 2
    return {
        name: Estimate(
            mean, max(mean - half_width, -most * (name != "brier")), min(mean + half_width, most)
        )
        for name, (mean, spread) in means.items()
        if np.isfinite(half_width := spread.half_width())
    }


def _of_decisions(
    drawn: Rows, known: Rows, costs: Costs | CostTable | None, acts: NDArray[Any]
) -> dict[str, Estimate]:
    """Shares with Clopper and Pearson's (1934) limits, as `Share` extends them, and the mean cost.

    A rule that never acts has no precision.
    """
    if isinstance(costs, CostTable):
        shares = {f"share {name}": ("rate", acts == name) for name in costs.contenders()}
    else:
        shares = {name: (name, acts) for name in ("recall", "precision", "rate")}
    found = {}
    for title, (name, chosen) in shares.items():
        ranking = Ranking(drawn, chosen.astype(float), known)
        cut = ranking.sizes.searchsorted([chosen.sum()])
        share = ranking.share(name, cut)
        lower, upper = share.lower(_TAIL)[0], 1 - share.opposite().lower(_TAIL)[0]
        found[title] = Estimate(float(ranking.estimate(name)[cut[0]]), float(lower), float(upper))
    if costs is not None:
        found["cost"] = _mean_cost(known, acts, costs)
    return {name: estimate for name, estimate in found.items() if np.isfinite(estimate).all()}


def _mean_cost(
    rows: Rows, acts: NDArray[Any], costs: Costs | CostTable, is_blind: bool = False
) -> Estimate:
    """Fay and Feuer's (1997) limits, as costs are skewed: quantiles of a gamma with the estimate's
    mean m and variance v, whose shape is ``m² / v`` and scale ``v / m``.

    The upper allows for one more error of cost w, with ``m + w`` and ``v + w²``. They take the
    largest weight for w; the size-biased mean is our own choice.
    """
    incurred = costs.incurred(rows.outcomes, acts)
    mean, spread = rows.mean(incurred)
    floor = min(float(incurred.min()), 0)
    variance = (spread._replace(unseen=0).half_width() / 1.96) ** 2  # w allows for the unseen
    # The size-biased mean of what deciding a case wrongly would add, in the dearest class.
    # One action for all can make only the errors that it is seen to.
    at_stake = (incurred - floor if is_blind else costs.at_stake(rows.outcomes)) / rows.total
    stakes, per_case = (product(at_stake, w) for w in (rows.weights, rows.design.case_weights))
    totals, sums = (np.bincount(rows.outcomes, of) for of in (stakes, stakes * per_case))
    extra = float((sums[totals > 0] / totals[totals > 0]).max(initial=0))

    def limit(centre: float, variance: float, level: float) -> float:
        if not (centre > 0 and variance > 0):
            return floor + centre if variance == 0 else np.nan
        return floor + float(gammaincinv(centre**2 / variance, level)) * variance / centre

    upper = limit(mean - floor + extra, variance + extra**2, 1 - _TAIL)
    return Estimate(mean, limit(mean - floor, variance, _TAIL), min(upper, costs.dearest))

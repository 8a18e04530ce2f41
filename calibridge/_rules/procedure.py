"""The steps that turn rows into one part of a rule. Cross-validation repeats them all."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from calibridge._calibrators.fitting import fit_map
from calibridge._decisions.constraints import Constraints
from calibridge._decisions.costs import Costs
from calibridge._decisions.ranking import Ranking
from calibridge._errors import InputError
from calibridge._numerics.arrays import Flags, Indices, running_total
from calibridge._numerics.maps import OddsRatioMap
from calibridge._rows.rows import Rows
from calibridge._rules.basis import Basis
from calibridge._rules.part import RulePart
from calibridge._rules.policy import ByGain, ByProbability, ByScore, Policy, cheapest_policy

#: Of the five folds, those that fit the map when the others must test the cut-off.
_FOLDS_FOR_THE_MAP = 2


@dataclass(frozen=True)
class CostedRows:
    rows: Rows
    costs: Costs | None

    def take(self, which: Indices | Flags) -> "CostedRows":
        return CostedRows(self.rows.take(which), self.costs and self.costs.take(which))

    def in_folds(self, seed: int) -> tuple["CostedRows", Indices, Indices]:
        pieces, folds, source = self.rows.in_folds(np.random.default_rng(seed))
        return CostedRows(pieces, self.costs and self.costs.take(source)), folds, source


@dataclass(frozen=True)
class Procedure:
    calibrator: Any
    is_empirical: bool
    constraints: Constraints
    #: The odds of the event where the rule will be used, over those in the rows.
    odds_ratio: float | None = None
    #: How many parts must all keep to the constraints.
    parts: int = 1

    def fit(self, given: CostedRows) -> RulePart:
        part, costs = self._mapped(given.rows, Basis.of(given.rows)), given.costs
        if costs is not None and not self.constraints.limits:
            if not self.is_empirical:
                return replace(part, policy=cheapest_policy(costs))
            if not costs.varying:
                calibrated = self.in_use(given.rows).rescored(part.map(given.rows.scores))
                threshold = costs.best_threshold(calibrated.view)
                return replace(part, policy=ByProbability(threshold))
        # The raw score orders the rows as a rising map does, and within its flat stretches too.
        policy = ByGain if costs and costs.varying else ByProbability if part.fall() else ByScore
        if self.constraints.confidence is not None and policy.ranks_by_map:
            for_map, given = _set_aside(given)
            part = self._mapped(for_map, part.basis)
        return replace(part, policy=self._searched(part, policy, given))

    def _mapped(self, rows: Rows, basis: Basis | None) -> RulePart:
        """A part that does not act yet."""
        fitted = fit_map(self.calibrator, rows)
        if self.odds_ratio is not None:
            fitted = OddsRatioMap(self.odds_ratio, fitted)
        return RulePart(fitted, ByScore(np.inf), basis)

    def in_use(self, rows: Rows) -> Rows:
        """The rows, weighted to the event rate where the rule will be used."""
        if self.odds_ratio is None:
            return rows
        factors = np.where(rows.outcomes > 0, self.odds_ratio, 1.0)
        return Rows(rows.scores, rows.outcomes, rows.weighted_design.reweighted(factors))

    def _searched(self, part: RulePart, policy: type[Policy], given: CostedRows) -> Policy:
        rows, costs = self.in_use(given.rows), given.costs
        probabilities = part.map(rows.scores)
        ranking = Ranking(rows, policy.measure(rows.scores, probabilities, costs))
        allowed = np.arange(len(ranking.sizes))
        if self.constraints.limits:
            allowed = allowed[self.constraints.met(ranking, self.parts)]
        if costs is None:
            # The least work that finds enough events, or else as many events as the limits allow.
            cut = allowed[0 if self.constraints.min_recall else -1]
            return policy(ranking.threshold(cut))
        if not self.is_empirical:
            acted = cheapest_policy(costs).acts(rows.scores, probabilities, costs).sum()
            if acted in ranking.sizes[allowed]:
                return cheapest_policy(costs)
        gains = costs.gain(rows.outcomes if self.is_empirical else probabilities)
        saved = running_total(gains[ranking.order] * ranking.weights)[ranking.sizes[allowed]]
        return policy(ranking.threshold(allowed[saved.argmax()]))


def _set_aside(given: CostedRows) -> tuple[Rows, CostedRows]:
    """Rows to fit the map, and others to test the cut-off: a ranking flatters its own rows."""
    by_row = given.costs.varying.values() if given.costs else ()
    pieces, folds, _ = given.take(given.rows.order_by_content(*by_row)).in_folds(seed=1)
    fits = folds < _FOLDS_FOR_THE_MAP
    for_map, for_test = pieces.rows.take(fits), pieces.take(~fits)
    if not (for_map.has_both_classes and for_test.rows.has_both_classes):
        raise InputError(
            "The rows are too few for confidence: some must fit the map and others test the "
            "cut-off, and both need events and non-events."
        )
    return for_map, for_test


def odds_ratio_for(prevalence: float, rows: Rows) -> float:
    if not rows.has_both_classes:
        raise InputError("prevalence needs rows with both events and non-events.")
    return prevalence / (1 - prevalence) * float(rows.non_events.sum() / rows.events.sum())

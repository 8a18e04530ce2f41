"""The steps that turn rows into the parts of a rule. Cross-validation repeats them all."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from calibridge._calibrators.fitting import fit_map
from calibridge._calibrators.shrinkage import ShrinkageCalibrator, fit_together
from calibridge._cautions import recorded_cautions
from calibridge._decisions.constraints import Constraints
from calibridge._decisions.cost_table import CostTable
from calibridge._decisions.costs import Costs
from calibridge._decisions.ranking import Ranking
from calibridge._errors import InputError, errors_about
from calibridge._numerics.arrays import Floats, running_total
from calibridge._numerics.confusion import Cutoffs
from calibridge._numerics.maps import OddsRatioMap
from calibridge._numerics.score_map import ScoreMap
from calibridge._rows.rows import Rows
from calibridge._rules.basis import Basis
from calibridge._rules.correction import Correction
from calibridge._rules.costed_rows import CostedRows
from calibridge._rules.fit_correction import fit_correction
from calibridge._rules.part import ClassPart, RulePart
from calibridge._rules.policy import (
    ByGain,
    ByProbability,
    ByScore,
    Cutoff,
    MapAlone,
    Policy,
    cheapest_policy,
)
from calibridge._rules.pricing import Pricing

#: By each group's code, which is 0 where there are no groups.
Parts = dict[int, RulePart]


@dataclass(frozen=True)
class Procedure:
    calibrator: Any
    is_empirical: bool
    constraints: Constraints
    #: The odds of the event where the rule will be used, over those in the rows.
    odds_ratio: float | None = None
    labels: Sequence[str] = ()
    #: One that is settled already. Otherwise it is fitted to any features that the rows have.
    correction: Correction | None = None

    @property
    def borrows(self) -> bool:
        """Whether each group's map is drawn towards the pooled one."""
        return type(self.calibrator) is ShrinkageCalibrator and len(self.labels) > 1

    @property
    def tests_cutoff(self) -> bool:
        return bool(self.constraints.limits) and self.constraints.confidence is not None

    def fit(self, given: CostedRows) -> Parts:
        groups = self._by_group(given)
        if self.tests_cutoff and given.features is not None and self.correction is None:
            with given.set_aside() as (for_maps, tested):
                parts = self.mapped(for_maps, groups)
                if (found := correction_of(parts)) and found.trees:
                    return self._limited(parts, tested)
            return replace(self, correction=found).fit(given)
        parts = self.mapped(given, groups)
        if not self.constraints.limits:
            return {code: self._cheapest(part, groups[code]) for code, part in parts.items()}
        if not self.tests_cutoff:
            return self._limited(parts, given)
        # Only an order that was learnt from the rows needs others to test it.
        learnt = [code for code in parts if self._ranked_by(parts[code], given) is not ByScore]
        for code in parts.keys() - set(learnt):
            parts |= self._limited({code: parts[code]}, groups[code])
        if learnt:
            some = given if given.groups is None else given.take(np.isin(given.groups, learnt))
            with some.set_aside() as (for_maps, tested):
                mapped = self.mapped(for_maps, {code: groups[code] for code in learnt})
                parts |= self._limited(mapped, tested)
        return parts

    def mapped(self, given: CostedRows, groups: Mapping[int, CostedRows]) -> Parts:
        """Parts with no policy yet, for these `groups`, of which some or all rows are `given`."""
        own = {code: rows.rows for code, rows in self._by_group(given).items()}
        for code in groups.keys() - own.keys():
            raise InputError(f"No row of the group {self.labels[code]!r} was drawn to fit the map.")
        maps = {}
        if self.borrows and given.rows.has_both_classes:
            maps = dict(zip(own, fit_together([*own.values()]), strict=True))
        for code in [code for code in own if code not in maps]:
            with self.about(code):
                maps[code] = self._own_map(own[code], given.rows)
        kind = RulePart if given.rows.scores.ndim == 1 else ClassPart
        parts = {code: kind(maps[code], MapAlone(), Basis.of(groups[code].rows)) for code in own}
        if (correction := self.correction) is None and given.features is not None:
            correction = fit_correction(given, partial(probabilities_of, parts))
        if self.odds_ratio is not None:
            maps = {code: OddsRatioMap(self.odds_ratio, fitted) for code, fitted in maps.items()}
        return {code: replace(parts[code], map=maps[code], correction=correction) for code in own}

    def _by_group(self, given: CostedRows) -> dict[int, CostedRows]:
        if given.groups is None:
            return {0: given}
        found = {}
        for code, own in given.members().items():
            with self.about(code):
                found[code] = replace(given.take(own), groups=None)
        return found

    def _own_map(self, rows: Rows, among: Rows) -> ScoreMap:
        try:
            return fit_map(self.calibrator, rows)
        except InputError as error:
            if rows.scores.ndim > 1 or rows.has_both_classes or not among.has_both_classes:
                raise
            raise InputError(
                f"{error} The default method would borrow from other groups."
            ) from None

    @contextmanager
    def about(self, code: int) -> Iterator[None]:
        """Errors and warnings name the group, if there are groups."""
        if not self.labels:
            yield
            return
        with errors_about(subject := f"Group {self.labels[code]!r}"), recorded_cautions(subject):
            yield

    def _cheapest(self, part: RulePart, given: CostedRows) -> RulePart:
        if not (self.is_empirical and isinstance(given.costs, Costs)):
            return replace(part, policy=cheapest_policy(given.costs))
        rows = self.in_use(given.rows)
        pricing = Pricing.of(given.costs, rows.design.weights)
        shifted = pricing.shifted(part.probabilities(rows.scores, given.features))
        cut = Cutoffs(pricing.weighted(rows).rescored(shifted).view).best(
            pricing.alarm / pricing.miss
        )
        return replace(part, policy=pricing.policy(cut))

    def _ranked_by(self, part: RulePart, given: CostedRows) -> type[Cutoff]:
        """The raw score orders the rows as a rising map does, and within its flat stretches too."""
        if given.costs and given.costs.varying:
            return ByGain
        is_reordered = self.constraints.are_shared or part.is_corrected or part.fall()
        return ByProbability if is_reordered else ByScore

    def _limited(self, parts: Parts, tested: CostedRows) -> Parts:
        """With cut-offs that keep to the limits. Under shared limits, one serves all groups."""
        if self.constraints.are_shared:
            ranked_by = self._ranked_by(next(iter(parts.values())), tested)
            policy = self._searched(probabilities_of(parts, tested), ranked_by, tested)
            return {code: replace(part, policy=policy) for code, part in parts.items()}
        groups = self._by_group(tested) if len(parts) > 1 else dict.fromkeys(parts, tested)
        found = {}
        for code, part in parts.items():
            with self.about(code):
                if (own := groups.get(code)) is None:
                    raise InputError("None of its rows was drawn to test the cut-off.")
                probabilities = part.probabilities(own.rows.scores, own.features)
                policy = self._searched(probabilities, self._ranked_by(part, own), own)
            found[code] = replace(part, policy=policy)
        return found

    def in_use(self, rows: Rows) -> Rows:
        """The rows, weighted to the event rate where the rule will be used."""
        if self.odds_ratio is None:
            return rows
        factors = np.where(rows.outcomes > 0, self.odds_ratio, 1.0)
        return Rows(rows.scores, rows.outcomes, rows.weighted_design.reweighted(factors))

    def _searched(self, probabilities: Floats, policy: type[Cutoff], given: CostedRows) -> Policy:
        rows, costs = self.in_use(given.rows), given.costs
        assert not isinstance(costs, CostTable)
        known = rows if given.groups is None else rows.weighted_within(given.groups)
        ranking = Ranking(rows, policy.measure(rows.scores, probabilities, costs), known)
        kept_by = 1 if self.constraints.are_shared else len(self.labels) or 1
        allowed = np.flatnonzero(self.constraints.met(ranking, kept_by))
        if costs is None:
            # The least work that finds enough events, or else as many events as the limits allow.
            worth = np.arange(len(ranking.sizes)) * (-1.0 if self.constraints.min_recall else 1.0)
        else:
            acted = cheapest_policy(costs).acts(rows.scores, probabilities, costs).sum()
            if not self.is_empirical and acted in ranking.sizes[allowed]:
                return cheapest_policy(costs)
            gains = costs.gain(rows.outcomes if self.is_empirical else probabilities)
            worth = running_total(gains[ranking.order] * ranking.weights)[ranking.sizes]
        cut = int(allowed[worth[allowed].argmax()])
        if (worth[cut + 1 : cut + 2] > worth[cut]).any():
            self.constraints.mention_ties(ranking, cut, policy.noun)
        return policy(ranking.threshold(cut))


def probabilities_of(parts: Mapping[int, RulePart], given: CostedRows) -> Floats:
    scores = given.rows.scores
    found = np.empty(scores.shape)
    for code, own in given.members().items():
        found[own] = parts[code].map(scores[own])
    correction = correction_of(parts)
    return found if correction is None else correction(found, scores, given.features)


def correction_of(parts: Mapping[Any, RulePart]) -> Correction | None:
    """All of a rule's parts have the same one."""
    return next(iter(parts.values())).correction


def odds_ratio_for(prevalence: float, rows: Rows) -> float:
    """``π / (1 - π)`` over the rows' own odds, by Bayes' rule (Elkan, 2001).

    It holds if the scores within each class are distributed alike in both places.
    """
    if not rows.has_both_classes:
        raise InputError("prevalence needs rows with both events and non-events.")
    return prevalence / (1 - prevalence) * float(rows.non_events.sum() / rows.events.sum())

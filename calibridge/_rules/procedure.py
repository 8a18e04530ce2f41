"""The steps that turn rows into one part of a rule. Cross-validation repeats them all."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from calibridge._calibrators.fitting import fit_map
from calibridge._cautions import recorded_cautions
from calibridge._decisions.constraints import WITHOUT_CONFIDENCE, Constraints
from calibridge._decisions.cost_table import CostTable
from calibridge._decisions.costs import Costs
from calibridge._decisions.ranking import Ranking
from calibridge._errors import InputError, errors_about
from calibridge._numerics.arrays import Flags, Floats, Indices, running_total
from calibridge._numerics.confusion import Cutoffs
from calibridge._numerics.maps import OddsRatioMap
from calibridge._rows.labels import members_of
from calibridge._rows.rows import Rows
from calibridge._rules.basis import Basis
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

#: Of the five folds, those that fit the map when the others must test the cut-off.
_FOLDS_FOR_THE_MAP = 2


@dataclass(frozen=True)
class CostedRows:
    rows: Rows
    costs: Costs | CostTable | None
    #: Each row's place among the `Procedure`'s labels.
    groups: Indices | None = None

    def take(self, which: Indices | Flags) -> "CostedRows":
        return self._with(self.rows.take(which), which)

    def in_folds(self, seed: int) -> tuple["CostedRows", Indices, Indices]:
        pieces, folds, source = self.rows.in_folds(np.random.default_rng(seed))
        return self._with(pieces, source), folds, source

    def _with(self, rows: Rows, source: Indices | Flags) -> "CostedRows":
        groups = None if self.groups is None else self.groups[source]
        return CostedRows(rows, self.costs and self.costs.take(source), groups)

    def members(self) -> dict[int, Indices]:
        if self.groups is None:
            return {0: np.arange(len(self.rows))}
        return {code: rows for code, rows in enumerate(members_of(self.groups)) if len(rows)}


@dataclass(frozen=True)
class Procedure:
    calibrator: Any
    is_empirical: bool
    constraints: Constraints
    #: The odds of the event where the rule will be used, over those in the rows.
    odds_ratio: float | None = None
    labels: Sequence[str] = ()
    #: How many parts must each keep to the constraints.
    parts: int = 1

    def fit(self, given: CostedRows) -> RulePart:
        part, costs = self.mapped(given.rows, Basis.of(given.rows)), given.costs
        if not self.constraints.limits:
            if not (self.is_empirical and isinstance(costs, Costs)):
                return replace(part, policy=cheapest_policy(costs))
            rows = self.in_use(given.rows)
            pricing = Pricing.of(costs, rows.design.weights)
            priced = pricing.weighted(rows).rescored(pricing.shifted(part.map(rows.scores)))
            cut = Cutoffs(priced.view).best(pricing.alarm / pricing.miss)
            return replace(part, policy=pricing.policy(cut))
        # The raw score orders the rows as a rising map does, and within its flat stretches too.
        policy = ByGain if costs and costs.varying else ByProbability if part.fall() else ByScore
        if self.constraints.confidence is None or policy is ByScore:
            return self._with_cutoff(part, policy, given)
        with _set_aside(given) as (for_map, tested):
            return self._with_cutoff(self.mapped(for_map.rows, part.basis), policy, tested)

    def fit_groups(self, given: CostedRows) -> dict[int, RulePart]:
        """Under shared limits each has its own map, and one cut-off serves all."""
        if given.groups is None:
            return {0: self.fit(given)}
        if not self.constraints.are_shared:
            members = given.members().items()
            return {code: self.fit(replace(given.take(own), groups=None)) for code, own in members}
        if self.constraints.confidence is None:
            return self._shared(given, given, given)
        with _set_aside(given) as (for_maps, tested):
            return self._shared(given, for_maps, tested)

    def _shared(
        self, given: CostedRows, for_maps: CostedRows, tested: CostedRows
    ) -> dict[int, RulePart]:
        parts, fitted_to = {}, for_maps.members()
        for code, own in given.members().items():
            with (
                errors_about(subject := f"Group {self.labels[code]!r}"),
                recorded_cautions(subject),
            ):
                if code not in fitted_to:
                    raise InputError("None of its rows was drawn to fit the map.")
                basis = Basis.of(given.rows.take(own))
                parts[code] = self.mapped(for_maps.rows.take(fitted_to[code]), basis)
        probabilities = np.empty(len(tested.rows))
        for code, own in tested.members().items():
            probabilities[own] = parts[code].map(tested.rows.scores[own])
        ranked_by = ByGain if given.costs and given.costs.varying else ByProbability
        policy = self._searched(probabilities, ranked_by, tested)
        return {code: replace(part, policy=policy) for code, part in parts.items()}

    def mapped(self, rows: Rows, basis: Basis | None) -> RulePart:
        fitted = fit_map(self.calibrator, rows)
        if self.odds_ratio is not None:
            fitted = OddsRatioMap(self.odds_ratio, fitted)
        return (RulePart if rows.scores.ndim == 1 else ClassPart)(fitted, MapAlone(), basis)

    def in_use(self, rows: Rows) -> Rows:
        """The rows, weighted to the event rate where the rule will be used."""
        if self.odds_ratio is None:
            return rows
        factors = np.where(rows.outcomes > 0, self.odds_ratio, 1.0)
        return Rows(rows.scores, rows.outcomes, rows.weighted_design.reweighted(factors))

    def _with_cutoff(self, part: RulePart, policy: type[Cutoff], given: CostedRows) -> RulePart:
        return replace(part, policy=self._searched(part.map(given.rows.scores), policy, given))

    def _searched(self, probabilities: Floats, policy: type[Cutoff], given: CostedRows) -> Policy:
        rows, costs = self.in_use(given.rows), given.costs
        assert not isinstance(costs, CostTable)
        known = rows if given.groups is None else rows.weighted_within(given.groups)
        ranking = Ranking(rows, policy.measure(rows.scores, probabilities, costs), known)
        allowed = np.flatnonzero(self.constraints.met(ranking, self.parts))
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


@contextmanager
def _set_aside(given: CostedRows) -> Iterator[tuple[CostedRows, CostedRows]]:
    """Rows to fit the map, and others to test the cut-off: a ranking flatters its own rows.

    Either share may fail where all rows would not, so any refusal says that they were split.
    """
    by_row = [*given.costs.varying.values()] if given.costs else []
    by_row += [] if given.groups is None else [given.groups]
    ordered = given.take(given.rows.order_by_content(*by_row))
    # Counted cases are dealt out by rank, so one seed would skew every table's scores alike.
    pattern = zlib.crc32((ordered.rows.outcomes > 0).tobytes())
    try:
        pieces, folds, _ = ordered.in_folds(1 if given.rows.design.cases is None else pattern)
        fits = folds < _FOLDS_FOR_THE_MAP
        for_map, for_test = pieces.take(fits), pieces.take(~fits)
        if not (for_map.rows.has_both_classes and for_test.rows.has_both_classes):
            raise InputError("The rows, or their clusters, are too few to split.")
        yield for_map, for_test
    except InputError as error:
        raise InputError(
            f"{str(error).removesuffix(WITHOUT_CONFIDENCE).rstrip()} For confidence, two fifths of "
            f"the rows fit the map and the others test the cut-off. {WITHOUT_CONFIDENCE}"
        ) from None


def odds_ratio_for(prevalence: float, rows: Rows) -> float:
    """``π / (1 - π)`` over the rows' own odds, by Bayes' rule (Elkan, 2001).

    It holds if the scores within each class are distributed alike in both places.
    """
    if not rows.has_both_classes:
        raise InputError("prevalence needs rows with both events and non-events.")
    return prevalence / (1 - prevalence) * float(rows.non_events.sum() / rows.events.sum())

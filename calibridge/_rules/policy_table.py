"""Every kind of policy, and the one that costs call for."""

from typing import Any

from calibridge._decisions.cost_table import CostTable
from calibridge._decisions.costs import Costs
from calibridge._records import entry
from calibridge._rows import checks
from calibridge._rules.actions import ByRange
from calibridge._rules.class_part import LeastCost
from calibridge._rules.policy import ByGain, ByProbability, ByScore, Cutoff, MapAlone, Policy

CUTOFFS: dict[str, type[Cutoff]] = {of.kind: of for of in (ByProbability, ByScore, ByGain)}
_POLICIES: dict[str, type[Policy]] = {**CUTOFFS, ByRange.kind: ByRange, MapAlone.kind: MapAlone}
_OF_CLASSES: dict[str, type[Policy]] = {LeastCost.kind: LeastCost, MapAlone.kind: MapAlone}


def cheapest_policy(costs: Costs | CostTable | None) -> Policy:
    """For true probabilities."""
    if costs is None:
        return MapAlone()
    if isinstance(costs, CostTable):
        return ByRange(*costs.cheapest()) if costs.has_event else LeastCost()
    return ByGain(0.0) if costs.varying else ByProbability(costs.bayes_threshold)


def policy_from_record(record: Any, *, of_classes: bool = False) -> Policy:
    kinds = _OF_CLASSES if of_classes else _POLICIES
    kind = checks.as_choice(entry(record, "kind", str), "A policy's kind", kinds)
    return kinds[kind].from_record(record)

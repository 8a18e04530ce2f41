"""How a rule acts. Most act when the probability, raw score or expected gain reaches a cut-off."""

import math
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NoReturn, Self

import numpy as np
from numpy.typing import NDArray

from calibridge._decisions.cost_table import CostTable
from calibridge._decisions.costs import Costs
from calibridge._errors import InputError
from calibridge._numerics.arrays import Flags, Floats
from calibridge._records import entry
from calibridge._rows import checks

#: JSON has no infinity.
_ENDLESS = {"never": math.inf, "always": -math.inf}
Stretch = tuple[float, float]


class Policy:
    #: Its name in the rule file.
    kind: ClassVar[str]
    #: Of one decision, if it makes any.
    decision_type: ClassVar[type | None]
    needs_costs: ClassVar[bool] = False

    def acts(self, scores: Floats, probabilities: Floats, costs: Any = None) -> NDArray[Any]:
        """Each row's decision."""
        raise NotImplementedError

    def to_record(self) -> dict[str, Any]:
        return {"kind": self.kind} | vars(self)

    @classmethod
    def from_record(cls, record: Any) -> Self:
        return cls()

    @property
    def ranges(self) -> dict[str, Stretch]:
        """The probabilities at which it takes each action that has a name."""
        return {}


@dataclass(frozen=True)
class MapAlone(Policy):
    kind = "none"
    decision_type = None

    def acts(self, *rows: Any, **named: Any) -> NoReturn:
        raise InputError(
            "This rule is a map alone: predict gives its probabilities. For decisions, fit it "
            "with costs or limits."
        )


@dataclass(frozen=True)
class Cutoff(Policy):
    threshold: float

    decision_type = bool
    #: The name of its measure.
    noun: ClassVar[str]
    #: The thresholds that a rule file may hold.
    limits: ClassVar[Stretch] = (-1e300, 1e300)

    @staticmethod
    def measure(scores: Floats, probabilities: Floats, costs: Any) -> Floats:
        """What is compared with the threshold."""
        raise NotImplementedError

    def acts(self, scores: Floats, probabilities: Floats, costs: Costs | None = None) -> Flags:
        return self.measure(scores, probabilities, costs) >= self.threshold

    def to_record(self) -> dict[str, Any]:
        words = {value: word for word, value in _ENDLESS.items()}
        return {"kind": self.kind, "threshold": words.get(self.threshold, self.threshold)}

    @classmethod
    def from_record(cls, record: Any) -> Self:
        cut = entry(record, "threshold", int, float, str)
        return cls(_ENDLESS.get(cut) or checks.as_real(cut, "threshold", *cls.limits))


class ByScore(Cutoff):
    kind = "score"
    noun = "raw score"

    @staticmethod
    def measure(scores: Floats, probabilities: Floats, costs: Any) -> Floats:
        return scores


@dataclass(frozen=True)
class ByGain(Cutoff):
    """Of acting: ``p (cost_fn - cost_tp) - (1 - p) (cost_fp - cost_tn)``, as in Elkan (2001)."""

    #: A factor of the second term, which moves every row's break-even log-odds by its logarithm.
    markup: float = 1.0

    kind = "gain"
    noun = "expected gain"
    needs_costs = True

    @staticmethod
    def measure(scores: Floats, probabilities: Floats, costs: Costs) -> Floats:
        return costs.gain(probabilities)

    def acts(self, scores: Floats, probabilities: Floats, costs: Any = None) -> Flags:
        return costs.gain(probabilities, self.markup) >= self.threshold

    def to_record(self) -> dict[str, Any]:
        return super().to_record() | ({} if self.markup == 1 else {"markup": self.markup})

    @classmethod
    def from_record(cls, record: Any) -> Self:
        markup = entry({"markup": 1.0} | record, "markup", int, float)
        return replace(super().from_record(record), markup=checks.as_positive(markup, "markup"))


class ByProbability(Cutoff):
    kind = noun = "probability"
    #: The study's cut-offs lie up to 1e-9 beyond the scores.
    limits = (-1e-8, 1 + 1e-8)

    @staticmethod
    def measure(scores: Floats, probabilities: Floats, costs: Any) -> Floats:
        return probabilities


@dataclass(frozen=True)
class ByRange(Policy):
    """One of several actions, by the probability."""

    #: By rising probability. Each but the first is taken from its cut on.
    actions: list[str]
    cuts: list[float]

    kind = "actions"
    decision_type = object

    def acts(self, scores: Floats, probabilities: Floats, costs: Any = None) -> NDArray[Any]:
        return np.array(self.actions, dtype=object)[np.digitize(probabilities, self.cuts)]

    @property
    def ranges(self) -> dict[str, Stretch]:
        ends = zip([0.0, *self.cuts], [*self.cuts, 1.0], strict=True)
        return dict(zip(self.actions, ends, strict=True))

    @classmethod
    def from_record(cls, record: Any) -> Self:
        actions = entry(record, "actions", list)
        listed = [] if record.get("cuts") == [] else entry(record, "cuts", list)
        cuts = [checks.as_real(cut, "A cut", 0, 1) for cut in listed]
        names = {action for action in actions if isinstance(action, str)}
        if not len(names) == len(actions) == len(cuts) + 1 or cuts != sorted(cuts):
            raise InputError("a policy needs different actions, with rising cuts between them.")
        return cls(actions, cuts)


@dataclass(frozen=True)
class LeastCost(Policy):
    """The action with the least ``Σ p(class) cost(action, class)`` (Elkan, 2001), or the first."""

    kind = "least_cost"
    decision_type = object

    def acts(self, scores: Floats, probabilities: Floats, costs: Any = None) -> NDArray[Any]:
        table = np.transpose(list(costs.by_action.values()))
        expected = probabilities @ table
        # Round-off, which varies with the size of a batch, must not break a tie.
        slack = 1e-13 * (probabilities @ abs(table))
        is_least = expected - slack <= (expected + slack).min(axis=1, keepdims=True)
        return np.array(list(costs.by_action), dtype=object)[is_least.argmax(axis=1)]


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

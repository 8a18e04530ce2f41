"""How a rule acts. Most act when the probability, raw score or expected gain reaches a cut-off."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn

import numpy as np
from numpy.typing import NDArray

from calibridge._decisions.costs import Costs
from calibridge._errors import InputError
from calibridge._numerics.arrays import Flags, Floats
from calibridge._numerics.score_map import ScoreMap
from calibridge._numerics.sql import ONE, Sql, as_sql, case, reusing
from calibridge._records import entry
from calibridge._report.document import listing
from calibridge._rows import checks

if TYPE_CHECKING:
    from calibridge._rules.part import RulePart

#: JSON has no infinity.
_ENDLESS = {"never": math.inf, "always": -math.inf}
Stretch = tuple[float, float]


class Policy(ABC):
    #: Its name in the rule file.
    kind: ClassVar[str]
    #: Of one decision, if it makes any.
    decision_type: ClassVar[type | None]
    needs_costs: ClassVar[bool] = False

    @abstractmethod
    def acts(self, scores: Floats, probabilities: Floats, costs: Any = None) -> NDArray[Any]:
        """Each row's decision."""

    @abstractmethod
    def to_sql(self, score: Sql, probability: Sql, costs: Mapping[str, Sql]) -> Sql: ...

    @abstractmethod
    def sentences(self, part: RulePart, where: str) -> list[str]: ...

    def to_record(self) -> dict[str, Any]:
        return {"kind": self.kind}

    @classmethod
    def from_record(cls, record: Any) -> Policy:
        return cls()

    def probability_threshold(self, fitted: ScoreMap) -> float | None:
        """The probability at the cut-off, if there is one that is the same for every row."""
        return None

    def raw_threshold(self, part: RulePart) -> float | None:
        """The lowest raw score that it acts on, if it acts on all the higher ones."""
        return None

    def gaps(self, part: RulePart) -> list[Stretch]:
        """The runs of raw scores that it always spares, though it always acts on lower ones."""
        return []

    @property
    def ranges(self) -> dict[str, Stretch]:
        """The probabilities at which it takes each action that has a name."""
        return {}


@dataclass(frozen=True)
class MapAlone(Policy):
    kind, decision_type = "none", None

    def acts(self, *rows: Any, **named: Any) -> NoReturn:
        raise InputError(
            "This rule is a map alone: predict gives its probabilities. For decisions, fit it "
            "with costs or limits."
        )

    to_sql = acts

    def sentences(self, part: RulePart, where: str) -> list[str]:
        return ["It is a map alone. With no costs or limits, it gives no decisions."]


@dataclass(frozen=True)
class Cutoff(Policy):
    threshold: float

    decision_type = bool
    #: The name of its measure in a sentence.
    noun: ClassVar[str]
    #: The thresholds that a rule file may hold.
    limits: ClassVar[Stretch] = (-1e300, 1e300)
    #: Whether the order in which it takes rows rests on the map, and so on the rows that fitted it.
    ranks_by_map: ClassVar[bool]

    @staticmethod
    @abstractmethod
    def measure(scores: Floats, probabilities: Floats, costs: Costs | None) -> Floats:
        """What is compared with the threshold."""

    @abstractmethod
    def _measure_sql(self, score: Sql, probability: Sql, costs: Mapping[str, Sql]) -> Sql: ...

    def acts(self, scores: Floats, probabilities: Floats, costs: Costs | None = None) -> Flags:
        return self.measure(scores, probabilities, costs) >= self.threshold

    def to_sql(self, score: Sql, probability: Sql, costs: Mapping[str, Sql]) -> Sql:
        if math.isinf(self.threshold):
            return Sql("0" if self.threshold > 0 else "1")
        measure = self._measure_sql(score, probability, costs)
        return case([(f"{measure} >= {as_sql(self.threshold)}", Sql("1"))], Sql("0"))

    def sentences(self, part: RulePart, where: str) -> list[str]:
        return [f"Act {self.describe(part, where)}."]

    def describe(self, part: RulePart, where: str) -> str:
        if math.isinf(self.threshold):
            return ("never" if self.threshold > 0 else "always") + where
        return f"when the {self.noun} is at least {self.threshold:.6g}{where}"

    def to_record(self) -> dict[str, Any]:
        words = {value: word for word, value in _ENDLESS.items()}
        return {"kind": self.kind, "threshold": words.get(self.threshold, self.threshold)}

    @classmethod
    def from_record(cls, record: Any) -> Policy:
        cut = entry(record, "threshold", int, float, str)
        return cls(_ENDLESS.get(cut) or checks.as_real(cut, "threshold", *cls.limits))


class ByScore(Cutoff):
    kind, noun, ranks_by_map = "score", "raw score", False

    @staticmethod
    def measure(scores: Floats, probabilities: Floats, costs: Costs | None) -> Floats:
        return scores

    def _measure_sql(self, score: Sql, probability: Sql, costs: Mapping[str, Sql]) -> Sql:
        return score

    def probability_threshold(self, fitted: ScoreMap) -> float:
        cut = self.threshold
        return cut if math.isinf(cut) else float(fitted(np.array([cut]))[0])

    def raw_threshold(self, part: RulePart) -> float:
        return self.threshold


class ByGain(Cutoff):
    kind, noun, needs_costs, ranks_by_map = "gain", "expected gain", True, True

    @staticmethod
    def measure(scores: Floats, probabilities: Floats, costs: Costs | None) -> Floats:
        assert costs is not None
        return costs.gain(probabilities)

    def _measure_sql(self, score: Sql, probability: Sql, costs: Mapping[str, Sql]) -> Sql:
        saved, lost = costs["cost_fn"] - costs["cost_tp"], costs["cost_fp"] - costs["cost_tn"]
        return reusing(probability, lambda p: p * saved - (ONE - p) * lost)


class ByProbability(Cutoff):
    kind, noun, ranks_by_map = "probability", "probability", True
    #: The study's cut-offs lie up to 1e-9 beyond the scores.
    limits = (-1e-8, 1 + 1e-8)

    @staticmethod
    def measure(scores: Floats, probabilities: Floats, costs: Costs | None) -> Floats:
        return probabilities

    def _measure_sql(self, score: Sql, probability: Sql, costs: Mapping[str, Sql]) -> Sql:
        return probability

    def probability_threshold(self, fitted: ScoreMap) -> float:
        return self.threshold

    def raw_threshold(self, part: RulePart) -> float | None:
        searched = [part.probes()]
        if part.map.takes_any_score:
            (low, high), far = part.span, np.geomspace(1e-6, checks.LARGEST_NUMBER / 10, 1000)
            everywhere = np.concatenate([low - far[::-1], searched[0], high + far])
            # What a map of probabilities does outside [0, 1] takes no cut-off away from it.
            searched = [everywhere, *searched] if part.span == (0, 1) else [everywhere]
        for scores in searched:
            if not (runs := self._stretches(part.map, scores)):
                return math.inf
            if len(runs) == 1 and runs[0][1] == math.inf:
                return runs[0][0]
        return None

    def gaps(self, part: RulePart) -> list[Stretch]:
        runs = self._stretches(part.map, part.probes())
        starts = [start for start, _ in runs[1:]] + [part.span[1]]
        return [(end, to) for (_, end), to in zip(runs, starts, strict=False) if end < math.inf]

    def describe(self, part: RulePart, where: str) -> str:
        if not 0 <= self.threshold <= 1:
            return ("never" if self.threshold > 1 else "always") + where
        when, (low, high) = super().describe(part, where), part.span
        runs = self._stretches(part.map, part.probes())
        if not runs or runs == [(-math.inf, math.inf)]:
            return (
                f"{when}, which {'every' if runs else 'no'} score from {low:g} to {high:g} reaches"
            )
        if len(runs) == 1 and runs[0][1] == math.inf:
            return f"{when}: on a raw score of at least {runs[0][0]:.6g}"
        spans = (f"from {max(start, low):.6g} to {min(end, high):.6g}" for start, end in runs)
        return f"{when}: on raw scores {listing(spans)}"

    def _stretches(self, fitted: ScoreMap, scores: Floats) -> list[Stretch]:
        return stretches(lambda values: fitted(values) >= self.threshold, scores)


def stretches(holds: Callable[[Floats], Flags], scores: Floats) -> list[Stretch]:
    """The first and last raw score of each run where this holds, infinite at either end."""
    held = holds(scores)
    turns = np.flatnonzero(held[1:] != held[:-1])
    below, above = scores[turns], scores[turns + 1]
    while ((below < (middle := below + (above - below) / 2)) & (middle < above)).any():
        is_before = holds(middle) == held[turns]
        below, above = np.where(is_before, middle, below), np.where(is_before, above, middle)
    edges = np.where(held[turns], below, above).tolist()
    edges = [-math.inf] * int(held[0]) + edges + [math.inf] * int(held[-1])
    return list(zip(edges[::2], edges[1::2], strict=True))

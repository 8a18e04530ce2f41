"""A rule acts on a row when its probability, raw score or expected gain reaches a threshold."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from calibridge._decisions.costs import Costs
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


@dataclass(frozen=True)
class Policy(ABC):
    threshold: float

    #: Its name in the rule file, and the name of its measure in a sentence.
    kind: ClassVar[str]
    noun: ClassVar[str]
    #: The thresholds that a rule file may hold.
    limits: ClassVar[Stretch] = (-1e300, 1e300)
    needs_costs: ClassVar[bool]
    #: Whether the order in which it takes rows rests on the map, and so on the rows that fitted it.
    ranks_by_map: ClassVar[bool]

    @staticmethod
    @abstractmethod
    def measure(scores: Floats, probabilities: Floats, costs: Costs | None) -> Floats:
        """What is compared with the threshold."""

    @abstractmethod
    def _measure_sql(self, score: Sql, probability: Sql, costs: Mapping[str, Sql]) -> Sql: ...

    @abstractmethod
    def probability_threshold(self, fitted: ScoreMap) -> float | None:
        """The probability at the cut-off, if that is the same for every row."""

    @abstractmethod
    def raw_threshold(self, part: RulePart) -> float | None:
        """The lowest raw score that it acts on, if it acts on all the higher ones."""

    def gaps(self, part: RulePart) -> list[Stretch]:
        """The runs of raw scores that it always spares, though it always acts on lower ones."""
        return []

    def acts(self, scores: Floats, probabilities: Floats, costs: Costs | None = None) -> Flags:
        return self.measure(scores, probabilities, costs) >= self.threshold

    def to_sql(self, score: Sql, probability: Sql, costs: Mapping[str, Sql]) -> Sql:
        if math.isinf(self.threshold):
            return Sql("0" if self.threshold > 0 else "1")
        measure = self._measure_sql(score, probability, costs)
        return case([(f"{measure} >= {as_sql(self.threshold)}", Sql("1"))], Sql("0"))

    def describe(self, part: RulePart, where: str) -> str:
        """What follows "Act"."""
        if math.isinf(self.threshold):
            return ("never" if self.threshold > 0 else "always") + where
        return f"when the {self.noun} is at least {self.threshold:.6g}{where}"

    def to_record(self) -> dict[str, Any]:
        words = {value: word for word, value in _ENDLESS.items()}
        return {"kind": self.kind, "threshold": words.get(self.threshold, self.threshold)}


class ByScore(Policy):
    kind, noun, needs_costs, ranks_by_map = "score", "raw score", False, False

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


class ByGain(Policy):
    kind, noun, needs_costs, ranks_by_map = "gain", "expected gain", True, True

    @staticmethod
    def measure(scores: Floats, probabilities: Floats, costs: Costs | None) -> Floats:
        assert costs is not None
        return costs.gain(probabilities)

    def _measure_sql(self, score: Sql, probability: Sql, costs: Mapping[str, Sql]) -> Sql:
        saved, lost = costs["cost_fn"] - costs["cost_tp"], costs["cost_fp"] - costs["cost_tn"]
        return reusing(probability, lambda p: p * saved - (ONE - p) * lost)

    def probability_threshold(self, fitted: ScoreMap) -> None:
        return None

    def raw_threshold(self, part: RulePart) -> None:
        return None


class ByProbability(Policy):
    kind, noun, needs_costs, ranks_by_map = "probability", "probability", False, True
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
        """The first and last raw score of each run that it acts on, infinite at either end."""
        acts = fitted(scores) >= self.threshold
        turns = np.flatnonzero(acts[1:] != acts[:-1])
        below, above = scores[turns], scores[turns + 1]
        while ((below < (middle := below + (above - below) / 2)) & (middle < above)).any():
            is_before = (fitted(middle) >= self.threshold) == acts[turns]
            below, above = np.where(is_before, middle, below), np.where(is_before, above, middle)
        edges = np.where(acts[turns], below, above).tolist()
        edges = [-math.inf] * int(acts[0]) + edges + [math.inf] * int(acts[-1])
        return list(zip(edges[::2], edges[1::2], strict=True))


POLICIES: dict[str, type[Policy]] = {of.kind: of for of in (ByProbability, ByScore, ByGain)}


def cheapest_policy(costs: Costs) -> Policy:
    """For true probabilities."""
    return ByGain(0.0) if costs.varying else ByProbability(costs.bayes_threshold)


def policy_from_record(record: Any) -> Policy:
    policy = POLICIES[checks.as_choice(entry(record, "kind", str), "A policy's kind", POLICIES)]
    cut = entry(record, "threshold", int, float, str)
    return policy(_ENDLESS.get(cut) or checks.as_real(cut, "threshold", *policy.limits))

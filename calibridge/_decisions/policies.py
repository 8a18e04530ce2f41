"""How a rule acts on a row."""

import math
from dataclasses import dataclass
from typing import Any

from calibridge._decisions.costs import Costs
from calibridge._numerics.arrays import Flags, Floats
from calibridge._records import entry
from calibridge._rows import checks

#: JSON has no infinity.
_ENDLESS = {"never": math.inf, "always": -math.inf}
#: What each kind of policy compares with its threshold.
_MEASURES = {"probability": "probability", "score": "raw score", "gain": "expected gain"}


@dataclass(frozen=True)
class Policy:
    """Act when the probability, the raw score or the expected gain is at least `threshold`."""

    threshold: float
    kind: str = "probability"

    @classmethod
    def cheapest(cls, costs: Costs) -> "Policy":
        """For true probabilities."""
        return cls(0.0, "gain") if costs.varying else cls(costs.bayes_threshold)

    def measure(self, scores: Floats, probabilities: Floats, costs: Costs | None) -> Floats:
        if self.kind == "gain":
            assert costs is not None
            return costs.gain(probabilities)
        return scores if self.kind == "score" else probabilities

    def acts(self, scores: Floats, probabilities: Floats, costs: Costs | None = None) -> Flags:
        return self.measure(scores, probabilities, costs) >= self.threshold

    def describe(self) -> str:
        beyond = self.kind == "probability" and not 0 <= self.threshold <= 1
        if beyond or math.isinf(self.threshold):
            return "never" if self.threshold > 1 else "always"
        return f"when the {_MEASURES[self.kind]} is at least {self.threshold:.6g}"

    def to_record(self) -> dict[str, Any]:
        words = {value: word for word, value in _ENDLESS.items()}
        return {"kind": self.kind, "threshold": words.get(self.threshold, self.threshold)}

    @classmethod
    def from_record(cls, record: Any) -> "Policy":
        kind = checks.as_choice(entry(record, "kind", str), "A policy's kind", _MEASURES)
        cut = entry(record, "threshold", int, float, str)
        # The study's cut-offs lie up to 1e-9 beyond the scores.
        limits = (-1e-8, 1 + 1e-8) if kind == "probability" else (-1e300, 1e300)
        return cls(_ENDLESS.get(cut) or checks.as_real(cut, "threshold", *limits), kind)

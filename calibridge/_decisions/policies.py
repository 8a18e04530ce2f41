"""How a rule acts on a probability."""

import math
from dataclasses import dataclass
from typing import Any

from calibridge._numerics.arrays import Flags, Floats
from calibridge._records import entry
from calibridge._rows import checks

#: JSON has no infinity.
_ENDLESS = {"never": math.inf, "always": -math.inf}


@dataclass(frozen=True)
class Policy:
    """Act when the probability is at least `threshold`."""

    threshold: float

    def acts(self, probabilities: Floats) -> Flags:
        return probabilities >= self.threshold

    def describe(self) -> str:
        if not 0 <= self.threshold <= 1:
            return "never" if self.threshold > 1 else "always"
        return f"when the probability is at least {self.threshold:.6g}"

    def to_record(self) -> dict[str, Any]:
        words = {value: word for word, value in _ENDLESS.items()}
        return {"threshold": words.get(self.threshold, self.threshold)}

    @classmethod
    def from_record(cls, record: Any) -> "Policy":
        cut = entry(record, "threshold", int, float, str)
        # The study's cut-offs lie up to 1e-9 beyond the scores.
        return cls(_ENDLESS.get(cut) or checks.as_real(cut, "threshold", -1e-8, 1 + 1e-8))

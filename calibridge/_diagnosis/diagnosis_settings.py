"""What a diagnosis was asked."""

from dataclasses import dataclass
from typing import Any

ALL_ROWS = "(all)"


@dataclass(frozen=True)
class DiagnosisSettings:
    outcome: str
    event: Any
    score: tuple[str, ...]
    weight: str | None
    group: str | None
    n_bins: int
    n_resamples: int
    random_state: int

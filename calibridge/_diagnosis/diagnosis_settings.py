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
    sampling_weight: str | None
    cluster: tuple[str, ...]
    follow_up: str | None
    horizon: float | None
    margin: float | None
    date: str | None
    period: str | None
    #: How many clusters there are, and whether `weight` holds any fraction.
    clusters: int | None
    has_fractions: bool
    #: With every weight applied.
    event_rate: float
    #: Whether the table was reduced to counts, a part at a time.
    stream: bool = False

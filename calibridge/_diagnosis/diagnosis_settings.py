"""What a diagnosis was asked."""

import math
from dataclasses import dataclass, replace
from typing import Any

from calibridge._metrics.formulas import event_rate
from calibridge._metrics.sample import Sample
from calibridge._tables.columns import DesignColumns

ALL_ROWS = "(all)"


@dataclass(frozen=True, kw_only=True)
class DiagnosisSettings:
    outcome: str
    event: Any = None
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
    trials: str | None
    #: In probability, even if it was given as `relative_margin`.
    margin: float | None
    relative_margin: float | None
    date: str | None
    period: str | None
    #: How many clusters there are, and whether `weight` holds any fraction.
    clusters: int | None = None
    has_fractions: bool = False
    groups_are_clusters: bool = False
    #: Those that could not be measured at all, and so are in no table.
    groups_left_out: tuple[str, ...] = ()
    #: With every weight applied.
    event_rate: float = math.nan
    #: Whether the table was reduced to counts, a part at a time.
    stream: bool

    @property
    def _design(self) -> DesignColumns:
        roles = self.weight, self.sampling_weight, self.cluster, self.follow_up
        return DesignColumns(*roles, self.horizon, self.trials)

    def _having_seen(self, overall: Sample, **found: Any) -> "DiagnosisSettings":
        rate, share = event_rate(overall), self.relative_margin
        margin = self.margin if share is None else share * rate
        return replace(self, event_rate=rate, margin=margin, **found)

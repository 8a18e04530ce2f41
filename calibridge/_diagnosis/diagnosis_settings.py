"""What a diagnosis was asked."""

import math
from dataclasses import dataclass, field, fields, replace
from typing import Any

from calibridge._metrics.sample import Sample
from calibridge._tables.design_columns import DesignColumns, of_score

ALL_ROWS = "(all)"
#: With classes, the score that is each row's highest probability.
TOP_LABEL = "(top label)"


@dataclass(frozen=True, kw_only=True)
class DiagnosisSettings:
    outcome: str
    event: Any = None
    score: tuple[str, ...]
    #: The label of each score, if they are all one model's.
    classes: tuple[str, ...] = ()
    weight: str | None
    group: str | None
    feature: tuple[str, ...]
    n_bins: int
    n_resamples: int
    random_state: int
    sampling_weight: str | None
    cluster: tuple[str, ...]
    follow_up: str | None
    #: If it is given by score, or there are classes, so are `event_rate` and a relative `margin`.
    horizon: float | dict[str, float] | None
    competing: tuple[Any, ...]
    censoring: str | None
    #: "days", if `follow_up` holds durations.
    time_unit: str | None = None
    thresholds: tuple[float, ...]
    trials: str | None
    #: In probability, even if it was given as `relative_margin`.
    margin: float | dict[str, float] | None
    relative_margin: float | None
    date: str | None
    period: str | None
    #: How many clusters there are, and whether `weight` holds any fraction.
    clusters: int | None = None
    has_fractions: bool = False
    groups_are_clusters: bool = False
    #: Those that could not be measured at all at some horizon, and so are not in its tables.
    groups_left_out: tuple[str, ...] = ()
    #: Why each was not scanned.
    features_left_out: dict[str, str] = field(default_factory=dict)
    #: With every weight applied.
    event_rate: float | dict[str, float] = math.nan
    #: Whether the table was reduced to counts, a part at a time.
    stream: bool
    drop_missing: bool

    @property
    def _design(self) -> DesignColumns:
        return DesignColumns(*(getattr(self, role.name) for role in fields(DesignColumns)))

    def _rate_of(self, score: str) -> float:
        return of_score(self.event_rate, score)

    def _by_when(self, score: str) -> str:
        """Words to follow a score's name, if the horizons differ."""
        is_own = isinstance(self.horizon, dict)
        return f", by {self._when(of_score(self.horizon, score))}" if is_own else ""

    def _when(self, horizon: float) -> str:
        return f"{self.follow_up} = {horizon:g} {self.time_unit or ''}".rstrip()

    def _among_rivals(self, samples: dict[str, Sample]) -> list[dict[str, Sample]]:
        """The samples of each horizon. One model's classes are no rivals."""
        if self.classes:
            return [{score: sample} for score, sample in samples.items()]
        rivals = self._design.by_horizon(samples).values()
        return [{score: samples[score] for score in scores} for scores in rivals]

    def _having_seen(self, overall: dict[str, Sample], **found: Any) -> "DiagnosisSettings":
        def scaled_rates(share: float) -> float | dict[str, float]:
            if not (isinstance(self.horizon, dict) or self.classes):
                return share * overall[self.score[0]].cohort.risk
            return {score: share * overall[score].cohort.risk for score in self.score}

        margin = self.margin if self.relative_margin is None else scaled_rates(self.relative_margin)
        return replace(self, event_rate=scaled_rates(1), margin=margin, **found)

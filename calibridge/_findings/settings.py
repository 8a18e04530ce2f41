"""What a diagnosis was asked, once it is checked; and what the table has added to that."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

from calibridge._decisions.costs import Costs
from calibridge._numerics.margin import Margin
from calibridge._tables.design_columns import DesignColumns, of_score

ALL_ROWS = "(all)"
#: With classes, the score that is each row's highest probability.
TOP_LABEL = "(top label)"


@dataclass(frozen=True, kw_only=True)
class DiagnosisSettings(DesignColumns):
    outcome: str
    pos_label: Hashable | None = None
    score: tuple[str, ...]
    #: The label of each score, if they are all one model's.
    classes: tuple[str, ...] = ()
    #: For several columns, their names with commas between.
    group: str | None
    group_columns: tuple[str, ...] = ()
    feature: tuple[str, ...]
    date: str | None
    period: str | None
    metrics: tuple[str, ...] | None = None
    thresholds: tuple[float, ...]
    n_bins: int
    strategy: str = "uniform"
    n_resamples: int
    random_state: int
    compare_calibrators: bool = False
    #: As they were given. Each part's own margin is in `tests`.
    margin: float | None
    relative_margin: float | None
    #: Numbers, or the names of columns.
    cost_fp: float | str | None = None
    cost_fn: float | str | None = None
    cost_tp: float | str = 0
    cost_tn: float | str = 0
    max_regret: float | None = None
    #: Whether the table was reduced to counts, a part at a time.
    stream: bool
    drop_missing: bool
    #: The options that said how to read a file, with their names.
    reading: tuple[tuple[str, Any], ...] = ()

    # The table shows the rest.
    event: Any = None
    #: With every weight applied. It is by score if there are several horizons, or classes.
    event_rate: float | dict[str, float] = math.nan
    #: How many clusters there are, and whether `weight` is taken as a sampling weight.
    clusters: int | None = None
    has_fractions: bool = False
    imputations: int = 1
    groups_are_clusters: bool = False
    #: Whether any right decision has a cost below 0.
    has_earnings: bool = False
    #: Those that could not be measured at all at some horizon, and so are not in its tables.
    groups_left_out: tuple[str, ...] = ()
    #: Why each was not scanned.
    features_left_out: dict[str, str] = field(default_factory=dict)
    #: The scores that seem fitted to these very rows; `ALL_ROWS` for a model of several classes.
    fitted_here: tuple[str, ...] = ()

    def _rate_of(self, score: str) -> float:
        return of_score(self.event_rate, score)

    @property
    def _has_margin(self) -> bool:
        return self.margin is not None or self.relative_margin is not None

    @property
    def _has_gate(self) -> bool:
        return self._has_margin or self.max_regret is not None

    @property
    def _costs(self) -> Costs | None:
        given = self.cost_fp, self.cost_fn, self.cost_tp, self.cost_tn
        return None if self.cost_fp is None else Costs(*given)

    @property
    def _margin(self) -> Margin:
        return Margin.of(self.margin, self.relative_margin)

    def _by_when(self, score: str) -> str:
        """A label to follow a score's name, if the horizons differ."""
        is_own = isinstance(self.horizon, dict)
        return f", by {self._when(of_score(self.horizon, score))}" if is_own else ""

    def _when(self, horizon: float) -> str:
        return f"{self.follow_up} = {horizon:g} {self.time_unit or ''}".rstrip()

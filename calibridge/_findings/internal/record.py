"""All that an internal validation has found."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from calibridge._findings.findings import Findings


@dataclass(frozen=True, kw_only=True)
class InternalSettings:
    model: str
    event: Any
    rows: int
    events: int
    #: How many there are of each, if any.
    clusters: int | None
    centres: int | None
    n_resamples: int
    random_state: int
    #: "bootstrap", "cross_validation" or "centres".
    method: str
    #: Whether the bootstrap would flatter this learner.
    memorises: bool


@dataclass(frozen=True, eq=False)
class InternalFindings:
    _kind = "internal validation"
    settings: InternalSettings
    notes: tuple[str, ...]
    metrics: pd.DataFrame = field(repr=False)
    curve: pd.DataFrame = field(repr=False)
    stability: pd.DataFrame = field(repr=False)
    #: The diagnosis of each centre's risks, from the model that was fitted without it.
    held_out: Findings | None = field(default=None, repr=False)

    @property
    def heterogeneity(self) -> pd.DataFrame | None:
        return self.held_out and self.held_out.heterogeneity

    @property
    def centres(self) -> pd.DataFrame | None:
        return self.held_out and self.held_out.metrics

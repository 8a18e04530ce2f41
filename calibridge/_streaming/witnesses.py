"""A few whole rows of a streamed table, among which repeated rows and odd weights show."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from calibridge._numerics.arrays import Flags, Floats

_MOST_KEPT = 20_000


def _lots(keys: Floats | pd.Series) -> Floats:
    """A hash of each score or ID, so that rows which share one are kept or left together."""
    values = np.asarray(keys)
    # A part with a missing value has its whole numbers as floats.
    values = values.astype(float, copy=False) if values.dtype.kind in "biuf" else values
    return (pd.util.hash_array(values, categorize=False) >> np.uint64(11)) * 1.0


@dataclass
class Witnesses:
    """The rows whose lot is below a limit. They do not depend on how the table was divided."""

    #: The lot, score, outcome and weight of each.
    rows: Floats = field(default_factory=lambda: np.empty((4, 0)))
    limit: float = np.inf

    @classmethod
    def of(
        cls, keys: Floats | pd.Series, scores: Floats, events: Flags, weights: Floats | None
    ) -> "Witnesses":
        lots = _lots(keys)
        kept = np.flatnonzero(lots < (limit := _limit(lots)))
        own = np.ones(len(kept)) if weights is None else weights[kept]
        return cls(np.array([lots[kept], scores[kept], events[kept], own]), limit)

    def add(self, other: "Witnesses") -> None:
        rows = np.hstack([self.rows, other.rows])
        self.limit = min(self.limit, other.limit, _limit(rows[0]))
        self.rows = rows[:, rows[0] < self.limit]

    def in_order(self) -> Floats:
        return self.rows[:, np.lexsort(self.rows[::-1])]


def _limit(lots: Floats) -> float:
    return float(np.partition(lots, _MOST_KEPT)[_MOST_KEPT]) if len(lots) > _MOST_KEPT else np.inf

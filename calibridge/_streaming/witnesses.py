"""A few whole rows of a streamed table, among which repeated rows and odd weights show."""

from dataclasses import dataclass, field

import numpy as np

from calibridge._numerics.arrays import Flags, Floats

_MOST_KEPT = 20_000


def _lots(scores: Floats) -> Floats:
    """A hash of each score, so that rows which share one are kept or left together."""
    bits = scores.view(np.uint64)
    return (
        ((bits ^ (bits >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(11)
    ) * 1.0


@dataclass
class Witnesses:
    """The rows whose lot is below a limit. They do not depend on how the table was divided."""

    #: The lot, score, outcome and weight of each.
    rows: Floats = field(default_factory=lambda: np.empty((4, 0)))
    limit: float = np.inf

    @classmethod
    def of(cls, scores: Floats, events: Flags, weights: Floats | None) -> "Witnesses":
        lots = _lots(np.ascontiguousarray(scores))
        kept = np.flatnonzero(lots < (limit := _limit(lots)))
        own = np.ones(len(kept)) if weights is None else weights[kept]
        return cls(np.array([lots[kept], scores[kept], events[kept], own]), limit)

    def add(self, other: "Witnesses") -> None:
        rows = np.hstack([self.rows, other.rows])
        self.limit = min(self.limit, other.limit, _limit(rows[0]))
        self.rows = rows[:, rows[0] < self.limit]

    def in_order(self) -> Floats:
        """The scores, outcomes and weights."""
        return self.rows[1:, np.lexsort(self.rows[::-1])]


def _limit(lots: Floats) -> float:
    return float(np.partition(lots, _MOST_KEPT)[_MOST_KEPT]) if len(lots) > _MOST_KEPT else np.inf

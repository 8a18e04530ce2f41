"""What a contest was asked."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from calibridge._decisions.costs import Costs
from calibridge._errors import InputError
from calibridge._numerics.arrays import Floats
from calibridge._rows import checks
from calibridge._tables.where import Where

#: For Spambase alone. The first is the one that the recommendation is for.
STUDY_RATIOS = (10.0, 1.0, 2.0, 5.0, 20.0)
#: The family label of costs averaged over the families within each seed.
POOLED = "(pooled)"
RAW_RULE = "raw_tstar"
TUNED_RULE = "empirical_raw"
CORRECTED_RULE = "corrected_tstar"
#: Arms that use no held-out rows.
UNFITTED = ("fixed_half", RAW_RULE)
BLIND = ("never", "always")
_MOST_LEVELS = 50
_CURVE_POINTS = 25


@dataclass(frozen=True)
class ContestSettings:
    outcome: str
    event: Any
    #: Empty when models are trained.
    score: tuple[str, ...]
    group: str | None
    rows: int
    events: int
    families: tuple[str, ...]
    rules: tuple[str, ...]
    cost_ratio: tuple[float, ...]
    size: tuple[int, ...]
    seeds: int
    relative_margin: float
    #: The mean share of the rows in a test split; with `date`, of those that the split uses.
    test_share: float
    cluster: tuple[str, ...]
    sampling_weight: str | None
    date: str | None
    #: Degrees of freedom: one less than the rarer class's independent rows or clusters.
    freedom: float
    #: Numbers or the names of columns, if given in place of `cost_ratio`. That is then the ratio of
    #: their means.
    cost_fp: float | str | None = None
    cost_fn: float | str | None = None
    cost_tp: float | str = 0
    cost_tn: float | str = 0
    #: What right decisions earn per row. A share of a cost is taken after adding it.
    earnings: float = 0
    feature: tuple[str, ...] = ()
    where: Where = ()

    @property
    def _costs(self) -> Costs | None:
        given = self.cost_fp, self.cost_fn, self.cost_tp, self.cost_tn
        return None if self.cost_fp is None else Costs(*given)

    def _margin(self, cost: float) -> float:
        return self.relative_margin * (cost + self.earnings)

    @property
    def ratios(self) -> Floats:
        return np.sort(self.cost_ratio)

    @property
    def curve_ratios(self) -> Floats:
        """Evenly spaced in logs, from 1/20 to 20 or as far as any ratio asked for."""
        ends = min(0.05, *self.cost_ratio), max(20, *self.cost_ratio)
        return np.geomspace(*ends, _CURVE_POINTS)


def as_ratios(given: float | Iterable[float] | None) -> tuple[float, ...]:
    ratios = _levels(STUDY_RATIOS if given is None else given, "cost_ratio")
    positive = [checks.as_positive(ratio, "cost_ratio") for ratio in ratios]
    return tuple(checks.as_real(ratio, "cost_ratio", 1e-12, 1e12) for ratio in positive)


def as_sizes(given: int | Iterable[int] | None, available: int) -> tuple[int, ...]:
    """Rising held-out sizes. By default 100, 250, 500, 1,000 and so on, then all that there are."""
    if given is None:
        ladder = [step * 10**power for power in range(8) for step in (100, 250, 500)]
        return (*(size for size in ladder if size < 0.9 * available), available)
    name = f"size, with {available:,} rows in the decision split,"
    return tuple(sorted(checks.as_whole(s, name, 2, available) for s in _levels(given, "size")))


def _levels(given: Any, name: str) -> list[Any]:
    levels = checks.as_list(given, name)
    if len(levels) > _MOST_LEVELS:
        raise InputError(f"{name} has {len(levels):,} values, and the limit is {_MOST_LEVELS}.")
    return levels

"""The maps that are a formula of the score or of other maps, and every kind by its name."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from calibridge._errors import InputError
from calibridge._numerics.arrays import Floats

# The first release's pickles also look these up here.
from calibridge._numerics.knot_maps import (
    ExtendedLinearMap,
    HermiteMap,
    LinearMap,
    LogOddsMap,
    StepMap,
)
from calibridge._numerics.log_odds import log_odds, sigmoid
from calibridge._numerics.score_map import ScoreMap
from calibridge._records import entry, number


class IdentityMap(ScoreMap):
    """No calibration."""

    kind = "identity"

    def _evaluate(self, scores: Floats) -> Floats:
        return scores


@dataclass(frozen=True, eq=False)
class LogisticMap(ScoreMap):
    """``sigmoid(intercept + slope * s)``, from Platt (1999)."""

    kind = "logistic"
    takes_any_score = True
    intercept: float
    slope: float

    def _evaluate(self, scores: Floats) -> Floats:
        return sigmoid(self.intercept + self.slope * scores)


@dataclass(frozen=True, eq=False)
class BetaMap(ScoreMap):
    """``sigmoid(c + a ln s - b ln(1 - s))`` of clipped s, from Kull, Silva Filho and Flach (2017).

    With a = b it is a line in the log-odds, as in Cox (1958).
    """

    kind = "beta"
    a: float
    b: float
    c: float
    clip: float

    def _check(self) -> None:
        if not 1e-16 <= self.clip <= 0.25:
            raise InputError(f"clip must be between 1e-16 and 0.25; got {self.clip}.")

    def _evaluate(self, scores: Floats) -> Floats:
        if self.a == self.b:
            return sigmoid(self.c + self.a * log_odds(scores, self.clip))
        clipped = scores.clip(self.clip, 1 - self.clip)
        return sigmoid(self.c + self.a * np.log(clipped) - self.b * np.log(1 - clipped))


@dataclass(frozen=True, eq=False)
class SeveralMaps(ScoreMap):
    maps: tuple[ScoreMap, ...]

    def to_record(self) -> dict[str, Any]:
        return {"kind": self.kind, "maps": [member.to_record() for member in self.maps]}

    @classmethod
    def from_record(cls, record: Any) -> Self:
        return cls(tuple(map(map_from_record, entry(record, "maps", list))))


class AverageMap(SeveralMaps):
    """The mean of several maps."""

    kind = "average"

    def _evaluate(self, scores: Floats) -> Floats:
        return np.add.reduce([member(scores) for member in self.maps]) / len(self.maps)


@dataclass(frozen=True, eq=False)
class OddsRatioMap(ScoreMap):
    """Another map's odds times ``ratio``: ``r p / (r p + 1 - p)``.

    This is Bayes' rule for a change of prevalence (Saerens, Latinne and Decaestecker, 2002).
    """

    kind = "odds_ratio"
    ratio: float
    map: ScoreMap

    @property
    def takes_any_score(self) -> bool:  # type: ignore[override]
        return self.map.takes_any_score

    def _evaluate(self, scores: Floats) -> Floats:
        p = self.map(scores)
        return self.ratio * p / (self.ratio * p + (1 - p))

    def to_record(self) -> dict[str, Any]:
        return {"kind": self.kind, "ratio": float(self.ratio), "map": self.map.to_record()}

    @classmethod
    def from_record(cls, record: Any) -> Self:
        if (ratio := number(record, "ratio")) <= 0:
            raise InputError(f"ratio must be above 0; got {ratio}.")
        return cls(ratio, map_from_record(entry(record, "map", dict)))


_KINDS = (
    *(IdentityMap, LogisticMap, BetaMap, LinearMap, StepMap),
    *(LogOddsMap, ExtendedLinearMap, HermiteMap, AverageMap, OddsRatioMap),
)


def map_from_record(record: Any, among: tuple[type[ScoreMap], ...] = _KINDS) -> Any:
    kinds = {known.kind: known for known in among}
    if (kind := entry(record, "kind", str)) not in kinds:
        raise InputError(f"kind must be one of {', '.join(kinds)}; got {kind!r}.")
    return kinds[kind].from_record(record)

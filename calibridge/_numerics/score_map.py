"""A fitted map from scores to probabilities: plain numbers that a rule file can hold."""

from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

import numpy as np

from calibridge._numerics.arrays import Floats, by_blocks
from calibridge._records import number, numbers


@dataclass(frozen=True, eq=False)
class ScoreMap:
    """A function of the score whose values are cut to [0, 1]."""

    #: Its name in a rule file, which holds each field under the field's own name.
    kind: ClassVar[str]
    #: Whether scores outside [0, 1] make sense.
    takes_any_score: ClassVar[bool] = False

    def __getstate__(self) -> dict[str, Any]:
        """The fields, without the look-up tables that predicting adds."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def to_record(self) -> dict[str, Any]:
        return {"kind": self.kind} | {
            name: np.asarray(value, float).tolist() for name, value in self.__getstate__().items()
        }

    @classmethod
    def from_record(cls, record: Any) -> Self:
        readers = {f.name: number if f.type is float else numbers for f in fields(cls)}
        fitted = cls(**{name: read(record, name) for name, read in readers.items()})
        fitted._check()
        return fitted

    def _check(self) -> None:
        """Refuse fields that no fit could have given."""

    def __call__(self, scores: Floats) -> Floats:
        result = self.unclipped(scores)
        return result.clip(0, 1, out=result)

    def unclipped(self, scores: Floats) -> Floats:
        return by_blocks(self._evaluate, scores)

    def _evaluate(self, scores: Floats) -> Floats:
        raise NotImplementedError

"""Maps from each row's probabilities of several classes to better ones."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from calibridge._errors import InputError
from calibridge._numerics.arrays import Floats, blocks
from calibridge._numerics.log_odds import LOG_ODDS_LIMIT
from calibridge._numerics.maps import SeveralMaps, map_from_record
from calibridge._numerics.score_map import ScoreMap
from calibridge._records import entry, numbers

#: Below this log-probability, a class is out of the running.
REMOTE = -8.0
_CELLS_AT_ONCE = 2**18


def row_blocks(matrix: Floats, cells: int = _CELLS_AT_ONCE) -> Iterator[slice]:
    return blocks(len(matrix), cells // matrix.shape[1] + 1)


def log_softmax(logits: Floats) -> Floats:
    """By row, and never so low that its exponential is 0."""
    shifted = np.maximum(logits - logits.max(axis=1, keepdims=True), -LOG_ODDS_LIMIT)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))


class ClassMap(ScoreMap):
    def unclipped(self, scores: Floats) -> Floats:
        result = np.empty(scores.shape)
        for part in row_blocks(scores):
            result[part] = self._evaluate(scores[part])
        return result

    def takes(self, classes: int) -> bool:
        return True


@dataclass(frozen=True, eq=False)
class TemperatureMap(ClassMap):
    """``softmax(ln p / temperature)`` (Guo and others, 2017). p counts as at least 2.2e-16."""

    kind = "temperature"
    temperature: float

    @staticmethod
    def logs(probabilities: Floats) -> Floats:
        raised = probabilities.clip(np.finfo(float).eps)
        return np.log(raised, out=raised)

    def _evaluate(self, scores: Floats) -> Floats:
        return np.exp(log_softmax(self.logs(scores) / self.temperature))

    def _check(self) -> None:
        if not self.temperature > 1e-100:
            raise InputError(f"temperature must be above 0; got {self.temperature}.")


@dataclass(frozen=True, eq=False)
class SoftmaxMap(ClassMap):
    """A class's logit is one line through ``knots`` and ``values`` at its log-probability, plus
    its row of ``weights`` times its `terms`.

    The form is our own. It extends the vector and matrix scaling of Guo and others (2017).
    """

    kind = "softmax"
    knots: Floats
    values: Floats
    weights: Floats

    @staticmethod
    def widths(classes: int) -> list[int]:
        """How many terms a class has, with each further kind of them."""
        return [1, 2, 2 + classes, 2 + 2 * classes]

    @staticmethod
    def logs(probabilities: Floats) -> Floats:
        return np.log(probabilities.clip(1e-300))

    @staticmethod
    def terms(probabilities: Floats, logs: Floats, width: int) -> tuple[Floats, Floats]:
        """After the constant: a class's own standing, from 0 if it is remote to 1 if it is sure;
        and for all classes alike, every standing less their mean, and then every probability.
        """
        standings = 1 - logs.clip(REMOTE) / REMOTE
        if width <= 2:
            return standings, standings[:, :0]
        centred = standings - standings.mean(axis=1, keepdims=True)
        return standings, np.hstack([centred, probabilities])[:, : width - 2]

    def log_probabilities(self, probabilities: Floats) -> Floats:
        logs, (biases, *others) = self.logs(probabilities), self.weights.T
        logits = np.interp(logs, self.knots, self.values) + biases
        if others:
            own, of_all = self.terms(probabilities, logs, 1 + len(others))
            logits += own * others[0] + of_all @ self.weights[:, 2:].T
        return log_softmax(logits)

    def _evaluate(self, scores: Floats) -> Floats:
        return np.exp(self.log_probabilities(scores))

    def takes(self, classes: int) -> bool:
        return len(self.weights) == classes

    @classmethod
    def from_record(cls, record: Any) -> Self:
        knots, values = numbers(record, "knots"), numbers(record, "values")
        rows = [numbers({"weights": row}, "weights") for row in entry(record, "weights", list)]
        if len(knots) != len(values) or (np.diff(knots) <= 0).any():
            raise InputError("the knots must rise, and each needs a value.")
        if {len(row) for row in rows} not in ({width} for width in cls.widths(len(rows))):
            raise InputError("weights must have a row for each class, with one for each term.")
        return cls(knots, values, np.array(rows))


class EachClassMap(ClassMap, SeveralMaps):
    """``f_k(p_k) / Σ f_j(p_j)``, with a two-class map f for each class (Zadrozny and Elkan, 2002).

    A row of zeros becomes even.
    """

    kind = "each_class"

    def _evaluate(self, scores: Floats) -> Floats:
        columns = [own(column.copy()) for own, column in zip(self.maps, scores.T, strict=True)]
        mapped = np.column_stack(columns) + 1e-300
        return mapped / mapped.sum(axis=1, keepdims=True)

    def takes(self, classes: int) -> bool:
        return len(self.maps) == classes


def class_map_from_record(record: Any, classes: int) -> ClassMap:
    fitted = map_from_record(record, (TemperatureMap, SoftmaxMap, EachClassMap))
    if not fitted.takes(classes):
        raise InputError(f"a map is not for {classes:,} classes.")
    return fitted

"""From what a classifier gives to scores in [0, 1] that keep its order of the rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from calibridge._errors import InputError
from calibridge._numerics.arrays import Floats
from calibridge._numerics.confusion import area_under_roc
from calibridge._numerics.log_odds import END_LOG_ODDS, log_odds, sigmoid
from calibridge._rows import checks
from calibridge._rows.rows import Rows

OUTPUT = "The estimator's output"
ONE_CLASS = "A split's training rows hold one class only. Choose another cv."
#: Just inside the log-odds from which calibrators treat all scores alike.
_FARTHEST = 13.0
#: The AUC that ties at the ends may cost. Probabilities have a meaning, and are given up later.
_LOSS_OF_MARGINS, _LOSS_OF_PROBABILITIES = 1e-4, 1e-3
#: Margins that all lie closer together than this are no log-odds.
_NARROW = 0.1


@dataclass(frozen=True)
class MarginScale:
    """Takes margins of any size smoothly into the log-odds that every calibrator tells apart."""

    centre: float
    spread: float
    #: The log-odds of the event rate, which the median margin starts from.
    base: float

    @classmethod
    def of(cls, rows: Rows) -> "MarginScale":
        view = rows.view
        low, centre, high = view.score_at(view.total_rows * np.array([0.25, 0.5, 0.75])).tolist()
        spread = (high - low) / 2 or float(np.ptp(view.scores)) / 4 or 1.0
        rate = np.array([view.total_events / view.total_rows])
        return cls(centre, spread, float(log_odds(rate, 1e-3)[0]))

    def __call__(self, margins: Floats) -> Floats:
        logits = self.base + (margins - self.centre) / self.spread
        return sigmoid(_FARTHEST * logits / np.hypot(_FARTHEST, logits))


@dataclass(frozen=True)
class TwoClasses:
    """How `CalibratedClassifier` reads its estimator."""

    event: Any = None
    #: The event's place among the estimator's own classes.
    column: int = 1
    scale: MarginScale | None = None

    def responses(self, estimator: Any, X: Any) -> dict[str, Floats]:
        """Its probabilities of the event and its margins, or the one that it has."""
        methods = response_methods(estimator)
        if len(getattr(estimator, "classes_", ())) == 1:
            if "predict_proba" not in methods:
                raise InputError(ONE_CLASS)
            certain = float(estimator.classes_[0] == self.event)
            return {"probabilities": np.full(len(estimator.predict_proba(X)), certain)}
        found, column = {}, column_of_event(estimator)
        if "predict_proba" in methods:
            found["probabilities"] = _probabilities(estimator.predict_proba(X), column)
        if "decision_function" in methods:
            margins = np.asarray(estimator.decision_function(X), dtype=float)
            # Beside probabilities, margins are only a reserve, and may be infinite.
            if not found or (margins.ndim == 1 and (abs(margins) <= checks.LARGEST_NUMBER).all()):
                found["margins"] = _margins(margins, column)
        return found

    def fitted(self, estimator: Any, found: dict[str, Rows]) -> tuple[Rows, "TwoClasses"]:
        """The rows for the calibrator, and the reader whose `scores` are like theirs."""
        rows, scale = scored_rows(found)
        return rows, TwoClasses(self.event, column_of_event(estimator), scale)

    def scores(self, estimator: Any, X: Any) -> Floats:
        """In [0, 1], for the event."""
        if self.scale is None and response_methods(estimator)[0] == "predict_proba":
            return _probabilities(estimator.predict_proba(X), self.column)
        return (self.scale or sigmoid)(_margins(estimator.decision_function(X), self.column))


def response_methods(estimator: Any) -> list[str]:
    methods = [name for name in ("predict_proba", "decision_function") if hasattr(estimator, name)]
    if not methods:
        raise InputError(f"{type(estimator).__name__} has no predict_proba or decision_function.")
    return methods


def scored_rows(found: dict[str, Rows]) -> tuple[Rows, MarginScale | None]:
    """The rows for the calibrator, and the scale of the margins if they need one."""
    margins, probabilities = found.get("margins"), found.get("probabilities")
    if margins is None:
        return found["probabilities"], None
    if probabilities is None:
        plain = margins.rescored(sigmoid(margins.scores))
        needs_scale = (
            np.ptp(margins.scores) < _NARROW
            or np.average(abs(margins.scores) > END_LOG_ODDS, weights=margins.weights) > 0.1
            or _lost_at_ends(plain, margins) > _LOSS_OF_MARGINS
        )
    else:
        plain = probabilities
        needs_scale = _lost_at_ends(plain, margins) > _LOSS_OF_PROBABILITIES
    if not needs_scale:
        return plain, None
    scale = MarginScale.of(margins)
    return margins.rescored(scale(margins.scores)), scale


def _lost_at_ends(plain: Rows, margins: Rows) -> float:
    """How far the AUC moves when the margins break the ties among scores at the two ends."""
    logits = log_odds(plain.scores).clip(-END_LOG_ODDS, END_LOG_ODDS)
    at_end = abs(logits) == END_LOG_ODDS
    if not (at_end.any() and plain.has_both_classes):
        return 0.0
    ranks = np.unique(margins.scores, return_inverse=True)[1]
    untied = logits + at_end * (ranks - (logits < 0) * len(ranks))
    tied_auc, auc = (area_under_roc(plain.rescored(s).view) for s in (logits, untied))
    return abs(auc - tied_auc)


def column_of_event(estimator: Any) -> int:
    return int(np.argmax(getattr(estimator, "classes_", (0, 1))))


def _probabilities(response: Any, column: int) -> Floats:
    return checks.as_scores(_of_the_event(response, column, total=1), OUTPUT)


def _margins(response: Any, column: int) -> Floats:
    return checks.as_numbers(_of_the_event(response, column, total=0), OUTPUT)


def _of_the_event(response: Any, column: int, total: int) -> Floats:
    """A single column is the second, and the two sum to `total`."""
    values = np.asarray(response, dtype=float)
    if values.shape[1:] == (2,):
        return values[:, column]
    return values if column else total - values

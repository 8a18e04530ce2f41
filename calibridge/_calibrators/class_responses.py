"""From what a classifier of several classes gives to a matrix of probabilities."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from calibridge._calibrators.responses import ONE_CLASS, OUTPUT, response_methods
from calibridge._errors import InputError
from calibridge._numerics.arrays import Floats
from calibridge._rows.class_checks import as_probabilities
from calibridge._rows.classes import ClassRows
from calibridge._rows.rows import Rows

#: The sd of a row's logits, in a typical model. Calibrators move on from there.
_TYPICAL_SPREAD = 2.5


@dataclass(frozen=True)
class SeveralClasses:
    """As `TwoClasses`. Margins have no scale of their own, so they get a typical one."""

    classes: NDArray[Any]
    scale: float | None = None

    def responses(self, estimator: Any, X: Any) -> dict[str, Floats]:
        """A class that the estimator never saw has no chance."""
        known = self.classes.searchsorted(getattr(estimator, "classes_", self.classes))
        if response_methods(estimator)[0] == "predict_proba":
            kind, unseen, given = "probabilities", 0.0, np.asarray(estimator.predict_proba(X))
        elif len(known) == 1:
            raise InputError(ONE_CLASS)
        else:
            kind, unseen, given = "margins", -np.inf, np.asarray(estimator.decision_function(X))
            given = np.column_stack([-given, given]) if given.ndim == 1 else given
        if given.shape[1:] != known.shape or (kind == "margins" and _is_by_pair(estimator)):
            raise InputError(
                f"{OUTPUT} must have a column for each class, not one for each pair. In an SVC, "
                'set decision_function_shape="ovr".'
            )
        matrix = np.full((len(given), len(self.classes)), unseen)
        matrix[:, known] = given
        return {kind: matrix}

    def fitted(self, estimator: Any, found: dict[str, Rows]) -> tuple[Rows, "SeveralClasses"]:
        ((kind, rows),) = found.items()
        scale = None
        if kind == "margins":
            variances = np.ma.masked_invalid(rows.scores).var(axis=1)
            scale = _TYPICAL_SPREAD / (np.average(variances, weights=rows.weights) ** 0.5 or 1)
        scored = ClassRows(_probabilities(rows.scores, scale), rows.outcomes, rows.design)
        return scored, SeveralClasses(self.classes, scale)

    def scores(self, estimator: Any, X: Any) -> Floats:
        (given,) = self.responses(estimator, X).values()
        return _probabilities(given, self.scale)


def _probabilities(given: Floats, scale: float | None) -> Floats:
    return as_probabilities(given if scale is None else softmax(scale * given, axis=1), OUTPUT)


def _is_by_pair(estimator: Any) -> bool:
    """Three classes make three pairs, so the margins' shape does not tell."""
    if hasattr(estimator, "best_estimator_"):
        return _is_by_pair(estimator.best_estimator_)
    if hasattr(estimator, "steps"):
        return _is_by_pair(estimator.steps[-1][1])
    return getattr(estimator, "decision_function_shape", "") == "ovo"

"""Fit any calibrator to checked rows, whole or fold by fold."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import clone

from calibridge._numerics.arrays import Floats, Indices
from calibridge._numerics.maps import AverageMap, ScoreMap
from calibridge._stats import checks
from calibridge._stats.calibrators.base import Calibrator
from calibridge._stats.methods import make_calibrator
from calibridge._stats.outcomes import Rows

FOLDS = 5


class ForeignMap(ScoreMap):
    """A fitted estimator from another package. It predicts, but no rule file can hold it."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def unclipped(self, scores: Floats) -> Floats:
        column, estimator = scores[:, None], self.estimator
        is_classifier = hasattr(estimator, "predict_proba")
        result = (
            estimator.predict_proba(column)[:, 1] if is_classifier else estimator.predict(column)
        )
        return checks.as_scores(result, f"The output of {type(estimator).__name__}").copy()


def as_calibrator(calibrator: Any) -> Any:
    """The estimator for a method name; an estimator as it is."""
    if isinstance(calibrator, str):
        return make_calibrator(calibrator)
    if not (hasattr(calibrator, "fit") and hasattr(calibrator, "predict")):
        raise ValueError(
            "A calibrator must be a method name or an estimator with fit and predict; "
            f"got {calibrator!r}."
        )
    return calibrator


def takes_any_score(calibrator: Any) -> bool:
    return not isinstance(calibrator, Calibrator) or calibrator._takes_any_score


def fit_map(calibrator: Any, rows: Rows) -> ScoreMap:
    """The map that `calibrator` fits to these rows. The calibrator is left as it was."""
    if isinstance(calibrator, Calibrator):
        return calibrator._checked_map(rows)
    weighting = {} if rows.weights is None else {"sample_weight": rows.weights}
    outcomes = (rows.events > 0).astype(int)
    return ForeignMap(
        clone(calibrator, safe=False).fit(rows.scores[:, None], outcomes, **weighting)
    )


def stratified_folds(rows: Rows, generator: np.random.Generator) -> Indices:
    """A fold number for each row, with each class dealt evenly."""
    shuffled = generator.permutation(len(rows))
    by_class = shuffled[(rows.events[shuffled] > 0).argsort(kind="stable")]
    folds = np.empty(len(rows), dtype=np.intp)
    folds[by_class] = np.arange(len(rows)) % FOLDS
    return folds


def leave_fold_out(rows: Rows, folds: Indices) -> list[Rows]:
    """The rows outside each fold. A fold that holds all of one class is never left out."""
    remainders = [rows.take(folds != fold) for fold in np.unique(folds)]
    return [rest for rest in remainders if rest.has_both_classes] or [rows]


def crossfit_map(fit: Callable[[Rows], ScoreMap], remainders: list[Rows]) -> AverageMap:
    """The mean of the maps fitted with each fold left out."""
    return AverageMap(tuple(fit(rest) for rest in remainders))

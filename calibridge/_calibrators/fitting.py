"""The one way to fit any calibrator to checked rows: clone it, call ``fit``, and take its map."""

from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from calibridge._calibrators.base import Calibrator
from calibridge._calibrators.method_table import CLASS_METHOD, METHODS, make_calibrator
from calibridge._calibrators.multiclass import FITS, MulticlassCalibrator
from calibridge._cautions import caution, recorded_cautions
from calibridge._errors import InputError, running
from calibridge._numerics.arrays import Floats
from calibridge._numerics.class_maps import ClassMap, EachClassMap
from calibridge._numerics.maps import IdentityMap
from calibridge._numerics.score_map import ScoreMap
from calibridge._rows import checks
from calibridge._rows.classes import ClassRows
from calibridge._rows.rows import Rows

_BY_MAP = Calibrator.predict, MulticlassCalibrator.predict


@dataclass(frozen=True, eq=False)
class ForeignMap(ScoreMap):
    """A fitted estimator that predicts by its own code, which no rule file can hold."""

    takes_any_score = True
    estimator: Any

    def unclipped(self, scores: Floats) -> Floats:
        estimator, given = self.estimator, _as_input(self.estimator, scores)
        is_classifier = hasattr(estimator, "predict_proba")
        with running(estimator):
            p = estimator.predict_proba(given)[:, 1] if is_classifier else estimator.predict(given)
        return checks.as_scores(p, f"The output of {type(estimator).__name__}").copy()

    def to_record(self) -> dict[str, Any]:
        raise InputError(
            f"{type(self.estimator).__name__} predicts by its own code, which a rule cannot be "
            "written with. Pickle the rule, or use one of calibridge's calibrators."
        )


class EachAgainstRest(MulticlassCalibrator):
    """A two-class calibrator for each class, as in scikit-learn."""

    classes = None

    def __init__(self, calibrator: Any) -> None:
        self.calibrator = calibrator

    def _fit_map(self, rows: ClassRows) -> ClassMap:
        maps: list[ScoreMap] = []
        for position in range(rows.scores.shape[1]):
            if not (own := rows.against_rest(position).counted).has_both_classes:
                caution(
                    "few_events", "A class has no rows, or all of them, so it keeps its scores."
                )
            maps.append(fit_map(self.calibrator, own) if own.has_both_classes else IdentityMap())
        return EachClassMap(tuple(maps))


def is_for_classes(calibrator: Any) -> bool:
    return isinstance(calibrator, MulticlassCalibrator) or (
        isinstance(calibrator, str) and calibrator == CLASS_METHOD
    )


def as_class_calibrator(calibrator: Any) -> MulticlassCalibrator:
    """The form for several classes, whose outcomes are to be the columns' positions."""
    if isinstance(calibrator, MulticlassCalibrator):
        if calibrator.classes is not None:
            raise InputError("The calibrator is given its classes here, so leave its own unset.")
        return calibrator
    name = calibrator if isinstance(calibrator, str) else method_name(as_calibrator(calibrator))
    return (
        MulticlassCalibrator(name) if name in FITS else EachAgainstRest(as_calibrator(calibrator))
    )


def as_calibrator(calibrator: Any) -> Any:
    """The estimator for a method name; an estimator as it is."""
    if is_for_classes(calibrator):
        raise InputError(
            f"{calibrator!r} takes a column for each class: use fit_rule with classes (--class)."
        )
    if isinstance(calibrator, str):
        return make_calibrator(calibrator)
    if isinstance(calibrator, type) or not all(hasattr(calibrator, m) for m in ("fit", "predict")):
        raise InputError(
            "A calibrator must be a method name or an estimator with fit and predict; "
            f"got {calibrator!r}."
        )
    return calibrator


def method_name(calibrator: Any) -> str:
    """The calibrator's name in the table of methods, or else that of its class."""
    if isinstance(calibrator, EachAgainstRest):
        return method_name(calibrator.calibrator)
    if isinstance(calibrator, MulticlassCalibrator):
        return calibrator.method
    for name in METHODS:
        known = make_calibrator(name)
        if type(known) is type(calibrator) and known.get_params() == calibrator.get_params():
            return name
    return type(calibrator).__name__


def fitted_clone(calibrator: Any, rows: Rows) -> Any:
    if not isinstance(calibrator, Calibrator) and np.all(np.diff(rows.scores.T) >= 0):
        # A rule sorts its rows, which would mislead an estimator's own unshuffled folds.
        rows = rows.take(np.random.default_rng(0).permutation(len(rows)))
    weighting = {} if rows.fitting_weights is None else {"sample_weight": rows.fitting_weights}
    # Weights that a design effect has divided are small on purpose, and the order of the
    # classes is the caller's to check.
    with running(calibrator), recorded_cautions(but=("small_weights", "reversed_scores")):
        fresh = clone(calibrator, safe=False)
        if isinstance(fresh, MulticlassCalibrator):  # or it would guess them from the outcomes
            fresh.classes = list(range(rows.scores.shape[1]))
        fresh.fit(_as_input(fresh, rows.scores), rows.outcomes, **weighting)
    if isinstance(fresh, MulticlassCalibrator):
        fresh.classes = None
    return fresh


def map_of(fitted: Any) -> ScoreMap:
    """Its ``map_``, unless it predicts in some other way."""
    if getattr(fitted.predict, "__func__", None) in _BY_MAP:
        return fitted.map_
    return ForeignMap(fitted)


def fit_map(calibrator: Any, rows: Rows) -> ScoreMap:
    """The map that `calibrator` fits to these rows. The calibrator is left as it was."""
    return map_of(fitted_clone(calibrator, rows))


def fit_own_map(calibrator: Calibrator, rows: Rows) -> ScoreMap:
    """As `fit_map` with no second check, for probabilities and outcomes of both classes."""
    if rows.weights is not None or rows.fitting_weights is not None:
        rows = Rows.of(rows.scores, rows.outcomes, rows.fitting_weights)
    return copy(calibrator)._fit_map(rows)


def _as_input(estimator: Any, scores: Floats) -> Floats:
    return scores if isinstance(estimator, Calibrator) else scores.reshape(len(scores), -1)

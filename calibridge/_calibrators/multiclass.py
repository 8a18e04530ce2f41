"""Calibration of several classes at once."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from calibridge._calibrators.base import checked_weights
from calibridge._cautions import caution
from calibridge._errors import InputError
from calibridge._numerics.arrays import Floats
from calibridge._numerics.class_fits import fit_softmax, fit_temperature
from calibridge._numerics.class_maps import ClassMap
from calibridge._rows import checks
from calibridge._rows.class_checks import as_probabilities, class_columns
from calibridge._rows.classes import ClassRows
from calibridge._rows.design import Design
from calibridge._rows.units import or_ones

FITS: dict[str, Callable[..., ClassMap]] = {
    "shrinkage": fit_softmax,
    "temperature": fit_temperature,
}
#: A class with no rows is a surprise if the scores expect more than this many.
_MISSED = 10


class MulticlassCalibrator(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Calibrate a model's probabilities of any number of classes. None comes out as 0.

    Parameters
    ----------
    method : {"shrinkage", "temperature"}
        ``"shrinkage"`` stays near the scores until the rows say otherwise, and can then mend a
        wrong confidence, a single class and confusions between classes. ``"temperature"`` is
        temperature scaling (Guo and others, 2017). ``docs/methods.md`` describes both.
    classes : list of labels, optional
        The label of each column. The default is a frame's column names, if the labels are among
        them; or else the sorted labels, as in scikit-learn, if there is one for each column; or
        else 0, 1, 2 and so on.

    Attributes
    ----------
    classes_ : ndarray
        The label of each column.
    feature_names_in_ : ndarray
        The names of a frame's columns. A later frame must have them in the same order.
    temperature_ : float
        With that method. Above 1, the scores were too confident.

    Examples
    --------
    A model says 90% for a top label that is right in 60% of rows.

    >>> p = [[0.9, 0.05, 0.05], [0.05, 0.9, 0.05], [0.05, 0.05, 0.9]]
    >>> y = [*"abc" * 3, *"bca", *"cab"]
    >>> cb.MulticlassCalibrator().fit(p * 500, y * 100).predict(p[:1]).round(1)
    array([[0.6, 0.2, 0.2]])
    """

    map_: ClassMap

    def __init__(self, method: str = "shrinkage", classes: Any = None) -> None:
        self.method = method
        self.classes = classes

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to probabilities `X` of shape (n, classes), labels `y`, and any frequencies."""
        outcomes, matrix, labels = class_columns(y, X, "X", self.classes)
        weights = checked_weights(sample_weight, outcomes)
        self.map_ = self._fit_map(ClassRows(matrix, outcomes, Design(weights)))
        self.classes_, self.n_features_in_ = np.array(labels), len(labels)
        self.__dict__.pop("feature_names_in_", None)
        if (names := [*getattr(X, "columns", ())]) and all(isinstance(n, str) for n in names):
            self.feature_names_in_ = np.array(names, object)
        return self

    def _fit_map(self, rows: ClassRows) -> ClassMap:
        fit = FITS[checks.as_choice(self.method, "method", FITS)]
        weights = or_ones(rows.weights, len(rows))
        is_absent = np.bincount(rows.outcomes, weights, rows.scores.shape[1]) == 0
        if fit is fit_softmax and (missed := weights @ rows.scores * is_absent).max() > _MISSED:
            caution(
                "no_events",
                f"No row has the class of column {missed.argmax() + 1}, though the scores expect "
                f"{missed.max():,.0f}, so it will get little probability. Were the rows filtered?",
            )
        return fit(rows.scores, rows.outcomes, weights)

    @property
    def temperature_(self) -> float:
        return self.map_.temperature  # type: ignore[attr-defined]

    def predict(self, X: ArrayLike) -> Floats:
        """Calibrated probabilities, of shape (n, classes)."""
        check_is_fitted(self)
        places = {name: i for i, name in enumerate(getattr(self, "feature_names_in_", ()))}
        for place, name in enumerate(getattr(X, "columns", ())):
            if places.get(name, place) != place:
                raise InputError(
                    f"X has its columns in another order than in fit: {name!r} was column "
                    f"{places[name] + 1}, and is now column {place + 1}."
                )
        return self.map_(as_probabilities(X, "X", self.classes_.tolist()))

    def transform(self, X: ArrayLike) -> Floats:
        """The same as `predict`."""
        return self.predict(X)

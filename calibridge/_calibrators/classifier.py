"""A scikit-learn classifier that calibrates another."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import check_cv, cross_val_predict
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, assert_all_finite, column_or_1d, get_tags, indexable
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from calibridge._calibrators.fitting import as_calibrator, fitted_clone, map_of
from calibridge._calibrators.method_table import DEFAULT_METHOD
from calibridge._cautions import caution
from calibridge._errors import InputError
from calibridge._numerics.arrays import Floats
from calibridge._numerics.log_odds import sigmoid
from calibridge._old_pickles import upgraded_classifier
from calibridge._rows import checks
from calibridge._rows.rows import Rows


class CalibratedClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """Calibrate a binary classifier's scores with any calibrator.

    The calibrator is fitted to out-of-fold scores, and the estimator is then refitted on all
    rows, as in ``CalibratedClassifierCV(ensemble=False)``. Scores come from ``predict_proba``,
    or else from the logistic function of ``decision_function``.

    Parameters
    ----------
    estimator : classifier
        Any scikit-learn classifier or pipeline.
    calibrator : calibrator or method name, optional
        The default is `ShrinkageCalibrator`.
    cv : int, splitter, iterable of splits, or "prefit"
        With ``"prefit"`` or a ``FrozenEstimator``, the estimator is taken as fitted and all rows
        go to the calibrator. Only the ``FrozenEstimator`` survives ``clone``, as in a search.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The event is the second.
    estimator_ : classifier
        The fitted estimator.
    calibrator_ : calibrator
        The fitted calibrator.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> spam = cb.load_spambase()
    >>> X, y = spam.drop(columns="spam"), spam["spam"]
    >>> model = cb.CalibratedClassifier(GaussianNB(), calibrator="isotonic").fit(X, y)
    >>> model.predict_proba(X).shape
    (4601, 2)
    """

    def __init__(self, estimator: Any, *, calibrator: Any = None, cv: Any = 5) -> None:
        self.estimator = estimator
        self.calibrator = calibrator
        self.cv = cv

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Fit the estimator and its calibrator. `groups` goes to a splitter that takes them."""
        calibrator = as_calibrator(DEFAULT_METHOD if self.calibrator is None else self.calibrator)
        labels = column_or_1d(y, warn=True)
        assert_all_finite(labels, input_name="y")
        check_classification_targets(labels)
        X, labels = indexable(X, labels)
        classes, codes = np.unique(labels, return_inverse=True)
        if len(classes) != 2:
            found = f"{len(classes)} class{'' if len(classes) == 1 else 'es'}"
            raise InputError(f"Only binary classification is supported; y has {found}.")
        weights = None
        if sample_weight is not None:
            weights = checks.as_weights(sample_weight, "sample_weight")
            checks.check_same_length({"y": labels, "sample_weight": weights})

        if isinstance(self.estimator, FrozenEstimator) or (
            isinstance(self.cv, str) and self.cv == "prefit"
        ):
            estimator = self.estimator
            check_is_fitted(estimator)
            if not np.array_equal(getattr(estimator, "classes_", classes), classes):
                raise InputError(f"y has {classes}, but the estimator knows {estimator.classes_}.")
            scores = positive_scores(estimator, X)
        else:
            params = _weight_params(self.estimator, weights)
            splitter = check_cv(self.cv, labels, classifier=True)
            method = _response_method(self.estimator)
            scores = _as_probabilities(
                cross_val_predict(
                    self.estimator,
                    X,
                    labels,
                    groups=groups,
                    cv=splitter,
                    method=method,
                    params=params,
                )
            )
            estimator = clone(self.estimator).fit(X, labels, **params)

        self.calibrator_ = fitted_clone(calibrator, Rows.of(scores, codes.astype(np.int8), weights))
        self.classes_, self.estimator_ = classes, estimator
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Calibrated probabilities of the two classes, of shape (n, 2)."""
        check_is_fitted(self)
        probabilities = map_of(self.calibrator_)(positive_scores(self.estimator_, X))
        return np.column_stack([1 - probabilities, probabilities])

    def predict(self, X: Any) -> NDArray[Any]:
        """The likelier class. For unequal costs, wrap this in ``FixedThresholdClassifier``."""
        likelier = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likelier]

    @property
    def n_features_in_(self) -> int:
        return self.estimator_.n_features_in_

    @property
    def feature_names_in_(self) -> NDArray[Any]:
        return self.estimator_.feature_names_in_

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(upgraded_classifier(state))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags = get_tags(self.estimator).input_tags
        return tags


def positive_scores(estimator: Any, X: Any) -> Floats:
    """A fitted binary classifier's scores in [0, 1] for its second class."""
    return _as_probabilities(getattr(estimator, _response_method(estimator))(X))


def _response_method(estimator: Any) -> str:
    for method in ("predict_proba", "decision_function"):
        if hasattr(estimator, method):
            return method
    raise InputError(f"{type(estimator).__name__} has no predict_proba or decision_function.")


def _as_probabilities(response: ArrayLike) -> Floats:
    values, name = np.asarray(response, dtype=float), "The estimator's output"
    if values.ndim == 2 and values.shape[1] == 2:
        return checks.as_scores(values[:, 1], name)
    return sigmoid(checks.as_numbers(values, name))


def _weight_params(estimator: Any, weights: Floats | None) -> dict[str, Floats]:
    """The weights, under the name that takes them to the estimator or a pipeline's last step."""
    if weights is None:
        return {}
    prefix = ""
    while isinstance(estimator, Pipeline):
        step, estimator = estimator.steps[-1]
        prefix += f"{step}__"
    if has_fit_parameter(estimator, "sample_weight"):
        return {f"{prefix}sample_weight": weights}
    caution(
        "weights_unused",
        f"{type(estimator).__name__} takes no sample_weight, so only the calibrator uses it.",
    )
    return {}

"""A scikit-learn classifier that calibrates another."""

from collections.abc import Iterable, Iterator
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import check_cv
from sklearn.svm import LinearSVC
from sklearn.utils import Tags, assert_all_finite, column_or_1d, get_tags, indexable
from sklearn.utils.metadata_routing import UNUSED, MetadataRouter, MethodMapping, process_routing
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from calibridge._calibrators.base import checked_weights
from calibridge._calibrators.class_responses import SeveralClasses
from calibridge._calibrators.fitting import (
    ForeignMap,
    as_calibrator,
    as_class_calibrator,
    fitted_clone,
    is_for_classes,
    map_of,
)
from calibridge._calibrators.folds import Fold, fit_fold, weight_argument
from calibridge._calibrators.method_table import DEFAULT_METHOD
from calibridge._calibrators.responses import TwoClasses, response_methods
from calibridge._cautions import caution
from calibridge._errors import InputError, errors_about
from calibridge._numerics.arrays import Floats
from calibridge._numerics.score_map import ScoreMap
from calibridge._rows import checks
from calibridge._rows.class_checks import check_few_labels
from calibridge._rows.rows import Rows

_FEW_UNSEEN = 5


class CalibratedClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """Calibrate a classifier's scores with any calibrator.

    The calibrator is fitted to out-of-fold scores, and the estimator is then refitted on all
    rows, as in ``CalibratedClassifierCV(ensemble=False)``. Scores come from ``predict_proba``,
    or else from the logistic function of ``decision_function``. Margins that this would
    tie are rescaled first; see ``docs/methods.md``. For more than two classes, see
    ``docs/classes.md``.

    Parameters
    ----------
    estimator : classifier, optional
        Any scikit-learn classifier or pipeline. The default is ``LinearSVC``.
    calibrator : calibrator or method name, optional
        The default is `ShrinkageCalibrator`, or with more classes `MulticlassCalibrator`. Any other
        two-class calibrator is then fitted to each class against the rest.
    cv : int, splitter, iterable of splits, or "prefit"
        With ``"prefit"`` or a ``FrozenEstimator``, the estimator is taken as fitted and all rows
        go to the calibrator. Only the ``FrozenEstimator`` survives ``clone``, as in a search.
        Splits may leave rows out. A row that is held out several times counts once in all.
    ensemble : bool or "auto"
        Keep each split's estimator with a calibrator of its own, and average them. ``"auto"``
        does so unless the estimator is taken as fitted.
    n_jobs : int, optional
        How many splits to fit at once, as in joblib.

    Attributes
    ----------
    classes_ : ndarray
        The sorted labels. Of two, the event is the second.
    estimator_ : classifier
        The fitted estimator.
    calibrator_ : calibrator
        The fitted calibrator.
    calibrated_classifiers_ : list of CalibratedClassifier
        With `ensemble`, these take the place of the last two: one for each split.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> spam = cb.load_spambase()
    >>> X, y = spam.drop(columns="spam"), spam["spam"]
    >>> model = cb.CalibratedClassifier(GaussianNB(), calibrator="isotonic").fit(X, y)
    >>> model.predict_proba(X).shape
    (4601, 2)
    """

    _reader: TwoClasses | SeveralClasses

    # The splitter asks for the groups, and this class does not.
    __metadata_request__fit: ClassVar = {"groups": UNUSED}

    def __init__(
        self,
        estimator: Any = None,
        *,
        calibrator: Any = None,
        cv: Any = 5,
        ensemble: bool | str = False,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.calibrator = calibrator
        self.cv = cv
        self.ensemble = ensemble
        self.n_jobs = n_jobs

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        **fit_params: Any,
    ) -> Self:
        """Fit the estimator and its calibrator.

        `groups` goes to the splitter and `fit_params` to the estimator; with metadata routing on,
        each goes to whichever asks for it. The calibrator always gets `sample_weight`.
        """
        estimator, is_ensemble = self._given_estimator(), self._is_ensemble()
        labels = column_or_1d(y, warn=True)
        assert_all_finite(labels, input_name="y")
        check_few_labels(labels, "y")
        check_classification_targets(labels)
        X, labels = indexable(X, labels)
        classes, known = np.unique(labels), getattr(estimator, "classes_", ())
        if self._is_prefit() and len(known) > 2 and np.isin(classes, known).all():
            classes = np.sort(known)  # a rare class may have no rows here
        codes = classes.searchsorted(labels)
        if len(classes) < 2:
            raise InputError(f"A calibrator needs two classes or more; y has {len(classes)} class.")
        reader, calibrator = self._reader_and_calibrator(classes)
        weights = checked_weights(sample_weight, labels)

        params: dict[str, Any] = {}
        if self._is_prefit():
            _check_prefit(estimator, classes, fit_params)
        else:
            response_methods(estimator)
        if self._is_prefit() and not is_ensemble:
            folds = [Fold(estimator, np.arange(len(labels)), reader.responses(estimator, X))]
        else:
            params, split_params = self._routed(weights, groups, fit_params)
            splits = check_cv(self.cv, labels, classifier=True).split(X, labels, **split_params)
            folds = Parallel(n_jobs=self.n_jobs)(
                delayed(fit_fold)(
                    estimator, X, labels, split, params, respond=reader.responses, keep=is_ensemble
                )
                for split in _with_known_classes(splits, codes)
            )
            if not folds:
                raise InputError("cv gave no splits. A generator of them can be used only once.")

        def calibrated(fitted: Any, own: list[Fold]) -> dict[str, Any]:
            rows, scaled = reader.fitted(fitted, _held_out(own, codes, weights, calibrator))
            found = {"calibrator_": fitted_clone(calibrator, rows), "_reader": scaled}
            return found | {"estimator_": fitted, "classes_": classes}

        if is_ensemble:
            members = [
                CalibratedClassifier(f.estimator, calibrator=self.calibrator, cv="prefit")
                for f in folds
            ]
            for number, (member, fold) in enumerate(zip(members, folds, strict=True), 1):
                with errors_about(f"Split {number} of the ensemble"):
                    member.__dict__.update(calibrated(fold.estimator, [fold]))
            state = {"calibrated_classifiers_": members, "classes_": classes}
        else:
            if not self._is_prefit():
                estimator = clone(estimator).fit(X, labels, **params)
            state = calibrated(estimator, folds)
        for earlier in ("calibrated_classifiers_", "estimator_", "calibrator_", "_reader"):
            self.__dict__.pop(earlier, None)
        self.__dict__.update(state)
        return self

    def _given_estimator(self) -> Any:
        return LinearSVC(random_state=0) if self.estimator is None else self.estimator

    def _reader_and_calibrator(self, classes: NDArray[Any]) -> tuple[Any, Any]:
        given = DEFAULT_METHOD if self.calibrator is None else self.calibrator
        if len(classes) > 2 or is_for_classes(given):
            return SeveralClasses(classes), as_class_calibrator(given)
        return TwoClasses(classes[1]), as_calibrator(given)

    def _is_prefit(self) -> bool:
        return isinstance(self.estimator, FrozenEstimator) or _says_prefit(self.cv)

    def _is_ensemble(self) -> bool:
        given = bool(self.ensemble) if isinstance(self.ensemble, np.bool_) else self.ensemble
        if checks.as_choice(given, "ensemble", (True, False, "auto")) == "auto":
            return not self._is_prefit()
        if given and _says_prefit(self.cv):
            raise InputError('ensemble=True needs splits, so it cannot go with cv="prefit".')
        return bool(given)

    def _routed(
        self, weights: Floats | None, groups: ArrayLike | None, fit_params: dict[str, Any]
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """The arguments of the estimator's ``fit``, and of the splitter's ``split``."""
        if not get_config()["enable_metadata_routing"]:
            own = {} if self._is_prefit() else _weight_params(self._given_estimator(), weights)
            return own | fit_params, {"groups": groups}
        named = {"sample_weight": weights, "groups": groups}
        given = {name: value for name, value in named.items() if value is not None} | fit_params
        routed = process_routing(self, "fit", **given)
        return dict(routed["estimator"]["fit"]), dict(routed["splitter"]["split"])

    def get_metadata_routing(self) -> MetadataRouter:
        """Where `fit` sends its metadata when scikit-learn's routing is on."""
        router = MetadataRouter(owner=type(self).__name__).add_self_request(self)
        to_fit, to_split = (MethodMapping().add(caller="fit", callee=m) for m in ("fit", "split"))
        fitted = None if self._is_prefit() else self._given_estimator()
        router.add(estimator=fitted, method_mapping=to_fit)
        return router.add(splitter=self.cv, method_mapping=to_split)

    @property
    def _members(self) -> list["CalibratedClassifier"]:
        return vars(self).get("calibrated_classifiers_", [self])

    def predict_proba(self, X: Any) -> Floats:
        """Calibrated probabilities, with a column for each class."""
        check_is_fitted(self)
        total = sum(
            map_of(member.calibrator_)(member._reader.scores(member.estimator_, X))
            for member in self._members
        )
        mean = np.divide(total, len(self._members))
        return np.column_stack([1 - mean, mean]) if mean.ndim == 1 else mean

    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest class. For unequal costs, wrap this in ``FixedThresholdClassifier``."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    @property
    def n_features_in_(self) -> int:
        return self._members[0].estimator_.n_features_in_

    @property
    def feature_names_in_(self) -> NDArray[Any]:
        return self._members[0].estimator_.feature_names_in_

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Earlier releases' pickles have no reader, and the first's have only a map."""
        if "ensemble" not in state:
            state = {"ensemble": False, "n_jobs": None, "_margin_scale": None} | state
        if "_margin_scale" in state:
            # Its calibrator was fitted to the second column, whichever class that is.
            state["_reader"] = TwoClasses(scale=state.pop("_margin_scale"))
        if "_map" in state:
            state["calibrator_"] = _with_map(state["calibrator"], state.pop("_map"))
        super().__setstate__(state)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self._given_estimator()).input_tags
        return tags


def _with_map(given: Any, fitted: ScoreMap) -> Any:
    """The fitted calibrator that gave this map."""
    if isinstance(fitted, ForeignMap):
        return fitted.estimator
    calibrator = clone(as_calibrator("shrinkage" if given is None else given))
    vars(calibrator).update(map_=fitted, n_features_in_=1)
    calibrator._publish(fitted)
    return calibrator


def _says_prefit(cv: Any) -> bool:
    return isinstance(cv, str) and cv == "prefit"


def _check_prefit(estimator: Any, classes: NDArray[Any], fit_params: dict[str, Any]) -> None:
    check_is_fitted(estimator)
    if not np.array_equal(np.sort(getattr(estimator, "classes_", classes)), classes):
        raise InputError(f"y has {classes}, but the estimator knows {estimator.classes_}.")
    if fit_params:
        raise InputError(
            f"The estimator is not fitted again, so it takes no {', '.join(fit_params)}."
        )


def _with_known_classes(splits: Iterable[Any], codes: NDArray[Any]) -> Iterator[Any]:
    """A rare class may be missing from a fold's training rows, but not most of what it predicts."""
    for number, (train, test) in enumerate(splits, 1):
        unseen = ~np.isin(codes[test], codes[train])
        if codes.max() > 1 and unseen.sum() > max(len(unseen) / 2, _FEW_UNSEEN):
            raise InputError(
                f"The training fold of split {number} lacks a class that most of its held-out rows "
                "have. If the rows are sorted by class, give cv a number or a StratifiedKFold."
            )
        yield train, test


def _held_out(
    folds: list[Fold], codes: NDArray[Any], weights: Floats | None, calibrator: Any
) -> dict[str, Rows]:
    """The held-out rows under each response that all folds have, in the order of the table."""
    held = np.concatenate([fold.held_out for fold in folds])
    order = held.argsort(kind="stable")
    held = held[order]
    events = codes[held].astype(np.int8 if codes.max() == 1 else np.intp)
    repeats = np.bincount(held)[held]
    weights = None if weights is None else weights[held]
    # A row's repeats share its weight, or they would pass for further evidence.
    is_repeated = repeats.max() > 1
    if is_repeated and (weights is not None or has_fit_parameter(calibrator, "sample_weight")):
        weights = (1 if weights is None else weights) / repeats
    if weights is not None and not weights.any():
        raise InputError("sample_weight is zero in every row that is held out.")
    return {
        kind: Rows.of(np.concatenate([f.responses[kind] for f in folds])[order], events, weights)
        for kind in folds[0].responses
        if all(kind in fold.responses for fold in folds)
    }


def _weight_params(estimator: Any, weights: Floats | None) -> dict[str, Floats]:
    """The weights, under the name that takes them to the estimator or a pipeline's last step."""
    if weights is None:
        return {}
    argument, estimator = weight_argument(estimator)
    if has_fit_parameter(estimator, "sample_weight"):
        return {argument: weights}
    caution(
        "weights_unused",
        f"{type(estimator).__name__} takes no sample_weight, so only the calibrator uses it.",
    )
    return {}

"""Any metric as a scikit-learn scorer."""

import math
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import make_scorer

from calibridge._errors import InputError
from calibridge._metrics.class_metrics import CLASS_METRICS
from calibridge._metrics.functions import calibration_metrics
from calibridge._metrics.metric_table import METRICS, ONLY_OF_CLASSES
from calibridge._metrics.sample import MetricOptions
from calibridge._rows import checks
from calibridge._rows.class_checks import has_many_columns


def metric_scorer(
    metric: str,
    *,
    pos_label: Hashable | None = None,
    classes: Iterable[Hashable] | None = None,
    n_bins: int = 10,
    strategy: str = "uniform",
    response_method: str | None = None,
) -> Any:
    """A metric as the ``scoring`` of a scikit-learn search, where higher is always better.

    ``auc``, ``discrimination``, ``scaled_brier`` and ``accuracy`` keep their values. Any other
    metric gives minus its distance from its ideal, which is 1 for ``observed_expected`` and
    ``calibration_slope``, and otherwise 0. The scorer takes ``sample_weight`` and can be pickled.

    Parameters
    ----------
    metric : str
        Any name in ``docs/methods.md``; or with more than two classes, in ``docs/classes.md``.
    pos_label : optional
        The label of the event. The default is the classifier's second class.
    classes : list of labels, optional
        The classifier's ``classes_``, if it has more than two and a fold may lack one.
    n_bins, strategy
        As in `calibration_metrics`.
    response_method : {"predict_proba", "decision_function", "predict"}, optional
        The default is ``predict_proba``; ``auc`` prefers ``decision_function``. To tune a
        calibrator itself, give ``"predict"``.

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> X, y = [[0]] * 4, [0, 0, 0, 1]
    >>> cb.metric_scorer("brier")(DummyClassifier().fit(X, y), X, y)
    -0.1875
    """
    metric = checks.as_choice(metric, "metric", METRICS | CLASS_METRICS)
    is_of_ranks = metric in METRICS and METRICS[metric].needs_only_ranks
    methods = ["decision_function"] * is_of_ranks + ["predict_proba"]
    if response_method is not None:
        allowed = ("predict_proba", "decision_function", "predict")
        checks.as_choice(response_method, "response_method", allowed)
    return make_scorer(
        merit,
        response_method=response_method or methods,
        metric=metric,
        pos_label=pos_label,
        classes=None if classes is None else list(classes),
        n_bins=MetricOptions.checked(n_bins=n_bins).n_bins,
        strategy=MetricOptions.checked(strategy=strategy).strategy,
    )


def merit(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    metric: str,
    n_bins: int,
    strategy: str = "uniform",
    pos_label: Hashable | None = None,
    classes: list[Hashable] | None = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Pickled scorers name this function, so it stays here."""
    seen = np.unique(checks.as_column(y_true, "y")).tolist()
    if metric in ONLY_OF_CLASSES and np.ndim(y_score) == 1 and pos_label is None:
        y_score = np.column_stack([1 - np.asarray(y_score), y_score])
    elif not has_many_columns(y_score):
        pos_label = seen[1] if pos_label is None and len(seen) == 2 else pos_label
    elif classes is None and len(seen) < np.shape(y_score)[1]:
        raise InputError("These rows lack a class, so give metric_scorer the model's classes.")
    found = calibration_metrics(
        y_true,
        y_score,
        metrics=metric,
        sample_weight=sample_weight,
        pos_label=pos_label,
        classes=classes,
        n_bins=n_bins,
        strategy=strategy,
    )
    value, ideal = float(found[metric]), (METRICS | CLASS_METRICS)[metric].ideal
    return value if math.isinf(ideal) else -abs(value - ideal)

"""The public metric functions. Each checks its input and reads one `Sample`."""

from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from calibridge._metrics import formulas
from calibridge._metrics.class_metrics import CLASS_METRICS, class_metric
from calibridge._metrics.metric_table import (
    ONLY_OF_CLASSES,
    choose_metrics,
    measure,
    need_only_ranks,
)
from calibridge._metrics.sample import MetricOptions, Sample
from calibridge._numerics.confusion import standard_rates
from calibridge._rows import checks
from calibridge._rows.class_checks import columns_of, refuse_with_classes
from calibridge._rows.rows import checked_rows, ranked_rows
from calibridge._rows.sampling_options import sampled_class_rows, sampled_rows

#: ``seq(0, 1, by = 0.01)``, to the bit.
STANDARD_THRESHOLDS = np.arange(101, dtype=np.float64) * 0.01


def calibration_metrics(
    y: ArrayLike,
    p: ArrayLike,
    *,
    metrics: str | Iterable[str] | None = None,
    sample_weight: ArrayLike | None = None,
    sampling_weight: ArrayLike | None = None,
    cluster: ArrayLike | None = None,
    follow_up: ArrayLike | None = None,
    horizon: float | None = None,
    competing: Hashable | Iterable[Hashable] | None = None,
    censoring: str = "auto",
    pos_label: Hashable | None = None,
    classes: Iterable[Hashable] | None = None,
    n_bins: int = 10,
    strategy: str = "uniform",
    seed: int = 1,
    density: str = "r4.4",
) -> pd.Series:
    """Several metrics from one sort of the scores, each as defined in ``docs/methods.md``.

    Parameters
    ----------
    y : array-like of shape (n,)
        Outcomes: 0/1, booleans, yes/no, any two labels with `pos_label`, or a matrix's classes,
        which may be one-hot.
    p : array-like of shape (n,) or (n, classes)
        Probabilities of the event, in [0, 1]. For ``auc`` alone, any scores. A matrix gives the
        metrics in ``docs/classes.md``; one of two columns needs `classes`.
    metrics : str or list of str, optional
        Which to compute. The default is all but ``hosmer_lemeshow``, and may grow.
    sample_weight : array-like of shape (n,), optional
        Frequencies. Metrics with no weighted form are left out, with a warning.
    sampling_weight, cluster, follow_up, horizon, competing, censoring : optional
        As in `diagnose`, with arrays in place of column names, and one horizon.
    pos_label : optional
        The label of the event.
    classes : list of labels, optional
        The label of each column of a matrix, as in `MulticlassCalibrator`.
    n_bins : int
        Bins of ``ece``, ``mce``, ``ece_chapter`` and ``qmse``.
    strategy : {"uniform", "quantile"}
        Whether the bins of ``ece`` and ``mce`` have equal widths, or equal numbers of rows.
    seed : int
        R's ``set.seed`` for the noise of ``lcs``.
    density : {"r4.4", "r4.3"}
        R's ``density()`` from version 4.4 on, or before it; for ``wmse`` and ``lcs``.

    Returns
    -------
    pandas.Series
        Values by metric name. One that these rows cannot define is NaN, with a warning.

    Examples
    --------
    >>> cb.calibration_metrics([0, 1, 0, 1], [0.1, 0.4, 0.5, 0.8], metrics=["brier", "auc"])
    metric
    brier    0.165
    auc      0.750
    Name: value, dtype: float64
    """
    options = MetricOptions.checked(n_bins=n_bins, seed=seed, density=density, strategy=strategy)
    listed = [] if metrics is None else checks.as_list(metrics, "metrics")
    is_of_classes = columns_of(y) > 1 or not ONLY_OF_CLASSES.isdisjoint(listed)
    if classes is not None or columns_of(p) > 2 - is_of_classes:
        timing = {"follow_up": follow_up, "horizon": horizon, "competing": competing}
        is_modelled = censoring not in ("auto", "independent")
        refuse_with_classes(pos_label=pos_label, **timing, censoring=is_modelled)
        names = listed or list(CLASS_METRICS)
        names = [checks.as_choice(name, "A metric of classes", CLASS_METRICS) for name in names]
        whole = sampled_class_rows(y, p, classes, sample_weight, sampling_weight, cluster)
        return _by_name([class_metric(name, whole, options) for name in names], names)
    asked = None if metrics is None else choose_metrics(listed, weighted=False)
    any_range = asked is not None and need_only_ranks(asked)
    design = sample_weight, sampling_weight, cluster, follow_up, horizon, competing, censoring
    rows = sampled_rows(y, p, pos_label, *design, any_range=any_range)
    if any_range:
        rows = rows.rescored(checks.for_ranking(rows.scores))
    names = choose_metrics(asked, weighted=rows.weights is not None)
    return _by_name(measure(Sample(rows, options), names)[0], names)


def _by_name(values: list[float], names: list[str]) -> pd.Series:
    return pd.Series(values, pd.Index(names, name="metric"), name="value")


def brier_score(
    y: ArrayLike,
    p: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    pos_label: Hashable | None = None,
) -> float:
    """The mean of ``(p - y)**2``. Arguments are those of `calibration_metrics`.

    Examples
    --------
    >>> round(cb.brier_score([1, 1], [0.9, 0.9]), 6)
    0.01
    """
    return formulas.brier(Sample(checked_rows(y, p, sample_weight, pos_label), MetricOptions()))


def ece(
    y: ArrayLike,
    p: ArrayLike,
    *,
    n_bins: int = 10,
    strategy: str = "uniform",
    sample_weight: ArrayLike | None = None,
    pos_label: Hashable | None = None,
) -> float:
    """Expected calibration error: the sum of ``share * abs(mean p - mean y)`` over bins.

    Bins are ``[j / n_bins, (j + 1) / n_bins)``, the last one closed; or with
    ``strategy="quantile"``, those of `qmse`. Arguments are those of `calibration_metrics`.

    Examples
    --------
    >>> round(cb.ece([1, 1, 0], [0.9, 1, 1], n_bins=5), 6)
    0.3
    """
    rows = checked_rows(y, p, sample_weight, pos_label)
    return formulas.ece(Sample(rows, MetricOptions.checked(n_bins=n_bins, strategy=strategy)))


def ece_chapter(
    y: ArrayLike, p: ArrayLike, *, n_bins: int = 10, pos_label: Hashable | None = None
) -> float:
    """The chapter's ECE: the sum of ``share * abs(accuracy - mean p)`` over quantile bins.

    Accuracy is the share of rows where ``p > 0.5`` equals ``y``. True probabilities do not
    score 0, so never rank models by it. Arguments are those of `calibration_metrics`.

    Examples
    --------
    >>> round(cb.ece_chapter([0, 0, 0, 0, 1], [0.2] * 5), 6)
    0.6
    """
    rows = checked_rows(y, p, pos_label=pos_label)
    return formulas.ece_chapter(Sample(rows, MetricOptions.checked(n_bins=n_bins)))


def qmse(
    y: ArrayLike, p: ArrayLike, *, n_bins: int = 10, pos_label: Hashable | None = None
) -> float:
    """The sum of ``share * (mean y - mean p)**2`` over quantile bins.

    Arguments are those of `calibration_metrics`.

    Examples
    --------
    >>> round(cb.qmse([0, 0, 0, 1], [0.8] * 4), 6)
    0.3025
    """
    rows = checked_rows(y, p, pos_label=pos_label)
    return formulas.qmse(Sample(rows, MetricOptions.checked(n_bins=n_bins)))


def wmse(
    y: ArrayLike, p: ArrayLike, *, density: str = "r4.4", pos_label: Hashable | None = None
) -> float:
    """The mean of ``(t - m(t))**2`` over 100 points t, weighted by the density of the scores.

    ``m(t)`` is the event rate of the 15% of rows nearest t, ties going to the earlier row.
    Arguments are those of `calibration_metrics`.

    Examples
    --------
    >>> rows = cb.chapter.sim_data(seed=1, alpha=3)
    >>> cb.wmse(rows.d, rows.p) < cb.wmse(rows.d, rows.p_u)
    True
    """
    rows = checked_rows(y, p, pos_label=pos_label)
    return measure(Sample(rows, MetricOptions.checked(density=density)), ["wmse"])[0][0]


def lcs(
    y: ArrayLike,
    p: ArrayLike,
    *,
    seed: int = 1,
    jitter: float = 0.001,
    density: str = "r4.4",
    pos_label: Hashable | None = None,
) -> float:
    """The local calibration score: as `wmse`, with a local regression of degree 0 for ``m(t)``.

    Normal noise of sd `jitter` is first added to the scores. It comes from R's stream, so the
    result equals R's after ``set.seed(seed)``. Other arguments are those of
    `calibration_metrics`.

    Examples
    --------
    >>> rows = cb.chapter.sim_data(seed=1, alpha=3)
    >>> cb.lcs(rows.d, rows.p) < cb.lcs(rows.d, rows.p_u)
    True
    """
    options = MetricOptions.checked(seed=seed, jitter=jitter, density=density)
    return measure(Sample(checked_rows(y, p, pos_label=pos_label), options), ["lcs"])[0][0]


def threshold_metrics(
    y: ArrayLike,
    p: ArrayLike,
    *,
    thresholds: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    pos_label: Hashable | None = None,
) -> pd.DataFrame:
    """The standard metrics when ``p > threshold`` is positive, as in the chapter.

    `thresholds` default to 0, 0.01, ..., 1; with your own, the scores may have any scale.
    Sensitivity against the false positive rate is the ROC curve; for every corner of it, pass
    ``-inf`` and each distinct score. A rate among a class with no rows is NaN.
    Other arguments are those of `calibration_metrics`.

    Examples
    --------
    >>> cb.threshold_metrics([0, 1, 0, 1], [0.1, 0.4, 0.5, 0.8], thresholds=[0.5]).iloc[0]
    threshold              0.50
    accuracy               0.75
    misclassification      0.25
    sensitivity            0.50
    specificity            1.00
    false_positive_rate    0.00
    Name: 0, dtype: float64
    """
    if thresholds is None:
        view, cuts = checked_rows(y, p, sample_weight, pos_label).view, STANDARD_THRESHOLDS
    else:
        view = ranked_rows(y, p, sample_weight, pos_label).view
        given = checks.as_column(np.atleast_1d(thresholds), "thresholds")
        cuts = np.array([checks.as_real(cut, "Each threshold") for cut in given.tolist()])
    return pd.DataFrame({"threshold": cuts, **standard_rates(view, cuts)})

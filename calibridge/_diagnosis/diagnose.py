"""The diagnosis of a table of scores."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from calibridge._cautions import caution, recorded_cautions, texts
from calibridge._decisions.net_benefit import as_thresholds
from calibridge._diagnosis.diagnosis import Diagnosis
from calibridge._diagnosis.topics import TOPICS
from calibridge._errors import InputError
from calibridge._findings.analysis import measured
from calibridge._findings.calibration import calibration
from calibridge._findings.gate import judged
from calibridge._findings.loaded import load_study
from calibridge._findings.periods import as_period
from calibridge._findings.settings import DiagnosisSettings
from calibridge._findings.study import Study
from calibridge._findings.target import Target
from calibridge._findings.targets import target_of
from calibridge._metrics.curves import MOST_RESAMPLES
from calibridge._metrics.sample import MetricOptions
from calibridge._parallel import Progress
from calibridge._rows import checks
from calibridge._rows.class_checks import class_labels, refuse_with_classes
from calibridge._rules.cost_options import four_costs
from calibridge._tables.design_columns import Clusters
from calibridge._tables.loading import Table, TableFile, is_dask_frame
from calibridge._tables.matrices import by_class
from calibridge._tables.names import Names
from calibridge._words.training_rows import training_sentences


def diagnose(
    data: Table,
    *,
    outcome: str,
    score: Names,
    pos_label: Hashable | None = None,
    classes: Iterable[Hashable] | None = None,
    predicted: str | None = None,
    trials: str | None = None,
    weight: str | None = None,
    sampling_weight: str | None = None,
    cluster: Clusters = None,
    strata: str | None = None,
    imputation: str | None = None,
    follow_up: str | None = None,
    horizon: float | Mapping[str, float] | None = None,
    competing: Hashable | Iterable[Hashable] | None = None,
    censoring: str = "auto",
    group: Names | None = None,
    feature: Names | None = None,
    margin: float | None = None,
    relative_margin: float | None = None,
    cost_fp: float | str | None = None,
    cost_fn: float | str | None = None,
    cost_tp: float | str = 0,
    cost_tn: float | str = 0,
    max_regret: float | None = None,
    date: str | None = None,
    period: str | None = None,
    where: Mapping[str, Any] | None = None,
    drop_missing: bool = False,
    stream: bool = False,
    metrics: Names | None = None,
    thresholds: ArrayLike | None = None,
    n_bins: int = 10,
    strategy: str = "uniform",
    n_resamples: int = 0,
    compare_calibrators: bool = False,
    random_state: checks.RandomState = 0,
    n_jobs: int | None = 1,
    progress: Progress | None = None,
) -> Diagnosis:
    """Measure the calibration of one or more models' scores. `write_report` shows the result.

    Parameters
    ----------
    data : data frame, mapping of columns, or path
        A path goes through `read_table`.
    outcome, score : str
        Column names. `score` may be a list.
    pos_label : optional
        The label of the event, unless the outcomes are 0/1, booleans or yes/no.
    classes : list of labels, optional
        The columns in `score` are then one model's probabilities of these outcomes, in this order.
        A matrix in an ``.npz`` file or a mapping needs only its name. See ``docs/classes.md``.
    predicted : str, optional
        A column of predicted labels. `score` is then the confidence that the outcome equals it.
    trials : str, optional
        A column of numbers of cases. `outcome` then counts the events among them.
    weight : str, optional
        A column of frequencies: how many independent cases each row stands for. If its mean is
        below 1, it holds shares, and is rescaled to a mean of 1.
    sampling_weight : str, optional
        A column of the inverse of each row's chance of being sampled. Its scale does not matter.
    cluster : str, list of str or False, optional
        Rows that share this column's label, or all these columns' labels, are not independent.
        With none, a table that repeats its rows is refused, and weights that cannot be counts are
        taken as sampling weights. False says that the rows are independent, however they look.
    strata : str, optional
        A column of a survey's strata. The labels in `cluster` may start afresh in each.
    imputation : str, optional
        A column that numbers imputed copies of the rows, which are pooled by Rubin's rules. See
        ``docs/missing-values.md``.
    follow_up, horizon : str and float, optional
        A column of times to the event or to censoring, and the time that the scores are for. With
        ``{score: time}``, each has its own, and only those for the same time are compared. If
        the column holds durations, a horizon is a duration or a number of days.
    competing : label or list of labels, optional
        The outcomes after which the event cannot happen, such as death from another cause.
    censoring : {"auto", "independent", "score"}
        Whether loss to follow-up is alike for all rows, or is modelled on the scores. ``"auto"``
        models it if it follows them with p < 0.01. See ``docs/follow-up.md``.
    group : str or list of str, optional
        A column of labels, or several to combine. Each group is measured beside ``"(all)"``. If it
        is the `cluster` too, rows are independent within each group.
    feature : str or list of str, optional
        Columns of numbers, labels or dates, in which to seek a segment of rows where the scores
        are wrong. Missing values are a segment too. See ``docs/features.md``.
    margin : float, optional
        The largest mean gap between score and true event rate that would not matter, such as 0.02
        for two percentage points.
    relative_margin : float, optional
        That gap as a share of the event rate, or of the non-event rate if that is smaller. Each
        part of the rows gets the tighter margin, at its own rate. Beside a `margin` it is 0.5
        unless given, and infinity turns it off. See ``docs/verdicts.md``.
    cost_fp, cost_fn, cost_tp, cost_tn : float or str
        As in `fit_rule`: numbers, or columns. The result then says what acting on the scores at
        face value costs, and what the best other cut-off would save. See ``docs/regret.md``.
    max_regret : float, optional
        The largest such saving that would not matter, as a share of the cost, such as 0.05. It is
        a gate of its own, or beside a margin.
    date, period : str, optional
        A column of dates, to watch for drift by ``"day"``, ``"week"``, ``"month"`` (the
        default), ``"quarter"`` or ``"year"``. A period is no shorter than the dates can tell.
    where : ``{column: a value, or several}``, optional
        Use only the rows that have one of the values in each column, as if there were no others.
    drop_missing : bool
        Leave out rows with a missing value in a named column, with a warning. The default is
        to refuse them.
    stream : bool
        Reduce the table to sums a part at a time, as a Dask DataFrame always is. Some metrics
        are then marked as ``pooled``. See ``docs/large-tables.md``.
    metrics, n_bins, strategy
        As in `calibration_metrics`.
    thresholds : array, optional
        The risks at which net benefit is reported. The default is round steps over the scores.
    n_resamples, random_state : int
        Redraws of the outcomes, for each error's own p-value. With 0, only observed/expected,
        the calibration intercept and slope, AUC and Brier score have intervals. None or a NumPy
        generator gives a seed, which the result keeps in ``settings.random_state``.
    compare_calibrators : bool
        Also cross-validate the calibrators, on all rows together.
    n_jobs, progress
        As in `simulate`.

    Returns
    -------
    Diagnosis
        ``passed``: whether a pipeline may go on; and ``objections``: if not, why. ``tests``: each
        model's ``p_value``, Holm-adjusted ``holm_p``, ``verdict``, its gap's one-sided limits
        ``gap_lower`` and ``smallest_margin``, and its own ``margin``.
        ``metrics``: ``value``, the 95% ``lower`` and ``upper``, any
        ``standard_error``; and for the errors, a calibrated model's ``calibrated_median`` and
        95th percentile ``calibrated_upper``, and the ``p_value``. ``differences`` between models.
        For scores with few values, ``grades``: the event rate at each. With `group`,
        ``heterogeneity``: how much the groups differ.
        With `feature`, ``features``: each one's ``p_value`` and worst ``segment``, worst first.
        With `classes`, ``tests`` and ``metrics`` have a ``label``, which is ``"(all)"`` for the
        whole model; and ``top_label`` has the tests of the likeliest class.
        With `follow_up`, a table of that name: counts, and the observed and expected risks.
        ``net_benefit`` of each model, ``less`` that of a rival, on all rows.
        With costs, ``regret``: per row, the ``cost`` of acting from the break-even ``threshold``
        on, the ``regret`` and its one-sided limits, those as a ``share`` of the cost, the cost of
        acting ``never`` and ``always``, and what ``recalibrating`` would save.
        With `date`, ``periods``: each one's ``observed_expected``, its limits, and the ``alarm``.
        ``curves`` for `plots`. ``calibrators`` and their ``coefficients``, or None. ``notes``:
        the warnings raised.

    Examples
    --------
    >>> rows = cb.chapter.sim_data(seed=1, alpha=3)
    >>> found = cb.diagnose(rows, outcome="d", score=["p", "p_u"], n_resamples=99)
    >>> (found.tests.p_value < 0.05).tolist()
    [False, True]
    """
    margin, relative_margin = checks.as_margins(margin, relative_margin)
    labels, scores = class_labels(*by_class(data, outcome, score, classes, pos_label, where))
    costs = four_costs(cost_fp, cost_fn, cost_tp, cost_tn)
    if labels:
        refuse_with_classes(cost_fp=cost_fp, max_regret=max_regret)
    if max_regret is not None:
        max_regret = checks.as_positive(max_regret, "max_regret, a share of the cost,", below=1)
        if costs is None:
            raise InputError("max_regret needs cost_fp and cost_fn (--cost-fp, --cost-fn).")
    cuts = [] if thresholds is None else np.unique(as_thresholds(thresholds)).tolist()
    features = checks.as_names(() if feature is None else feature, "feature", may_be_empty=True)
    groups = checks.as_names(() if group is None else group, "group", may_be_empty=True)
    options = MetricOptions.checked(n_bins=n_bins, strategy=strategy)
    asked = DiagnosisSettings.checked(
        weight=weight,
        sampling_weight=sampling_weight,
        cluster=cluster,
        strata=strata,
        imputation=imputation,
        follow_up=follow_up,
        horizon=horizon,
        trials=trials,
        competing=competing,
        censoring=censoring,
        where=where,
        predicted=predicted,
        pos_label=pos_label,
        scores=scores,
        outcome=outcome,
        score=scores,
        classes=labels,
        group=", ".join(map(str, groups)) if groups else None,
        group_columns=tuple(groups),
        feature=tuple(features),
        date=date,
        period=as_period(period, date, follow_up),
        metrics=None if metrics is None else tuple(checks.as_list(metrics, "metrics")),
        thresholds=tuple(cuts),
        n_bins=options.n_bins,
        strategy=options.strategy,
        n_resamples=checks.as_whole(n_resamples, "n_resamples", 0, MOST_RESAMPLES),
        random_state=checks.as_random_state(random_state),
        compare_calibrators=bool(compare_calibrators),
        margin=margin,
        relative_margin=relative_margin,
        **costs.amounts if costs else {},
        max_regret=max_regret,
        stream=bool(stream) or is_dask_frame(data),
        drop_missing=bool(drop_missing),
        reading=data.options if isinstance(data, TableFile) else (),
    )
    target = target_of(replace(asked, pos_label=pos_label))
    analyses = [topic.analysis for topic in TOPICS]
    with recorded_cautions() as notes:
        study = _study(data, target, n_jobs, progress)
        found = calibration(study, n_jobs, progress)
        found = judged(measured(study, found, analyses), analyses)
        for name in found.settings.fitted_here:
            caution("training_rows", f"{name!r}: {training_sentences(found, name)[0]}")
    found = replace(found, notes=texts(notes))
    return Diagnosis(**vars(target.combined(found, study.whole_metrics)))


def _study(data: Table, target: Target, n_jobs: int | None, progress: Progress | None) -> Study:
    if not target.asked.stream:
        return load_study(data, target)
    from calibridge._findings.streamed import stream_study  # which a table in memory need not load

    return stream_study(data, target, n_jobs, progress)

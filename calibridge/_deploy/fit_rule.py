"""Fit a rule to held-out scores."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from calibridge._calibrators.base import Calibrator
from calibridge._calibrators.fitting import as_calibrator, as_class_calibrator, method_name
from calibridge._calibrators.method_table import DEFAULT_METHOD
from calibridge._decisions.constraints import DEFAULT_CONFIDENCE, Constraints
from calibridge._decisions.cost_table import CostTable
from calibridge._deploy.class_rule import ClassRule
from calibridge._deploy.rule import Rule
from calibridge._errors import InputError
from calibridge._parallel import active_cluster
from calibridge._rows import checks
from calibridge._rows.class_checks import class_labels, refuse_with_classes
from calibridge._rules.basis import Origin
from calibridge._rules.cost_options import as_costs, cost_columns
from calibridge._rules.fit_parts import fit_parts
from calibridge._rules.procedure import Procedure
from calibridge._streaming.partitions import opened
from calibridge._streaming.request import Request
from calibridge._streaming.table import StreamedTable, refuse_unstreamable
from calibridge._tables.columns import Columns, check_names, column_of
from calibridge._tables.design_columns import Clusters, DesignColumns
from calibridge._tables.loading import Table, is_dask_frame
from calibridge._tables.matrices import by_class
from calibridge._tables.names import Names
from calibridge._tables.selection import select_columns


def fit_rule(
    data: Table,
    *,
    outcome: str,
    score: Names,
    cost_fp: float | str | None = None,
    cost_fn: float | str | None = None,
    cost_tp: float | str = 0,
    cost_tn: float | str = 0,
    costs: Mapping[str, Mapping[Any, float]] | Table | None = None,
    min_recall: float | None = None,
    min_precision: float | None = None,
    max_rate: float | None = None,
    confidence: float | None = DEFAULT_CONFIDENCE,
    limits: str = "each",
    prevalence: float | None = None,
    method: Any = DEFAULT_METHOD,
    cutoff: str = "bayes",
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
    group: str | None = None,
    feature: Names = (),
    where: Mapping[str, Any] | None = None,
    drop_missing: bool = False,
    stream: bool = False,
) -> Rule:
    """Fit a calibration map and a cut-off to held-out scores. `save_rule` stores the result.

    With no costs and no limits, the rule is a map alone: it gives probabilities, and no decisions.

    Parameters
    ----------
    cost_fp, cost_fn : float or str
        The cost of acting on a non-event, and of missing an event: a number, or a column.
    cost_tp, cost_tn : float or str
        The cost of acting on an event, and of sparing a non-event.
    costs : ``{action: {outcome label: cost}}``, or a table or file with a row for each action
        In place of those four. The rule takes the action with the least expected cost.
    min_recall, min_precision, max_rate : float, optional
        Limits on the share of events acted on, the share of actions that are on events, and the
        share of rows acted on. With any of them, costs are optional.
    confidence : float or None
        The probability with which the limits must all hold on new rows. With None they hold on
        these rows only, and new rows miss a limit that binds about half the time.
    limits : {"each", "shared"}
        With `group`, whether the limits hold in each group, or in all rows together.
    prevalence : float, optional
        The event rate where the rule will be used, if the rows were sampled by their outcome.
    method : str or calibrator
        Any method name, ``"none"`` to keep the scores, or a calibrator, which is cloned.
    cutoff : {"bayes", "empirical"}
        `bayes_threshold`, or `best_threshold` on the calibrated scores.
    classes : list of labels, optional
        `score` then names a column for each, and `method` may be ``"temperature"``. Decisions need
        `costs`. See ``docs/classes.md``.
    group : str, optional
        A column of labels. Each group gets its own map, which the default method draws towards
        the pooled one.
    feature : str or list of str
        Columns of numbers, labels or dates, by which the probabilities are corrected wherever
        that is shown to help. See ``docs/corrections.md``.

    Other arguments are those of `diagnose`.

    Returns
    -------
    Rule
        With ``predict(scores)``, ``decide(scores)``, ``threshold``, ``method``, ``score``,
        ``group``, ``feature``, ``event``, ``classes``, ``raw_threshold``, ``costs`` and the four
        costs. Its summary and ``frames()`` give its cross-validated performance. That and the
        limits hold on new rows only if the model that made the scores was not trained on these
        rows, which calibridge cannot see. See ``docs/rules.md``.

    Examples
    --------
    >>> table = {"y": [0, 1, 0, 1] * 5, "p": [0.1, 0.2, 0.4, 0.8] * 5}
    >>> rule = cb.fit_rule(table, outcome="y", score="p", cost_fp=3, cost_fn=1, method="isotonic")
    >>> rule.threshold, rule.predict([0.3, 0.9]), rule.decide([0.3, 0.9])
    (0.75, array([0.5, 1. ]), array([False,  True]))
    """
    constraints = Constraints.checked(
        confidence, limits, min_recall=min_recall, min_precision=min_precision, max_rate=max_rate
    )
    if constraints.are_shared and group is None:
        raise InputError('limits="shared" (--limits) is among groups, so it needs group (--group).')
    is_empirical = checks.as_choice(cutoff, "cutoff", ("bayes", "empirical")) == "empirical"
    priced = as_costs(cost_fp, cost_fn, cost_tp, cost_tn, costs)
    if is_empirical and priced is None:
        raise InputError('The cutoff "empirical" is the cheapest, so it needs cost_fp and cost_fn.')
    if costs is not None and (constraints.limits or is_empirical):
        other = next(iter(constraints.limits), 'cutoff="empirical"')
        raise InputError(
            f"costs (--costs) and {other} cannot be combined: that is for one cut-off, between "
            "acting and not acting."
        )
    if isinstance(group, list | tuple):
        raise InputError(
            "A rule has one column as its group (--group). Join the columns into one, or give "
            "them as feature (--feature)."
        )
    check_names(group=group)
    labels, scores = class_labels(*by_class(data, outcome, score, classes, pos_label, where))
    stream, groups = bool(stream) or is_dask_frame(data), () if group is None else (group,)
    features = checks.as_names(feature, "feature", may_be_empty=True)
    if labels:
        if cost_fp is not None:
            raise InputError(
                "cost_fp (--cost-fp) cannot be combined with several classes. Give a table of "
                "costs (--costs)."
            )
        refuse_with_classes(**constraints.limits, prevalence=prevalence)
        refuse_with_classes(feature=features or None, predicted=predicted)
        refuse_with_classes(pos_label=pos_label, trials=trials, follow_up=follow_up, stream=stream)
    elif not isinstance(score, str):
        raise InputError(
            f"A rule takes the name of one score column, or with classes (--class) one for each; "
            f"got {score!r}."
        )
    design = DesignColumns.checked(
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
    )
    if prevalence is not None:
        prevalence = checks.as_positive(prevalence, "prevalence", below=1)
        if follow_up is not None:
            raise InputError(
                "prevalence cannot be combined with follow_up: rows that were sampled by their "
                "outcome misstate the losses to follow-up. Give sampling_weight instead."
            )
    calibrator = as_class_calibrator(method) if labels else as_calibrator(method)
    streamed = None
    if stream:
        refuse_unstreamable(design, feature=features or None, **priced.varying if priced else {})
        if not isinstance(calibrator, Calibrator):
            raise InputError("Only calibridge's own calibrators can be fitted to a streamed table.")
        request = Request(outcome, scores, design, groups, pos_label)
        n_jobs = None if active_cluster() is None else -1
        with opened(data, request, n_jobs, None) as (walk, request):
            streamed = StreamedTable.read(walk, request, drop_missing=drop_missing)
        columns = streamed.as_columns(scores[0])
    else:
        columns = select_columns(
            data,
            outcome=outcome,
            scores=scores,
            classes=labels,
            design=design,
            group=groups,
            features=features,
            pos_label=pos_label,
            drop_missing=drop_missing,
            any_range=getattr(calibrator, "takes_any_score", True),
            amounts=cost_columns(priced),
        )
    if isinstance(priced, CostTable) and labels:
        priced = priced.for_classes(labels)
    elif isinstance(priced, CostTable):
        priced = priced.for_event(
            columns.event, [] if trials or predicted else _non_events(columns, outcome)
        )
    censoring_used = design.censoring and columns.sampling_of(scores[0]).censoring
    design = replace(design, censoring=censoring_used, time_unit=columns.time_unit)
    design = replace(design, censored_within=columns.censored_within)
    sampled = design.to_record() | ({"scores": "pooled"} if streamed else {})
    procedure = Procedure(calibrator, is_empirical, constraints)
    fitted = fit_parts(
        procedure, columns, priced, Origin(constraints, prevalence, sampled), streamed, features
    )
    if labels:
        return ClassRule(method_name(calibrator), scores, group, None, priced, *fitted, labels)
    return Rule(method_name(calibrator), scores[0], group, columns.event, priced, *fitted)


def _non_events(columns: Columns, outcome: str) -> list[Any]:
    """Their labels. A streamed table keeps none."""
    if columns.table.empty:
        return []
    return column_of(columns.table, outcome)[columns.sampling.events == 0].unique().tolist()

"""Fit a rule to held-out scores."""

from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from calibridge._calibrators.base import Calibrator
from calibridge._calibrators.fitting import as_calibrator, map_of, method_name, takes_any_score
from calibridge._calibrators.method_table import DEFAULT_METHOD
from calibridge._cautions import caution, collect_cautions, recorded_cautions
from calibridge._decisions.constraints import Constraints
from calibridge._decisions.costs import Costs, as_row_costs
from calibridge._errors import InputError, errors_about, is_bug
from calibridge._numerics.arrays import Indices
from calibridge._numerics.score_map import ScoreMap
from calibridge._parallel import active_cluster
from calibridge._rows import checks
from calibridge._rules.basis import Origin
from calibridge._rules.part import RulePart
from calibridge._rules.performance import cross_validate
from calibridge._rules.procedure import CostedRows, Procedure, odds_ratio_for
from calibridge._rules.rule import Rule
from calibridge._rules.streamed import for_single_rows
from calibridge._streaming.table import StreamedTable, refuse_unstreamable
from calibridge._streaming.tally import Request
from calibridge._tables.columns import Columns, select_columns
from calibridge._tables.design_columns import DesignColumns
from calibridge._tables.loading import Table, is_dask_frame
from calibridge._tables.names import Names

_FEW = 10


def fit_rule(
    data: Table,
    *,
    outcome: str,
    score: str,
    cost_fp: float | str | None = None,
    cost_fn: float | str | None = None,
    cost_tp: float | str = 0,
    cost_tn: float | str = 0,
    min_recall: float | None = None,
    min_precision: float | None = None,
    max_rate: float | None = None,
    confidence: float | None = None,
    prevalence: float | None = None,
    method: Any = DEFAULT_METHOD,
    cutoff: str = "bayes",
    pos_label: Hashable | None = None,
    trials: str | None = None,
    weight: str | None = None,
    sampling_weight: str | None = None,
    cluster: Names | None = None,
    follow_up: str | None = None,
    horizon: float | Mapping[str, float] | None = None,
    competing: Hashable | Iterable[Hashable] | None = None,
    censoring: str = "auto",
    group: str | None = None,
    drop_missing: bool = False,
    stream: bool = False,
) -> Rule:
    """Fit a calibration map and a cut-off to held-out scores. `save_rule` stores the result.

    Parameters
    ----------
    cost_fp, cost_fn : float or str
        The cost of acting on a non-event, and of missing an event: a number, or a column.
    cost_tp, cost_tn : float or str
        The cost of acting on an event, and of sparing a non-event.
    min_recall, min_precision, max_rate : float, optional
        Limits on the share of events acted on, the share of actions that are on events, and the
        share of rows acted on. With any of them, costs are optional.
    confidence : float, optional
        The probability, such as 0.95, with which the limits must all hold on new rows.
    prevalence : float, optional
        The event rate where the rule will be used, if the rows were sampled by their outcome.
    method : str or calibrator
        Any method name, ``"none"`` to keep the scores, or a calibrator, which is cloned.
    cutoff : {"bayes", "empirical"}
        `bayes_threshold`, or `best_threshold` on the calibrated scores.
    group : str, optional
        A column of labels. Each group gets its own map and cut-off, and keeps to the limits.

    Other arguments are those of `diagnose`.

    Returns
    -------
    Rule
        With ``predict(scores)``, ``decide(scores)``, ``threshold``, ``method``, ``score``,
        ``group``, ``event``, ``raw_threshold`` and the four costs. Its summary and ``frames()``
        give its cross-validated performance. See ``docs/rules.md``.

    Examples
    --------
    >>> table = {"y": [0, 1, 0, 1] * 5, "p": [0.1, 0.2, 0.4, 0.8] * 5}
    >>> rule = cb.fit_rule(table, outcome="y", score="p", cost_fp=3, cost_fn=1, method="isotonic")
    >>> rule.threshold, rule.predict([0.3, 0.9]), rule.decide([0.3, 0.9])
    (0.75, array([0.5, 1. ]), array([False,  True]))
    """
    constraints = Constraints.checked(
        confidence, min_recall=min_recall, min_precision=min_precision, max_rate=max_rate
    )
    is_empirical = checks.as_choice(cutoff, "cutoff", ("bayes", "empirical")) == "empirical"
    costs = _as_costs((cost_fp, cost_fn, cost_tp, cost_tn), constraints, is_empirical)
    if not isinstance(score, str):
        raise InputError(f"A rule takes the name of one score column; got {score!r}.")
    collected = weight, sampling_weight, cluster, follow_up, horizon, trials, competing, censoring
    design = DesignColumns.checked(*collected, pos_label=pos_label, scores=[score])
    if prevalence is not None:
        prevalence = checks.as_positive(prevalence, "prevalence", below=1)
        if follow_up is not None:
            raise InputError(
                "prevalence cannot be combined with follow_up: rows that were sampled by their "
                "outcome misstate the losses to follow-up. Give sampling_weight instead."
            )
    calibrator = as_calibrator(method)
    streamed, by_row = None, costs.varying if costs else {}
    if stream or is_dask_frame(data):
        refuse_unstreamable(design, **by_row)
        if not isinstance(calibrator, Calibrator):
            raise InputError("Only calibridge's own calibrators can be fitted to a streamed table.")
        request = Request(outcome, (score,), weight, group, pos_label, trials=trials)
        jobs = None if active_cluster() is None else -1
        streamed = StreamedTable.read(data, request, drop_missing=drop_missing, n_jobs=jobs)
        columns = streamed.as_columns(score)
    else:
        columns = select_columns(
            data,
            outcome=outcome,
            scores=[score],
            design=design,
            group=group,
            pos_label=pos_label,
            drop_missing=drop_missing,
            any_range=takes_any_score(calibrator),
            amounts={r: (name, partial(as_row_costs, role=r)) for r, name in by_row.items()},
        )
    filled, groups = costs and costs.filled(columns.amounts), columns.groups()

    def costed(which: Indices | slice) -> CostedRows:
        kept = columns.sampling.counted(which)
        return CostedRows(columns.rows(score, which), filled and filled.take(kept))

    everything = costed(slice(None))
    odds_ratio = None if prevalence is None else odds_ratio_for(prevalence, everything.rows)
    procedure = Procedure(calibrator, is_empirical, constraints, odds_ratio, len(groups) or 1)
    parts: dict[str | None, RulePart] = {}

    def finished(part: RulePart, label: str | None = None) -> RulePart:
        if streamed is None:
            return part
        return for_single_rows(part, streamed, score, label, has_limits=bool(constraints.limits))

    for label, which in groups.items():
        with errors_about(subject := f"Group {label!r}"), recorded_cautions(subject):
            parts[label] = finished(_fit_part(procedure, costed(which)), label)
    if groups:
        # Groups that can each keep to the constraints may be unable to with one cut-off.
        with suppress(InputError), collect_cautions():
            parts[None] = finished(replace(procedure, parts=1).fit(everything))
    else:
        with recorded_cautions():
            parts[None] = finished(_fit_part(procedure, everything))
    design = replace(design, censoring=design.censoring and columns.sampling_of(score).censoring)
    sampled = design.to_record() | ({"scores": "pooled"} if streamed else {})
    origin = Origin(constraints, prevalence, sampled)
    rule = Rule(method_name(calibrator), score, group, columns.event, costs, parts, origin)
    return replace(rule, _origin=_measured(rule, procedure, everything, columns))


def _measured(rule: Rule, procedure: Procedure, given: CostedRows, columns: Columns) -> Origin:
    """The rule's origin, with its performance. It stands even if that cannot be measured."""
    codes, labels = np.zeros(len(given.rows), dtype=np.intp), None
    if columns.group_codes is not None:
        codes = columns.group_codes[columns.sampling.counted()]
        labels = np.array(columns.group_labels, dtype=object)[codes]
    by_row = given.costs.varying if given.costs else {}
    try:
        with collect_cautions():
            acts = rule.decide(given.rows.scores, group=labels, **by_row)
            return replace(rule._origin, performance=cross_validate(procedure, given, codes, acts))
    except Exception as error:
        if is_bug(error):
            raise
        return replace(rule._origin, unmeasured=f"A fit to four fifths of the rows failed: {error}")


def _as_costs(given: tuple[Any, ...], constraints: Constraints, is_empirical: bool) -> Costs | None:
    absent = [cost is None for cost in given[:2]]
    if not any(absent):
        return Costs.named(*given)
    if not all(absent):
        raise InputError("cost_fp and cost_fn (--cost-fp, --cost-fn) go together: give both.")
    if not constraints.limits:
        raise InputError(
            "A rule needs cost_fp and cost_fn (--cost-fp, --cost-fn), or else min_recall, "
            "min_precision or max_rate (--min-recall, --min-precision, --max-rate)."
        )
    if not all(isinstance(cost, int | float) and cost == 0 for cost in given[2:]):
        raise InputError("cost_tp and cost_tn need cost_fp and cost_fn as well.")
    if is_empirical:
        raise InputError('The cutoff "empirical" is the cheapest, so it needs cost_fp and cost_fn.')
    return None


def _fit_part(procedure: Procedure, given: CostedRows) -> RulePart:
    part = procedure.fit(given)
    if (rarer := given.rows.rarer_class()) < _FEW:
        caution(
            "few_events", f"The rule rests on only {rarer:.3g} of the rarer class, so it is rough."
        )
    part.mention_doubts()
    return part


def fitted_method(calibrator: Any) -> tuple[str, ScoreMap]:
    """A fitted calibrator's name, and a map that fitting it again will not change."""
    try:
        check_is_fitted(as_calibrator(calibrator))
    except (NotFittedError, TypeError):
        raise InputError(
            f"The calibrator must be fitted; got {calibrator!r}. Call its fit, or use fit_rule."
        ) from None
    return method_name(calibrator), map_of(deepcopy(calibrator))

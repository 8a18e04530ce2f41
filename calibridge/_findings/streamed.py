"""The study of a streamed table, from its counts."""

from dataclasses import replace

import pandas as pd

from calibridge._cautions import caution
from calibridge._errors import InputError
from calibridge._findings.classes import Classes, whole_metrics
from calibridge._findings.recounted import recounted, stored_label
from calibridge._findings.settings import ALL_ROWS, TOP_LABEL
from calibridge._findings.study import Dated, DatedRows, Study, check_labels
from calibridge._findings.target import Target
from calibridge._metrics.metric_table import METRICS, choose_metrics
from calibridge._metrics.sample import MetricOptions
from calibridge._parallel import Progress
from calibridge._streaming.days import period_rows
from calibridge._streaming.partitions import opened
from calibridge._streaming.request import Request
from calibridge._streaming.table import StreamedTable, refuse_unstreamable
from calibridge._tables.dates import period_codes
from calibridge._tables.loading import Table


def stream_study(
    data: Table, target: Target, n_jobs: int | None, progress: Progress | None
) -> Study:
    refuse_unstreamable(asked := target.asked)
    metrics = _streamable(
        choose_metrics(target.metrics, weighted=target.metrics is None, is_all_shown=False)
    )
    named = asked.outcome, asked.score, asked, asked.group_columns, asked.pos_label, asked.n_bins
    request = Request(*named, asked.date, asked._costs, asked.feature, asked.classes, TOP_LABEL)
    with opened(data, request, n_jobs, progress) as (walk, request):
        table = StreamedTable.read(walk, request, drop_missing=asked.drop_missing)
        study, periods = _study(target, metrics, table, request)
        if request.features or request.cost_columns:
            study = recounted(study, table, walk, request, periods)
    return study


def _study(
    target: Target, metrics: list[str], table: StreamedTable, request: Request
) -> tuple[Study, dict[str, int]]:
    """With the period of each day."""
    asked, costs = target.asked, request.costs
    options = MetricOptions(asked.n_bins, strategy=asked.strategy)
    check_labels(labels := [label for label in table.counts if label is not None])
    groups = {
        group: {part: table.sample(stored_label(group), part, options) for part in request.parts}
        for group in (ALL_ROWS, *labels)
    }
    dated, period, periods, whole = Dated([], {}), None, {}, None
    if asked.date is not None:
        days = table.tally.days[None, request.parts[0]].days
        of_days, labels, period = period_codes(pd.Series(days, name=asked.date), asked.period)
        periods = dict(zip(days, of_days.tolist(), strict=True))
        by_group: DatedRows = {label: {} for label in groups}
        for (label, part), sums in table.tally.days.items():
            rows = period_rows(sums, periods, request.cuts, table.weighting)
            by_group[ALL_ROWS if label is None else label][part] = rows
        dated = Dated.of(labels, by_group)
    if isinstance(target, Classes):
        target.check_size(len(groups))
        whole = whole_metrics(
            groups, {group: table.class_means(stored_label(group)) for group in groups}
        )
    earns = table.tally.costs["earns"] if request.cost_columns else costs and costs.has_earnings
    settings = replace(
        target.settings(groups[ALL_ROWS]),
        event=table.event,
        period=period,
        has_earnings=bool(earns),
        has_fractions=table.weighting.kind != "cases",
    )
    priced = dict.fromkeys(groups, costs) if costs else {}
    study = Study(target, settings, metrics, groups, dated, whole_metrics=whole, costs=priced)
    return study, periods


def _streamable(names: list[str]) -> list[str]:
    left_out = [name for name in names if not METRICS[name].takes_weights]
    if left_out == names:
        raise InputError(f"{', '.join(left_out)} cannot be streamed, for want of single rows.")
    if left_out:
        caution("left_out", f"Left out, since they cannot be streamed: {', '.join(left_out)}.")
    return [name for name in names if name not in left_out]

"""The study of a streamed table, from its counts."""

from dataclasses import replace

import pandas as pd

from calibridge._cautions import caution
from calibridge._errors import InputError
from calibridge._findings.settings import ALL_ROWS
from calibridge._findings.study import Dated, DatedRows, Study, check_labels
from calibridge._findings.target import Target
from calibridge._metrics.metric_table import METRICS, choose_metrics
from calibridge._metrics.sample import MetricOptions
from calibridge._parallel import Progress
from calibridge._streaming.days import period_rows
from calibridge._streaming.table import StreamedTable, refuse_unstreamable, sample_of
from calibridge._streaming.tally import Request
from calibridge._tables.dates import period_codes
from calibridge._tables.loading import Table


def stream_study(
    data: Table, target: Target, n_jobs: int | None, progress: Progress | None
) -> Study:
    asked = target.asked
    costs = asked._costs
    refuse_unstreamable(asked, feature=asked.feature or None, **costs.varying if costs else {})
    metrics = _streamable(choose_metrics(target.metrics, weighted=False))
    request = Request(
        asked.outcome,
        asked.score,
        asked.weight,
        asked.group,
        asked.pos_label,
        asked.n_bins,
        asked.date,
        asked.trials,
        costs.bayes_threshold if costs else None,
    )
    table = StreamedTable.read(
        data, request, drop_missing=asked.drop_missing, n_jobs=n_jobs, progress=progress
    )
    check_labels([label for label in table.counts if label is not None])
    groups = {
        ALL_ROWS if label is None else label: {
            score: sample_of(counts, MetricOptions(asked.n_bins))
            for score, counts in by_score.items()
        }
        for label, by_score in table.counts.items()
    }
    dated, period = Dated([], {}), None
    if asked.date is not None:
        days = list(table.days[None, asked.score[0]])
        of_days, labels, period = period_codes(pd.Series(days, name=asked.date), asked.period)
        periods = dict(zip(days, of_days.tolist(), strict=True))
        by_group: DatedRows = {label: {} for label in groups}
        for (label, score), totals in table.days.items():
            rows = period_rows(totals, periods, request.cuts)
            by_group[ALL_ROWS if label is None else label][score] = rows
        dated = Dated.of(labels, by_group)
    settings = replace(target.settings(groups[ALL_ROWS]), event=table.event, period=period)
    settings = replace(settings, has_earnings=bool(costs and costs.has_earnings))
    priced = dict.fromkeys(groups, costs) if costs else {}
    return Study(target, settings, metrics, groups, dated, costs=priced)


def _streamable(names: list[str]) -> list[str]:
    left_out = [name for name in names if not METRICS[name].takes_weights]
    if left_out == names:
        raise InputError(f"{', '.join(left_out)} cannot be streamed, for want of single rows.")
    if left_out:
        caution("left_out", f"Left out, since they cannot be streamed: {', '.join(left_out)}.")
    return [name for name in names if name not in left_out]

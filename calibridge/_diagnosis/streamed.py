"""The samples of a diagnosis, from the counts of a streamed table."""

from collections.abc import Hashable
from dataclasses import replace

import pandas as pd

from calibridge._cautions import caution
from calibridge._diagnosis.diagnosis_settings import ALL_ROWS, DiagnosisSettings
from calibridge._diagnosis.loaded import Samples, check_labels
from calibridge._diagnosis.periods import period_table
from calibridge._errors import InputError
from calibridge._metrics.metric_table import METRICS, choose_metrics
from calibridge._metrics.sample import MetricOptions
from calibridge._parallel import Progress
from calibridge._streaming.days import period_rows
from calibridge._streaming.table import StreamedTable, refuse_unstreamable, sample_of
from calibridge._streaming.tally import Request
from calibridge._tables.dates import period_codes
from calibridge._tables.design_columns import of_score
from calibridge._tables.loading import Table
from calibridge._tables.names import Names


def stream_samples(
    data: Table,
    asked: DiagnosisSettings,
    metrics: Names | None,
    pos_label: Hashable | None,
    n_jobs: int | None,
    progress: Progress | None,
) -> Samples:
    names = choose_metrics(metrics, weighted=False)
    refuse_unstreamable(asked._design, feature=asked.feature or None)
    names = _streamable(names)
    request = Request(
        asked.outcome,
        asked.score,
        asked.weight,
        asked.group,
        pos_label,
        asked.n_bins,
        asked.date,
        asked.trials,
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
    settings = asked._having_seen(groups[ALL_ROWS], event=table.event)
    periods, period = (None, None) if asked.date is None else _periods(table, settings)
    return Samples(replace(settings, period=period), names, groups, {"periods": periods})


def _streamable(names: list[str]) -> list[str]:
    left_out = [name for name in names if not METRICS[name].takes_weights]
    if left_out == names:
        raise InputError(f"{', '.join(left_out)} cannot be streamed, for want of single rows.")
    if left_out:
        caution("left_out", f"Left out, since they cannot be streamed: {', '.join(left_out)}.")
    return [name for name in names if name not in left_out]


def _periods(table: StreamedTable, asked: DiagnosisSettings) -> tuple[pd.DataFrame, str]:
    parts, days = [], list(table.days[asked.score[0]])
    periods, labels, period = period_codes(pd.Series(days, name=asked.date), asked.period)
    for score, totals in table.days.items():
        rows, codes = period_rows([totals[day] for day in days], periods)
        margin = of_score(asked.margin, score)
        parts.append(period_table({score: rows}, codes, labels, margin, len(table.days)))
    return pd.concat(parts, ignore_index=True), period

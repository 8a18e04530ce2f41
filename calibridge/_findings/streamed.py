"""The study of a streamed table, from its counts."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from calibridge._cautions import caution
from calibridge._decisions.face_value import risks_on_grid
from calibridge._decisions.summed_stakes import summed_face_value
from calibridge._errors import InputError
from calibridge._findings.classes import Classes, whole_metrics
from calibridge._findings.latest import latest_windows, period_ages
from calibridge._findings.settings import ALL_ROWS, TOP_LABEL
from calibridge._findings.study import Dated, DatedRows, Scanned, Study, check_labels
from calibridge._findings.target import Target
from calibridge._metrics.metric_table import METRICS, choose_metrics
from calibridge._metrics.sample import MetricOptions, Sample
from calibridge._numerics.arrays import Floats, Indices
from calibridge._parallel import Progress
from calibridge._rows.strata import Strata
from calibridge._streaming.days import period_rows
from calibridge._streaming.grid import START, bucket_means
from calibridge._streaming.partitions import Pass, Walker, opened
from calibridge._streaming.recount import Priced, Recount, recount_rows
from calibridge._streaming.request import Request
from calibridge._streaming.sums import mean_scores
from calibridge._streaming.table import StreamedTable, refuse_unstreamable
from calibridge._streaming.tally import Totals
from calibridge._tables.dates import period_codes
from calibridge._tables.feature_values import CellFinder
from calibridge._tables.loading import Table, file_of
from calibridge._tables.segments import Cells, cells_of

#: Under costs by row, the sums of more groups and windows would be too large on a fine grid.
_MOST_FINE = 32


def stream_study(
    data: Table, target: Target, n_jobs: int | None, progress: Progress | None
) -> Study:
    refuse_unstreamable(asked := target.asked)
    metrics = _streamable(choose_metrics(target.metrics, weighted=False))
    named = asked.outcome, asked.score, asked, asked.group, asked.pos_label, asked.n_bins
    request = Request(*named, asked.date, asked._costs, asked.feature, asked.classes, TOP_LABEL)
    with opened(data, request, n_jobs, progress) as walk:
        table = StreamedTable.read(walk, request, drop_missing=asked.drop_missing)
        study, periods = _study(target, metrics, table, request)
        if request.features or request.cost_columns:
            study = _recounted(study, table, walk, request, periods, file_of(data) is not None)
    return study


def _label(group: str) -> str | None:
    return None if group == ALL_ROWS else group


def _study(
    target: Target, metrics: list[str], table: StreamedTable, request: Request
) -> tuple[Study, dict[str, int]]:
    """With the period of each day."""
    asked, costs, options = target.asked, request.costs, MetricOptions(request.n_bins)
    check_labels(labels := [label for label in table.counts if label is not None])
    groups = {
        group: {part: table.sample(_label(group), part, options) for part in request.parts}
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
        whole = whole_metrics(groups, {group: table.class_means(_label(group)) for group in groups})
    earns = table.tally.costs["earns"] if request.cost_columns else costs and costs.has_earnings
    settings = replace(target.settings(groups[ALL_ROWS]), event=table.event, period=period)
    settings = replace(
        settings, has_earnings=bool(earns), has_fractions=table.weighting.kind != "cases"
    )
    priced = dict.fromkeys(groups, costs) if costs else {}
    return Study(
        target, settings, metrics, groups, dated, whole_metrics=whole, costs=priced
    ), periods


def _recounted(
    study: Study,
    table: StreamedTable,
    walk: Walker,
    request: Request,
    periods: dict[str, int],
    is_read: bool,
) -> Study:
    cells, finders = dict[str, Cells | str](), dict[str, CellFinder]()
    for name, counts in table.tally.features.items():
        if isinstance(values := counts.column(name, is_read=is_read), str):
            cells[name] = values
            continue
        cells[name] = own = cells_of(values[0], values[1][int(table.weighting.kind == "cases")])
        finders |= {} if isinstance(own, str) else {name: CellFinder(own, values[0])}
    strata = {part: _strata(table, part, own) for part, own in study.overall.items() if finders}
    samples = _priced(study) if request.cost_columns else {}
    are_few = len(samples) <= _MOST_FINE
    curves = {
        key: risks_on_grid(own.smooth, is_fine=are_few or key[::2] == (None, None))
        for key, own in samples.items()
    }
    age_of = period_ages(len(study.dated.labels))
    ages = {day: int(age_of[period]) for day, period in periods.items()}
    plan = Recount(request, table.weighting.kind, strata, finders, curves, ages)
    sums = walk(Pass(request, partial(recount_rows, plan=plan), Totals))

    def merged(name: str, part: str) -> tuple[Strata, Indices]:
        rows, held = table.weighting.rows(sums[name, part], mean_scores(sums[name, part]))
        stratum, cell = np.divmod(held, finders[name].count)
        return Strata(rows, study.overall[part].smooth.at(rows.scores), stratum), cell

    features = {
        name: own if isinstance(own, str) else Scanned(own, {p: merged(name, p) for p in strata})
        for name, own in cells.items()
    }
    face_values = {
        (ALL_ROWS if key.group is None else key.group, key.part, key.age): summed_face_value(
            sums[key], curves[key], own.cohort
        )
        for key, own in samples.items()
    }
    return replace(study, merged_features=features, face_values=face_values)


def _strata(table: StreamedTable, part: str, sample: Sample) -> Floats:
    """The score at which each starts."""
    buckets = table.counts[None][part].buckets()
    return buckets[
        bucket_means(buckets).searchsorted(Strata.buckets_of(sample.cohort).lowest), START
    ]


def _priced(study: Study) -> dict[Priced, Sample]:
    """The rows of which regret is measured."""
    found = {
        Priced(_label(group), part, None): sample
        for group, samples in study.groups.items()
        for part, sample in samples.items()
    }
    for group, part, rows, ages, names, _ in (
        latest_windows(study) if study.settings.max_regret else ()
    ):
        for age in names:
            found[Priced(_label(group), part, age)] = Sample(
                rows.take(ages <= age), MetricOptions()
            )
    return found


def _streamable(names: list[str]) -> list[str]:
    left_out = [name for name in names if not METRICS[name].takes_weights]
    if left_out == names:
        raise InputError(f"{', '.join(left_out)} cannot be streamed, for want of single rows.")
    if left_out:
        caution("left_out", f"Left out, since they cannot be streamed: {', '.join(left_out)}.")
    return [name for name in names if name not in left_out]

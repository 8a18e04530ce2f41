"""The second pass over a streamed table, for its features and its costs by row."""

from dataclasses import replace
from functools import partial

import numpy as np

from calibridge._decisions.face_value import risks_on_grid
from calibridge._decisions.summed_stakes import summed_face_value
from calibridge._findings.latest import latest_windows, period_ages
from calibridge._findings.settings import ALL_ROWS
from calibridge._findings.study import Scanned, Study
from calibridge._metrics.sample import MetricOptions, Sample
from calibridge._numerics.arrays import Floats, Indices
from calibridge._rows.strata import Strata
from calibridge._streaming.grid import START, bucket_means
from calibridge._streaming.partitions import Pass, Walker
from calibridge._streaming.recount import Priced, Recount, recount_rows
from calibridge._streaming.request import Request
from calibridge._streaming.sums import mean_scores
from calibridge._streaming.table import StreamedTable
from calibridge._streaming.tally import Totals
from calibridge._tables.feature_values import CellFinder
from calibridge._tables.segments import Cells, cells_of

#: Under costs by row, the sums of more groups and windows would be too large on a fine grid.
_MOST_FINE = 32


def stored_label(group: str) -> str | None:
    """Under which the table keeps the group's sums."""
    return None if group == ALL_ROWS else group


def recounted(
    study: Study,
    table: StreamedTable,
    walk: Walker,
    request: Request,
    periods: dict[str, int],
) -> Study:
    cells, finders = dict[str, Cells | str](), dict[str, CellFinder]()
    for name, counts in table.tally.features.items():
        if isinstance(values := counts.column(name), str):
            cells[name] = values
            continue
        cells[name] = own = cells_of(values[0], values[1][int(table.weighting.kind == "cases")])
        finders |= {} if isinstance(own, str) else {name: CellFinder(own, values[0])}
    strata = {part: _strata(table, part, own) for part, own in study.overall.items() if finders}
    samples = _priced(study) if request.cost_columns else {}
    wholes = [key for key in samples if key.age is None]
    overall = [key for key in wholes if key.group is None]
    fine = next((own for own in (samples, wholes) if len(own) <= _MOST_FINE), overall)
    curves = {key: risks_on_grid(own.smooth, is_fine=key in fine) for key, own in samples.items()}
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
    return buckets[bucket_means(buckets).searchsorted(Strata.lowest_of(sample.cohort)), START]


def _priced(study: Study) -> dict[Priced, Sample]:
    """The rows of which regret is measured."""
    found = {
        Priced(stored_label(group), part, None): sample
        for group, samples in study.groups.items()
        for part, sample in samples.items()
    }
    windows = latest_windows(study) if study.settings.max_regret else ()
    for group, part, rows, ages, names, _ in windows:
        for age in names:
            latest = Sample(rows.take(ages <= age), MetricOptions())
            found[Priced(stored_label(group), part, age)] = latest
    return found

"""The diagnosis of a table of scores."""

from collections.abc import Hashable
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from calibridge._cautions import caution, recorded_cautions, texts
from calibridge._diagnosis.benefit import benefit_table
from calibridge._diagnosis.diagnosis import Diagnosis
from calibridge._diagnosis.diagnosis_settings import ALL_ROWS, DiagnosisSettings
from calibridge._diagnosis.group_tables import as_frames, measure_group
from calibridge._diagnosis.panel import FEWEST_TEST_DRAWS, Plan
from calibridge._diagnosis.periods import as_period, period_table
from calibridge._diagnosis.ranking import ranked, without_calibration
from calibridge._errors import InputError
from calibridge._inference.paired import ALPHA, holm
from calibridge._metrics.curves import MOST_RESAMPLES
from calibridge._metrics.formulas import event_rate
from calibridge._metrics.metric_table import choose_metrics, need_only_ranks
from calibridge._metrics.sample import MetricOptions, Sample
from calibridge._parallel import Progress, gather
from calibridge._rows import checks
from calibridge._rows.rows import Rows
from calibridge._tables.columns import Columns, DesignColumns, column_of, select_columns
from calibridge._tables.date_order import period_codes
from calibridge._tables.loading import Table, is_dask_frame
from calibridge._tables.names import Names

#: More groups than this are tested only if `n_resamples` or `margin` asks for it.
_MOST_TESTED_UNASKED = 50
_MOST_CASES = 1e15


def diagnose(
    data: Table,
    *,
    outcome: str,
    score: Names,
    pos_label: Hashable | None = None,
    weight: str | None = None,
    sampling_weight: str | None = None,
    cluster: Names | None = None,
    follow_up: str | None = None,
    horizon: float | None = None,
    group: str | None = None,
    margin: float | None = None,
    date: str | None = None,
    period: str | None = None,
    drop_missing: bool = False,
    stream: bool = False,
    metrics: Names | None = None,
    n_bins: int = 10,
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
    weight : str, optional
        A column of frequencies: how many independent cases each row stands for.
    sampling_weight : str, optional
        A column of the inverse of each row's chance of being sampled. Its scale does not matter.
    cluster : str or list of str, optional
        Rows that share this column's label, or all these columns' labels, are not independent.
    follow_up, horizon : str and float, optional
        A column of times to the event or to censoring, and the time that the scores are for.
    group : str, optional
        A column of labels. Each group is measured beside ``"(all)"``.
    margin : float, optional
        The largest ICI that would not matter, such as 0.02 for two percentage points.
    date, period : str, optional
        A column of dates, to watch all rows for drift by ``"day"``, ``"week"``, ``"month"`` (the
        default), ``"quarter"`` or ``"year"``.
    drop_missing : bool
        Leave out rows with a missing value in a named column, with a warning. The default is
        to refuse them.
    stream : bool
        Reduce the table to counts a part at a time, as a Dask DataFrame always is. Some metrics
        are then marked as ``pooled``. See ``docs/large-tables.md``.
    metrics, n_bins
        As in `calibration_metrics`.
    n_resamples, random_state : int
        Redraws of the outcomes, for each error's own p-value. With 0, only observed/expected and
        the calibration intercept and slope have intervals. None or a NumPy generator gives a
        seed, which the result keeps in ``settings.random_state``.
    compare_calibrators : bool
        Also cross-validate the calibrators, on all rows together.
    n_jobs, progress
        As in `simulate`.

    Returns
    -------
    Diagnosis
        ``tests``: each model's ``p_value``, Holm-adjusted ``holm_p``, ``smallest_margin`` and
        ``verdict``. ``metrics``: ``value``, the 95% ``lower`` and ``upper``, any
        ``standard_error``; and for the errors, a calibrated model's ``calibrated_median`` and
        95th percentile ``calibrated_upper``, and the ``p_value``. ``differences`` between models.
        ``net_benefit`` of each model, ``less`` that of a rival, on all rows.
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
    options = MetricOptions.checked(n_bins=n_bins)
    n_resamples = checks.as_whole(n_resamples, "n_resamples", 0, MOST_RESAMPLES)
    random_state = checks.as_random_state(random_state)
    scores = checks.as_names(score, "score")
    if margin is not None:
        margin = checks.as_positive(margin, "margin, a difference in probability,", below=1)
    period = as_period(period, date, follow_up)
    design = DesignColumns.checked(weight, sampling_weight, cluster, follow_up, horizon)
    stream = bool(stream) or is_dask_frame(data)
    with recorded_cautions() as notes:
        is_weighted = any(name is not None for name in (weight, sampling_weight, follow_up))
        names = choose_metrics(metrics, weighted=is_weighted and not stream)
        if stream:
            from calibridge._diagnosis import streamed
            from calibridge._streaming.pooled import PooledTable, refuse_unstreamable
            from calibridge._streaming.tally import Request

            refuse_unstreamable(design)
            names, ranks_only = streamed.streamable(names), False
            request = Request(
                outcome, tuple(scores), weight, group, pos_label, options.n_bins, date
            )
            pooled = PooledTable.read(
                data, request, drop_missing=drop_missing, n_jobs=n_jobs, progress=progress
            )
            groups, columns = (
                streamed.samples_by_group(pooled, options),
                pooled.as_columns(scores[0]),
            )
        else:
            takes_ranks = need_only_ranks(names) and margin is None and date is None
            columns = select_columns(
                data,
                outcome=outcome,
                scores=scores,
                design=design,
                group=group,
                date=date,
                pos_label=pos_label,
                drop_missing=drop_missing,
                any_range=takes_ranks,
            )
            columns, ranks_only = ranked(columns) if takes_ranks else (columns, False)
            groups = _samples_by_group(columns, options)
        tests_groups = bool(n_resamples or margin) or len(groups) <= _MOST_TESTED_UNASKED + 1
        tasks = [
            (
                label,
                *group,
                Plan(
                    names, n_resamples, random_state, tests_groups or label == ALL_ROWS, not stream
                ),
            )
            for label, group in groups.items()
        ]
        shown = progress if n_resamples else None
        parts = gather(measure_group, tasks, n_jobs=n_jobs, progress=shown, label="Groups")
        for note in (note for part in parts for note in part.notes):
            caution(*note)
        frames = as_frames(parts)
        frames["tests"] = _with_verdicts(frames["tests"], margin, n_resamples)
        frames["net_benefit"] = benefit_table(
            groups[ALL_ROWS][0], pairs=n_resamples > 0 and not stream
        )
        if stream:
            frames = streamed.marked(frames)
        if stream and date is not None and period is not None:
            frames["periods"] = streamed.streamed_periods(pooled, date, period, margin)
        elif period is not None:
            frames["periods"] = _periods(columns, date, period, margin)
        if ranks_only:
            frames = without_calibration(frames)
        elif compare_calibrators:
            # Calibrators load scikit-learn, which bare metrics should not wait for.
            from calibridge._diagnosis.calibrator_comparison import comparison_frames

            frames |= comparison_frames(groups[ALL_ROWS][0], random_state)
    clusters = columns.sampling.clusters
    settings = DiagnosisSettings(
        outcome=outcome,
        event=columns.event,
        score=tuple(scores),
        group=group,
        n_bins=options.n_bins,
        n_resamples=n_resamples,
        random_state=random_state,
        margin=margin,
        date=date,
        period=period,
        clusters=None
        if clusters is None
        else int(np.count_nonzero(np.bincount(clusters[columns.sampling.counted()]))),
        has_fractions=columns.sampling.has_fractions,
        event_rate=event_rate(groups[ALL_ROWS][0][scores[0]]),
        stream=stream,
        **asdict(design),
    )
    return Diagnosis(settings, texts(notes), **frames)


def _periods(columns: Columns, date: Hashable, period: str, margin: float | None) -> pd.DataFrame:
    kept, cases = columns.sampling.counted(), columns.sampling.weight
    codes, labels = period_codes(column_of(columns.table, date), period)
    cases = None if cases is None else cases[kept]
    return period_table(columns.rows_of_all_scores(), codes[kept], labels, cases, margin)


def _samples_by_group(
    columns: Columns, options: MetricOptions
) -> dict[str, tuple[dict[str, Sample], tuple[float, float]]]:
    """Each model's sample, with the rows and events counted."""
    if ALL_ROWS in columns.group_labels:
        raise InputError(f"The label {ALL_ROWS!r} stands for all rows; rename that group.")
    groups, sampling = {}, columns.sampling
    if sampling.weight is not None and sampling.weight.sum() > _MOST_CASES:
        raise InputError(
            f"The weights sum to more than {_MOST_CASES:g} cases. If they are not counts, name "
            "them as sampling_weight (--sampling-weight)."
        )
    members: dict[str, Any] = {ALL_ROWS: sampling.counted(), **columns.groups()}
    for label, which in members.items():
        try:
            by_score = columns.rows_of_all_scores(which)
        except InputError as error:
            if label == ALL_ROWS:
                raise
            caution("left_out", f"Group {label!r} is left out. {error}")
            continue
        outcomes = next(iter(by_score.values())).outcomes
        counted = Rows.of(
            outcomes, outcomes, None if sampling.weight is None else sampling.weight[which]
        )
        samples = {name: Sample(rows, options) for name, rows in by_score.items()}
        groups[label] = samples, (counted.total, float(counted.events.sum()))
    return groups


def _with_verdicts(tests: pd.DataFrame, margin: float | None, n_resamples: int) -> pd.DataFrame:
    """Holm's adjustment is among the models on all rows, and among all tests in groups."""
    families = tests.groupby(tests["group"] == ALL_ROWS)["p_value"]
    needed = round(families.count().max() / ALPHA)
    if max(n_resamples, FEWEST_TEST_DRAWS) < needed:
        caution(
            "few_resamples",
            f"With fewer than {needed:,} resamples, some tests cannot reach the 5% level.",
        )
    adjusted, limits = families.transform(holm), tests.pop("smallest_margin")
    shown = [limits < (margin or 0), adjusted < ALPHA]
    verdicts = np.select(shown, ["equivalent", "miscalibrated"], "inconclusive")
    return tests.assign(holm_p=adjusted, smallest_margin=limits, verdict=verdicts)

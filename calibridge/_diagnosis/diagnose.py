"""The diagnosis of a table of scores."""

from collections.abc import Hashable
from dataclasses import asdict, replace

import numpy as np
import pandas as pd

from calibridge._cautions import caution, recorded_cautions, texts
from calibridge._diagnosis.benefit import benefit_table
from calibridge._diagnosis.diagnosis import Diagnosis
from calibridge._diagnosis.diagnosis_settings import ALL_ROWS, DiagnosisSettings
from calibridge._diagnosis.group_tables import as_frames, measure_group
from calibridge._diagnosis.loaded import Samples, load_samples
from calibridge._diagnosis.panel import FEWEST_TEST_DRAWS, Plan
from calibridge._diagnosis.periods import as_period
from calibridge._inference.paired import ALPHA, holm
from calibridge._metrics.curves import MOST_RESAMPLES
from calibridge._metrics.formulas import event_rate
from calibridge._metrics.sample import MetricOptions
from calibridge._parallel import Progress, gather
from calibridge._rows import checks
from calibridge._tables.columns import DesignColumns
from calibridge._tables.loading import Table, is_dask_frame
from calibridge._tables.names import Names

#: More groups than this are tested only if `n_resamples` or `margin` asks for it.
_MOST_TESTED_UNASKED = 50
#: These follow from sums that a streamed table keeps exactly.
_EXACT = ("brier", "log_loss", "ece", "mce", "observed_expected", "uncertainty", "scaled_brier")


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
        A column of frequencies: how many independent cases each row stands for. If its mean is
        below 1, it holds shares, and is rescaled to a mean of 1.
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
    if margin is not None:
        margin = checks.as_positive(margin, "margin, a difference in probability,", below=1)
    asked = DiagnosisSettings(
        outcome=outcome,
        score=tuple(checks.as_names(score, "score")),
        group=group,
        n_bins=MetricOptions.checked(n_bins=n_bins).n_bins,
        n_resamples=checks.as_whole(n_resamples, "n_resamples", 0, MOST_RESAMPLES),
        random_state=checks.as_random_state(random_state),
        margin=margin,
        date=date,
        period=as_period(period, date, follow_up),
        stream=bool(stream) or is_dask_frame(data),
        **asdict(DesignColumns.checked(weight, sampling_weight, cluster, follow_up, horizon)),
    )
    with recorded_cautions() as notes:
        if asked.stream:
            from calibridge._diagnosis.streamed import stream_samples

            samples = stream_samples(
                data, asked, metrics, pos_label, drop_missing, n_jobs, progress
            )
        else:
            samples = load_samples(data, asked, metrics, pos_label, drop_missing)
        frames, overall = _measure(samples, n_jobs, progress), samples.groups[ALL_ROWS]
        if samples.ranks_only:  # these tables would take ranks for probabilities
            frames |= {name: frames[name][:0] for name in ("tests", "curves", "net_benefit")}
        elif compare_calibrators:
            # Calibrators load scikit-learn, which bare metrics should not wait for.
            from calibridge._diagnosis.calibrator_comparison import comparison_frames

            frames |= comparison_frames(overall, asked.random_state)
    settings = replace(samples.settings, event_rate=event_rate(overall[asked.score[0]]))
    return Diagnosis(settings, texts(notes), periods=samples.periods, **frames)


def _measure(
    samples: Samples, n_jobs: int | None, progress: Progress | None
) -> dict[str, pd.DataFrame]:
    asked, groups = samples.settings, samples.groups
    tests = bool(asked.n_resamples or asked.margin) or len(groups) <= _MOST_TESTED_UNASKED + 1
    # Streamed counts forget which row was which, so their models cannot be paired.
    pairs = asked.n_resamples > 0 and not asked.stream
    plan = Plan(samples.metrics, asked.n_resamples, asked.random_state, tests, pairs)
    tasks = [
        (label, models, replace(plan, tests=True) if label == ALL_ROWS else plan)
        for label, models in groups.items()
    ]
    shown = progress if asked.n_resamples else None
    parts = gather(measure_group, tasks, n_jobs=n_jobs, progress=shown, label="Groups")
    for note in (note for part in parts for note in part.notes):
        caution(*note)
    frames = as_frames(parts)
    frames["tests"] = _with_verdicts(frames["tests"], asked.margin, asked.n_resamples)
    frames["net_benefit"] = benefit_table(groups[ALL_ROWS], pairs=pairs)
    if asked.stream:
        for table in (frames["metrics"], frames["differences"]):
            table["pooled"] = ~table["metric"].isin(_EXACT)
    return frames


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

"""The diagnosis of a table of scores."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from calibridge._cautions import caution, recorded_cautions, texts
from calibridge._diagnosis.diagnosis import Diagnosis
from calibridge._diagnosis.diagnosis_settings import ALL_ROWS, DiagnosisSettings
from calibridge._diagnosis.draws import Draws, draw
from calibridge._diagnosis.group_tables import GroupFrames
from calibridge._errors import InputError
from calibridge._inference.paired import ALPHA, holm
from calibridge._metrics.metric_table import choose_metrics, compute_metrics
from calibridge._metrics.resampling import MOST_RESAMPLES
from calibridge._metrics.sample import MetricOptions, Sample
from calibridge._numerics.arrays import Floats
from calibridge._parallel import Progress
from calibridge._rows import checks
from calibridge._tables.columns import select_columns
from calibridge._tables.loading import Table
from calibridge._tables.names import Names


def diagnose(
    data: Table,
    *,
    outcome: str,
    score: Names,
    pos_label: Hashable | None = None,
    weight: str | None = None,
    group: str | None = None,
    drop_missing: bool = False,
    metrics: Names | None = None,
    n_bins: int = 10,
    n_resamples: int = 0,
    compare_calibrators: bool = False,
    random_state: int = 0,
    n_jobs: int = 1,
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
    weight, group : str, optional
        A column of frequencies, and one of labels. Each group is measured beside ``"(all)"``.
    drop_missing : bool
        Leave out rows with a missing value in a named column, with a warning. The default is
        to refuse them.
    metrics, n_bins
        As in `calibration_metrics`.
    n_resamples, random_state : int
        Bootstrap samples for the intervals, and as many redraws of the outcomes for the tests
        and bands. With 0, only the calibration intercept and slope have intervals.
    compare_calibrators : bool
        Also cross-validate the calibrators, on all rows together.
    n_jobs, progress
        As in `simulate`.

    Returns
    -------
    Diagnosis
        ``metrics``: ``score, metric, value``, the 95% ``lower`` and ``upper``; for the errors,
        a calibrated model's ``calibrated_median`` and 95th percentile ``calibrated_upper``, and
        the ``p_value``; and ``group``. ``differences`` between models, with paired intervals.
        ``tests`` of calibration, with Holm-adjusted ``holm_p``. ``curves`` for
        `plots.reliability`. ``calibrators``, or None. ``notes``: the warnings raised.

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
    with recorded_cautions() as notes:
        names = choose_metrics(metrics, weighted=weight is not None)
        columns = select_columns(
            data,
            outcome=outcome,
            scores=scores,
            weight=weight,
            group=group,
            pos_label=pos_label,
            drop_missing=drop_missing,
        )
        if ALL_ROWS in columns.group_labels:
            raise InputError(f"The label {ALL_ROWS!r} stands for all rows; rename that group.")
        members: dict[str, Any] = {ALL_ROWS: slice(None), **columns.groups()}
        groups = {
            label: {name: Sample(columns.rows(name, which), options) for name in scores}
            for label, which in members.items()
        }
        if weight is not None and (n_resamples or compare_calibrators):
            _check_resamplable(groups)
        values = [_measure(label, samples, names) for label, samples in groups.items()]
        draws: list[Draws] | list[None] = [None] * len(groups)
        if n_resamples:
            models = [list(samples.values()) for samples in groups.values()]
            draws = draw(models, names, n_resamples, random_state, n_jobs, progress)
        parts = {
            label: GroupFrames(samples, names, measured, drawn)
            for (label, samples), measured, drawn in zip(groups.items(), values, draws, strict=True)
        }
        frames = {
            name: pd.concat(
                [getattr(part, name)().assign(group=label) for label, part in parts.items()],
                ignore_index=True,
            )
            for name in ("metrics", "differences", "tests", "curves")
        }
        _adjust(frames["tests"], n_resamples)
        calibrators = _compare(groups[ALL_ROWS], random_state) if compare_calibrators else None
    settings = DiagnosisSettings(
        outcome,
        columns.event,
        tuple(scores),
        weight,
        group,
        options.n_bins,
        n_resamples,
        random_state,
    )
    return Diagnosis(settings, texts(notes), **frames, calibrators=calibrators)


def _measure(label: str, samples: dict[str, Sample], names: list[str]) -> Floats:
    values = []
    for score, sample in samples.items():
        with recorded_cautions(
            repr(score) if label == ALL_ROWS else f"{score!r} in group {label!r}"
        ):
            values.append(compute_metrics(sample, names))
    return np.array(values)


def _check_resamplable(groups: dict[str, dict[str, Sample]]) -> None:
    for label, samples in groups.items():
        total = next(iter(samples.values())).rows.total
        if not (2 if label == ALL_ROWS else 0.51) <= total <= 1e15:
            raise InputError(
                f"The weights of group {label!r} sum to {total:g}, which cannot be resampled. "
                "Weights are frequencies: scale them to sum to the number of cases."
            )


def _adjust(tests: pd.DataFrame, n_resamples: int) -> None:
    """Add Holm's p-values: among the models on all rows, and among all tests in groups."""
    families = tests.groupby(tests["group"] == ALL_ROWS)["p_value"]
    tests["holm_p"] = families.transform(holm)
    needed = round(families.size().max() / ALPHA)
    if 0 < n_resamples < needed:
        caution(
            "few_resamples",
            f"With fewer than {needed:,} resamples, some tests cannot reach the 5% level.",
        )


def _compare(samples: dict[str, Sample], random_state: int) -> pd.DataFrame:
    # Calibrators load scikit-learn, which bare metrics should not wait for.
    from calibridge._diagnosis.calibrator_comparison import compare_calibrators

    tables = {score: compare_calibrators(s.rows, random_state) for score, s in samples.items()}
    return pd.concat(tables, names=["score"]).reset_index("score").reset_index(drop=True)

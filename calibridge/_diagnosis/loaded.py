"""The samples of a diagnosis, from a table that is loaded whole."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from calibridge._cautions import caution, recorded_cautions
from calibridge._diagnosis.diagnosis_settings import ALL_ROWS, DiagnosisSettings
from calibridge._diagnosis.features import feature_tables
from calibridge._diagnosis.follow_up import follow_up_table
from calibridge._diagnosis.periods import period_table
from calibridge._diagnosis.whole_model import in_parts, whole_means
from calibridge._errors import InputError
from calibridge._metrics.metric_table import choose_metrics, need_only_ranks
from calibridge._metrics.sample import MetricOptions, Sample
from calibridge._numerics.arrays import Floats, Indices
from calibridge._rows import checks
from calibridge._rows.sampling import Sampling
from calibridge._tables.columns import WHOLE_MODEL, Columns, column_of, select_columns
from calibridge._tables.dates import period_codes
from calibridge._tables.loading import Table
from calibridge._tables.names import Names

_MOST_CASES = 1e15


@dataclass(frozen=True)
class Samples:
    #: With what the table has shown filled in.
    settings: DiagnosisSettings
    metrics: list[str]
    #: By group, with all rows first; and by model.
    groups: dict[str, dict[str, Sample]]
    #: Those of the diagnosis that need more of the table than the samples keep.
    tables: dict[str, Any]
    #: Whether some scores are no probabilities, and so can show only how well they rank.
    ranks_only: bool = False
    #: With classes, the whole model's metrics that no part has.
    means: pd.DataFrame | None = None


def load_samples(
    data: Table,
    asked: DiagnosisSettings,
    metrics: Names | None,
    pos_label: Hashable | None,
) -> Samples:
    weighting = asked.weight, asked.sampling_weight, asked.follow_up, asked.trials
    names = choose_metrics(metrics, weighted=any(name is not None for name in weighting))
    takes_ranks = need_only_ranks(names) and not (
        asked.margin or asked.relative_margin or asked.date or asked.thresholds or asked.feature
    )
    columns = select_columns(
        data,
        outcome=asked.outcome,
        scores=asked.score,
        design=asked._design,
        group=asked.group,
        date=asked.date,
        features=asked.feature,
        pos_label=pos_label,
        classes=asked.classes,
        drop_missing=asked.drop_missing,
        any_range=takes_ranks,
    )
    columns, ranks_only = _ranked(columns) if takes_ranks else (columns, False)
    clusters = {column_of(columns.table, name).name for name in asked.cluster}
    is_same = asked.group is not None and clusters == {column_of(columns.table, asked.group).name}
    members = columns.groups()
    groups = _by_group(columns, members, MetricOptions(asked.n_bins), is_same)
    left_out = tuple(label for label in members if len(groups[label]) < len(columns.scores))
    means = None
    if asked.classes:
        whole: dict[str, Any] = {k: own[WHOLE_MODEL].cohort for k, own in groups.items() if own}
        (groups, asked), means = in_parts(whole, asked), whole_means(whole)
    by_score = {score: sample.cohort for score, sample in groups[ALL_ROWS].items()}
    settings = asked._having_seen(
        groups[ALL_ROWS],
        event=columns.event,
        time_unit=columns.time_unit,
        clusters=by_score[asked.score[0]].design.cluster_count,
        has_fractions=columns.sampling.weight_kind != "cases",
        groups_are_clusters=is_same,
        groups_left_out=left_out,
    )
    tables: dict[str, Any] = {}
    if asked.feature:
        kept = columns.sampling.counted()
        features = {name: column_of(columns.table, name).iloc[kept] for name in asked.feature}
        tables, unscanned = feature_tables(groups[ALL_ROWS], features)
        settings = replace(settings, features_left_out=unscanned)
    if asked.date is not None:
        codes, labels, period = period_codes(column_of(columns.table, asked.date), asked.period)
        codes, settings = codes[columns.sampling.counted()], replace(settings, period=period)
        tables["periods"] = period_table(by_score, codes, labels, settings.margin, len(by_score))
    if asked.follow_up is not None:
        overall = groups[ALL_ROWS]
        tables["follow_up"] = follow_up_table(columns.rivals, overall, are_risks=not ranks_only)
    return Samples(settings, names, groups, tables, ranks_only, means)


def check_labels(labels: list[str]) -> None:
    if ALL_ROWS in labels:
        raise InputError(f"The label {ALL_ROWS!r} stands for all rows; rename that group.")


def _by_group(
    columns: Columns, members: dict[str, Indices], options: MetricOptions, groups_are_clusters: bool
) -> dict[str, dict[str, Sample]]:
    check_labels(columns.group_labels)
    if (weight := columns.sampling.weight) is not None and weight.sum() > _MOST_CASES:
        raise InputError(
            f"The weights sum to more than {_MOST_CASES:g} cases. If they are not counts, name "
            "them as sampling_weight (--sampling-weight)."
        )
    groups: dict[str, dict[str, Sample]] = {label: {} for label in (ALL_ROWS, *members)}

    def add(label: str, which: Indices | slice, scores: tuple[str, ...], by: Sampling) -> None:
        rows, kept = by.rows(columns.scores[scores[0]], which), by.counted(which)
        for score in scores:
            groups[label][score] = Sample(rows.rescored(columns.scores[score][kept]), options)

    for scores, sampling in columns.rivals.items():
        at = f" at horizon {sampling.horizon:g}" if len(columns.rivals) > 1 else ""
        with recorded_cautions(at and f"All rows{at}"):
            add(ALL_ROWS, slice(None), scores, sampling)
        # What a centre's rows share is then the very thing to be measured.
        within = replace(sampling, clusters=None) if groups_are_clusters else sampling
        for label, which in members.items():
            try:
                with recorded_cautions(f"Group {label!r}{at}"):
                    add(label, which, scores, within)
            except InputError as error:
                caution("left_out", f"Group {label!r} is left out{at}. {error}")
    return groups


def _ranked(columns: Columns) -> tuple[Columns, bool]:
    """Columns whose scores lie in [0, 1], and whether some had to become ranks for that."""
    scores = {name: checks.for_ranking(values) for name, values in columns.scores.items()}
    others = [name for name, values in scores.items() if values.min() < 0 or values.max() > 1]
    if others:
        caution(
            "ranks_only",
            f"The scores in {', '.join(map(repr, others))} are not probabilities, so there is no "
            "test of calibration, curve, net benefit or comparison of calibrators.",
        )
    scores |= {name: _ranks(scores[name]) for name in others}
    return replace(columns, scores=scores), bool(others)


def _ranks(scores: Floats) -> Floats:
    distinct, ranks = np.unique(scores, return_inverse=True)
    return (ranks + 0.5) / len(distinct)

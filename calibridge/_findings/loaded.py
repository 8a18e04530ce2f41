"""The study of a table that is loaded whole."""

from dataclasses import replace

import numpy as np

from calibridge._cautions import caution, recorded_cautions
from calibridge._errors import InputError
from calibridge._findings.settings import ALL_ROWS
from calibridge._findings.study import Dated, Study, check_labels
from calibridge._findings.target import Groups, Target
from calibridge._metrics.metric_table import choose_metrics, need_only_ranks
from calibridge._metrics.sample import MetricOptions, Sample
from calibridge._numerics.arrays import Floats, Indices
from calibridge._rows import checks
from calibridge._rows.rows import Rows
from calibridge._rows.sampling import Sampling
from calibridge._rules.cost_options import cost_columns, row_costs
from calibridge._tables.columns import Columns, column_of
from calibridge._tables.dates import period_codes
from calibridge._tables.loading import Table
from calibridge._tables.names import names_grades
from calibridge._tables.selection import select_columns

_MOST_CASES = 1e15


def load_study(data: Table, target: Target) -> Study:
    asked = target.asked
    weighting = asked.weight, asked.sampling_weight, asked.follow_up, asked.trials
    is_weighted = any(name is not None for name in weighting)
    metrics = choose_metrics(target.metrics, weighted=is_weighted, is_all_shown=False)
    takes_ranks = need_only_ranks(metrics) and not (
        asked._has_margin or asked.date or asked.thresholds or asked.feature or asked._costs
    )
    columns = select_columns(
        data,
        outcome=asked.outcome,
        scores=asked.score,
        design=asked,
        group=asked.group_columns,
        date=asked.date,
        features=asked.feature,
        pos_label=asked.pos_label,
        classes=asked.classes,
        drop_missing=asked.drop_missing,
        any_range=takes_ranks,
        amounts=cost_columns(asked._costs),
        also=names_grades,
    )
    costs = asked._costs and row_costs(asked._costs, columns)
    columns, ranks_only = _ranked(columns) if takes_ranks else (columns, False)
    clusters, grouping = (
        {column_of(columns.table, name).name for name in names}
        for names in (asked.cluster, asked.group_columns)
    )
    is_same = bool(grouping) and clusters == grouping
    members = columns.groups()
    groups, unfinished = _by_group(
        columns, members, MetricOptions(asked.n_bins, strategy=asked.strategy), is_same
    )
    left_out = tuple(label for label in members if len(groups[label]) < len(columns.scores))
    groups, whole_metrics = target.split(groups)
    overall = groups[ALL_ROWS]
    dated, period = Dated([], {}), None
    held = {ALL_ROWS: columns.sampling.counted()} | members
    if asked.date is not None:
        codes, labels, period = period_codes(column_of(columns.table, asked.date), asked.period)
        by_group = {
            label: {score: (sample.cohort, codes[held[label]]) for score, sample in samples.items()}
            for label, samples in groups.items()
        }
        dated = Dated.of(labels, by_group)
    settings = replace(
        target.settings(overall),
        event=columns.event,
        time_unit=columns.time_unit,
        censored_within=columns.censored_within,
        period=period,
        clusters=overall[target.parts[0]].cohort.design.cluster_count,
        has_fractions=asked.weight is not None and not columns.sampling.has_counts,
        imputations=columns.sampling.layers.imputations,
        groups_are_clusters=is_same,
        groups_left_out=left_out,
        has_earnings=bool(costs and costs.has_earnings),
    )
    priced = {label: costs.take(which) for label, which in held.items()} if costs else {}
    more = ranks_only, whole_metrics, unfinished, priced
    return Study(target, settings, metrics, groups, dated, columns, *more)


def _by_group(
    columns: Columns, members: dict[str, Indices], options: MetricOptions, groups_are_clusters: bool
) -> tuple[Groups, dict[tuple[str, str], Rows]]:
    check_labels(columns.group_labels)
    if (weight := columns.sampling.weight) is not None and weight.sum() > _MOST_CASES:
        raise InputError(
            f"The weights sum to more than {_MOST_CASES:g} cases. If they are not counts, name "
            "them as sampling_weight (--sampling-weight)."
        )
    groups: Groups = {label: {} for label in (ALL_ROWS, *members)}
    unfinished: dict[tuple[str, str], Rows] = {}

    def add(label: str, which: Indices | slice, scores: tuple[str, ...], by: Sampling) -> None:
        rows, kept = by.rows(columns.scores[scores[0]], which), by.counted(which)
        for score in scores:
            groups[label][score] = Sample(rows.rescored(columns.scores[score][kept]), options)

    for scores, sampling in columns.rivals.items():
        at = f" at horizon {sampling.horizon:g}" if len(columns.rivals) > 1 else ""
        with recorded_cautions(at and f"All rows{at}"):
            add(ALL_ROWS, slice(None), scores, sampling)
        # What a centre's rows share is then the very thing to be measured.
        within = sampling.unclustered() if groups_are_clusters else sampling
        for label, which in members.items():
            try:
                with recorded_cautions(f"Group {label!r}{at}"):
                    add(label, which, scores, within)
            except InputError as error:
                caution("left_out", f"Group {label!r} is left out{at}. {error}")
                so_far = replace(within, horizon=None)
                unfinished |= {(label, s): so_far.rows(columns.scores[s], which) for s in scores}
    return groups, unfinished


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

"""A whole table's tally, judged as `select_columns` judges rows, and turned into weighted rows."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from calibridge._cautions import caution
from calibridge._errors import InputError
from calibridge._metrics.sample import GRADED_SHARE, MetricOptions, Sample
from calibridge._numerics.arrays import Floats
from calibridge._parallel import Progress
from calibridge._rows import checks
from calibridge._rows.labels import code_groups
from calibridge._rows.outcomes import encode_outcomes
from calibridge._rows.rows import Rows
from calibridge._rows.sampling import Sampling
from calibridge._streaming.grid import CASES, EVENTS, HIGHEST, LOWEST, START, auc_bound, mean_scores
from calibridge._streaming.partitions import tally_table
from calibridge._streaming.tally import LOSSES, BucketCounts, Request, Tally
from calibridge._tables.columns import Columns, mention_reversal, missing_faults
from calibridge._tables.design_columns import DesignColumns
from calibridge._tables.loading import Table

#: Scores within round-off of a bin's edge are not merged, and with more bins they would be many.
_MOST_BINS = 1000
_MOST_AUC_ERROR = 0.005


def refuse_unstreamable(design: DesignColumns, **others: Any) -> None:
    """Counts forget which row was which, so whatever needs that is refused."""
    given = {
        "sampling_weight": design.sampling_weight,
        "cluster": design.cluster or None,
        "strata": design.strata,
        "imputation": design.imputation,
        "follow_up": design.follow_up,
    } | others
    if named := [f"{n} (--{n.replace('_', '-')})" for n in given if given[n] is not None]:
        raise InputError(
            f"{' and '.join(named)} cannot be streamed: counts of scores do not keep what that "
            "needs of each row. Load the table whole: leave out stream (--stream), or call "
            "compute() on a Dask DataFrame."
        )


@dataclass(frozen=True)
class StreamedTable:
    event: Any
    #: By group, with None first for all rows; and by score.
    counts: dict[str | None, dict[str, BucketCounts]]
    #: As in `Tally`.
    days: dict[tuple[str | None, str], dict[str, Floats]]

    @classmethod
    def read(
        cls,
        data: Table,
        request: Request,
        *,
        drop_missing: bool,
        n_jobs: int | None = None,
        progress: Progress | None = None,
    ) -> "StreamedTable":
        for role in ("outcome", "weight", "trials", "group", "date"):
            if not isinstance(getattr(request, role), Hashable):
                raise InputError(f"{role} takes the name of a column, not its values.")
        checks.as_whole(request.n_bins, "When a table is streamed, n_bins", 1, _MOST_BINS)
        tally = tally_table(data, request, n_jobs, progress)
        event = _judge(tally, request, drop_missing)
        found = [label for label, _ in tally.counts if label is not None]
        labels: list[Any] = code_groups(np.array(found, dtype=object))[1] if found else [None]
        by_group = {label: {s: tally.counts[label, s] for s in request.scores} for label in labels}
        overall = {score: BucketCounts() for score in request.scores}
        for score, counts in overall.items():
            for label in labels:
                counts.add(by_group[label][score])
            mention_reversal(score, rows_of(counts.buckets()))
            bound, worst = max((auc_bound(by_group[g][score].buckets()), g) for g in labels)
            if bound > _MOST_AUC_ERROR:
                where = "" if worst is None else f" in group {worst!r}"
                caution(
                    "coarse_cells",
                    f"The scores in {score!r}{where} lie so close together that streaming loses "
                    f"much of their order. Their auc may be off by {bound:.2g}, and slopes, curves "
                    "and cut-offs are rough. Load the table whole if you can.",
                )
        return cls(event, {None: overall} | by_group, tally.days)

    def as_columns(self, score: str) -> Columns:
        """Every group takes a bucket's mean score over all groups, so no cut-off splits it."""
        overall = self.counts[None][score].buckets()
        labels, means = [label for label in self.counts if label is not None], mean_scores(overall)
        own = [self.counts[label][score].buckets() for label in labels] or [overall]
        parts = [rows_of(c, means[overall[:, START].searchsorted(c[:, START])]) for c in own]
        scores, outcomes, cases = (
            np.concatenate([getattr(rows, name) for rows in parts])
            for name in ("scores", "outcomes", "weights")
        )
        codes = np.repeat(np.arange(len(labels)), list(map(len, parts))) if labels else None
        sampling = Sampling(outcomes, cases)
        return Columns(pd.DataFrame(), self.event, {score: scores}, sampling, codes, labels)


def rows_of(buckets: Floats, scores: Floats | None = None) -> Rows:
    """A row for each bucket's non-events and one for its events, at `scores` or its mean score."""
    scores = mean_scores(buckets) if scores is None else scores
    cases = np.column_stack([buckets[:, CASES] - buckets[:, EVENTS], buckets[:, EVENTS]])
    outcomes = np.tile(np.arange(2, dtype=np.int8), len(buckets))
    return Rows.of(scores.repeat(2), outcomes, cases.ravel())


def sample_of(counts: BucketCounts, options: MetricOptions) -> Sample:
    buckets = counts.buckets()
    sample = Sample(rows_of(buckets), options)
    means = (counts.losses / sample.rows.total).tolist()
    sample.exact_losses = dict(zip(LOSSES, means, strict=True))
    is_single = buckets[:, HIGHEST] <= buckets[:, LOWEST] * (1 + 1e-12)
    sample.is_pooled = bool(np.average(is_single, weights=buckets[:, CASES]) < GRADED_SHARE)
    return sample


def _judge(tally: Tally, request: Request, drop_missing: bool) -> Any:
    """The event's label, unless the table has faults."""
    if not tally.rows:
        raise InputError("The table has no rows.")
    faults = missing_faults(tally.missing, tally.rows, tally.complete, drop_missing)
    event = None if request.trials is None else 1
    try:
        if tally.outcomes:
            labels, repeats = pd.Series(list(tally.outcomes)), list(tally.outcomes.values())
            name = f"Column {request.outcome!r}"
            event = encode_outcomes(labels, request.pos_label, name, repeats=repeats)[1]
    except InputError as error:
        faults.append(str(error))
    faults += [
        f"{column} has {checks.count(count, 'value')} {fault}"
        for (column, fault), count in tally.faults.items()
    ]
    if faults:
        raise InputError("\n".join(faults))
    if sum(p.buckets()[:, CASES].sum() for p in tally.counts.values()) > 1e15 * len(request.scores):
        raise InputError("The weights sum to more than 1e+15 cases, so they are not counts.")
    if not tally.counts:
        raise InputError(f"Column {request.trials or request.weight!r} is zero in every row.")
    return event

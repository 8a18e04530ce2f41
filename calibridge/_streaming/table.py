"""A whole table's tally, judged as `select_columns` judges rows, and turned into weighted rows."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from calibridge._cautions import caution
from calibridge._decisions.cost_checks import check_cost_counts
from calibridge._errors import InputError
from calibridge._metrics.class_metrics import CLASS_MEANS
from calibridge._metrics.rounding import looks_rounded
from calibridge._metrics.sample import GRADED_SHARE, MetricOptions, Sample
from calibridge._numerics.arrays import Floats
from calibridge._rows import checks
from calibridge._rows.class_checks import check_order
from calibridge._rows.labels import code_groups
from calibridge._rows.outcomes import encode_outcomes
from calibridge._rows.repeats import can_be_counts
from calibridge._rows.rows import Rows
from calibridge._rows.sampling import kind_of_weights
from calibridge._rows.units import Spread
from calibridge._streaming.grid import HIGHEST, LOWEST, START, auc_bound, bucket_means, sums_of
from calibridge._streaming.partitions import Pass, Walker
from calibridge._streaming.request import Request
from calibridge._streaming.sums import WEIGHT, Weighting
from calibridge._streaming.tally import LOSSES, BucketCounts, Tally, tally_rows
from calibridge._tables.columns import (
    Columns,
    check_names,
    missing_faults,
)
from calibridge._tables.design_columns import DesignColumns
from calibridge._tables.independence import refuse_repeats
from calibridge._tables.mixtures import refuse_mixtures
from calibridge._tables.plausibility import (
    mention_reversal,
    mention_weights,
    refuse_defaulted,
    refuse_per_cent,
    refuse_predictions,
)
from calibridge._tables.where import check_picked

_SINGLE = "weight", "sampling_weight", "trials", "predicted"
_IN_A_STREAM = (
    " (--cluster), and load the table whole; or keep one row of each case. If the rows are "
    "independent after all, pass cluster=False (--independent)."
)
#: Scores within round-off of a bin's edge are not merged, and with more bins they would be many.
_MOST_BINS = 1000
_MOST_AUC_ERROR = 0.005


def refuse_unstreamable(design: DesignColumns, **others: Any) -> None:
    """Counts forget which row was which, so whatever needs that is refused."""
    given = {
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
    weighting: Weighting
    #: By group, with None first for all rows; and by part.
    counts: dict[str | None, dict[str, BucketCounts]]
    tally: Tally

    @classmethod
    def read(cls, walk: Walker, request: Request, *, drop_missing: bool) -> "StreamedTable":
        named = {role: getattr(request.design, role) for role in _SINGLE}
        check_names(outcome=request.outcome, date=request.date, **named)
        checks.as_whole(request.n_bins, "When a table is streamed, n_bins", 1, _MOST_BINS)
        check_order(request.scores, request.classes)
        tally = walk(Pass(request, partial(tally_rows, request=request), Tally))
        event = _judge(tally, request, drop_missing)
        found = [label for label, _ in tally.counts if label is not None]
        labels: list[Any] = code_groups(np.array(found, dtype=object))[1] if found else [None]
        by_group = {label: {s: tally.counts[label, s] for s in request.parts} for label in labels}
        overall = {part: BucketCounts() for part in request.parts}
        for part, counts in overall.items():
            for label in labels:
                counts.add(by_group[label][part])
            _mention_coarseness(part, {label: by_group[label][part] for label in labels})
        weighting = _weighting(tally, request, sums_of(overall[request.parts[0]].buckets()))
        table = cls(event, weighting, {None: overall} | by_group, tally)
        for score in request.scores:
            mention_reversal(score, rows := table.rows(None, score))
            refuse_per_cent(score, rows)
            if request.design.trials is not None:
                refuse_defaulted(score, rows)
            refuse_predictions(request.outcome, rows.scores, rows.outcomes)
        return table

    def rows(self, label: str | None, part: str) -> Rows:
        buckets = self.counts[label][part].buckets()
        return self.weighting.rows(sums_of(buckets), bucket_means(buckets))[0]

    def sample(self, label: str | None, part: str, options: MetricOptions) -> Sample:
        counts, sample = self.counts[label][part], Sample(self.rows(label, part), options)
        weights = sums_of(buckets := counts.buckets())[..., WEIGHT].sum(axis=1)
        sample.exact_losses = dict(
            zip(LOSSES, (counts.losses / weights.sum()).tolist(), strict=True)
        )
        is_single = buckets[:, HIGHEST] <= buckets[:, LOWEST] * (1 + 1e-12)
        # The mean of merged scores does not show that they were rounded, as their lowest does.
        is_fine = not is_single.all() and looks_rounded(
            buckets[is_single, LOWEST], weights[is_single]
        )
        sample.is_pooled = bool(is_fine or np.average(is_single, weights=weights) < GRADED_SHARE)
        return sample

    def class_means(self, label: str | None) -> dict[str, tuple[float, Spread]]:
        """Each of `CLASS_MEANS`, with the sandwich variance of independent cases."""
        means = self.tally.means
        sums = np.sum([*means.values()], axis=0) if label is None else means[label]
        (total, values, _), moments = sums[..., WEIGHT], self.weighting.moments(sums)
        found, cases, (ones, firsts, seconds) = values / total, moments[0, :, 0], moments[..., 1]
        squares = (seconds - 2 * found * firsts + found**2 * ones).clip(0)
        errors = np.sqrt(squares * cases / (cases - 1).clip(1e-300)) / total
        spreads = map(Spread, errors.tolist(), (cases - 1).tolist())
        return dict(zip(CLASS_MEANS, zip(found.tolist(), spreads, strict=True), strict=True))

    def as_columns(self, score: str) -> Columns:
        """Every group takes a bucket's mean score over all groups, so no cut-off splits it."""
        overall = self.counts[None][score].buckets()
        labels = [label for label in self.counts if label is not None]
        own = [self.counts[label][score].buckets() for label in labels] or [overall]
        sampling, cells = self.weighting.sampling(sums_of(buckets := np.concatenate(own)))
        scores = bucket_means(overall)[overall[:, START].searchsorted(buckets[cells, START])]
        codes = np.repeat(np.arange(len(labels)), list(map(len, own)))[cells] if labels else None
        return Columns(pd.DataFrame(), self.event, {score: scores}, sampling, codes, labels)


def _mention_coarseness(part: str, by_group: dict[str | None, BucketCounts]) -> None:
    bounds = {label: auc_bound(counts.buckets()) for label, counts in by_group.items()}
    if (bound := bounds[worst := max(bounds, key=bounds.__getitem__)]) > _MOST_AUC_ERROR:
        where = "" if worst is None else f" in group {worst!r}"
        caution(
            "coarse_cells",
            f"The scores in {part!r}{where} lie so close together that streaming loses much of "
            f"their order. Their auc may be off by {bound:.2g}, and slopes, curves and cut-offs "
            "are rough. Load the table whole if you can.",
        )


def _weighting(tally: Tally, request: Request, sums: Floats) -> Weighting:
    """Repeated rows are refused, as in memory, but with only the witnesses to go by."""
    for keys, own in ((request.person, tally.persons), (None, tally.witnesses)):
        lots, scores, events, weights = own.in_order()
        ids, outcomes = pd.DataFrame({} if keys is None else {keys: lots}), events.astype(np.int8)
        if len(scores):
            refuse_repeats(ids, np.arange(len(scores)), outcomes, scores, advice=_IN_A_STREAM)
    design, are_whole, may_be_counts = request.design, not tally.census.counts["fractions"], True
    found = Weighting(is_sampled=design.sampling_weight is not None)
    if design.weight is not None and design.trials is None:
        if are_whole and len(scores):
            may_be_counts = can_be_counts(weights, outcomes, scores, has_times=False)
        whole = sums.sum(axis=(0, 1))
        mean = found.moments(whole)[0] / replace(found, kind="fractions").moments(whole)[0]
        found = replace(found, kind=kind_of_weights(mean, are_whole, may_be_counts))
        mention_weights(replace(found.sampling(sums)[0], may_be_counts=may_be_counts))
    if found.moments(sums)[..., 0].sum() > 1e15:
        raise InputError("The weights sum to more than 1e+15 cases, so they are not counts.")
    return found


def _judge(tally: Tally, request: Request, drop_missing: bool) -> Any:
    """The event's label, unless the table has faults."""
    census, design = tally.census, request.design
    if not census.counts["rows"]:
        raise InputError("The table has no rows.")
    rows, complete = census.counts["picked"], census.counts["complete"]
    check_picked(design.where, census.seen, rows)
    refuse_mixtures(census.mixtures, are_counts=design.trials is not None)
    faults = missing_faults(
        census.missing, rows, complete, drop_missing, are_counts=design.trials is not None
    )
    event = None if design.trials is None else 1
    try:
        if census.outcomes:
            labels, repeats = pd.Series(list(census.outcomes)), list(census.outcomes.values())
            name = f"Column {request.outcome!r}"
            event = encode_outcomes(
                labels, request.pos_label, name, repeats=repeats, setting="table"
            )[1]
    except InputError as error:
        faults.append(str(error))
    faults += [
        f"{column} has {checks.count(count, 'value')} {fault}"
        for (column, fault), count in census.faults.items()
    ]
    if faults:
        raise InputError("\n".join(faults))
    if not tally.counts:
        weights = design.trials or design.weight or design.sampling_weight
        raise InputError(f"Column {weights!r} is zero in every row.")
    if request.costs and request.costs.varying:
        check_cost_counts(request.costs, tally.costs)
    return event

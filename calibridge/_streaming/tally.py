"""What is kept of some rows in the first pass over a table."""

from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from calibridge._decisions.cost_checks import cost_counts
from calibridge._metrics.class_metrics import CLASS_MEANS
from calibridge._metrics.formulas import logarithmic_loss, squared_loss
from calibridge._numerics.arrays import Flags, Floats, Indices, blocks
from calibridge._rows.units import or_ones
from calibridge._streaming.batch import Batch, Census, batch_of, check_groups
from calibridge._streaming.days import DaySums, day_codes, day_sums
from calibridge._streaming.grid import buckets_of, merged
from calibridge._streaming.request import Request
from calibridge._streaming.sums import Terms
from calibridge._streaming.value_counts import ValueCounts
from calibridge._streaming.witnesses import Witnesses

_MOST_UNMERGED = 8
_SIGN_BIT = np.uint64(63)
LOSSES = {"brier": squared_loss, "log_loss": logarithmic_loss}


class Totals(dict[Hashable, Floats]):
    """Arrays that add up, each under its own key."""

    def add(self, other: "Totals") -> None:
        self.update({key: self[key] + own if key in self else own for key, own in other.items()})

    def pack(self) -> None:
        """They are as small as they can be."""


@dataclass
class BucketCounts:
    """One model's buckets in one group, and its summed `LOSSES`."""

    tables: list[Floats] = field(default_factory=list)
    losses: Floats = field(default_factory=lambda: np.zeros(len(LOSSES)))

    def add(self, other: "BucketCounts") -> None:
        self.tables += other.tables
        self.losses = self.losses + other.losses
        if len(self.tables) > _MOST_UNMERGED:
            self.buckets()

    def buckets(self) -> Floats:
        self.tables = [merged(self.tables)]
        return self.tables[0]


@dataclass
class Tally:
    """A group's label is None if there are no groups; and in `days`, for all rows too."""

    census: Census = field(default_factory=Census)
    #: By group and part.
    counts: dict[tuple[str | None, str], BucketCounts] = field(default_factory=dict)
    days: dict[tuple[str | None, str], DaySums] = field(default_factory=dict)
    #: By group: the sums of each of `CLASS_MEANS` to the powers 0, 1 and 2, times each term.
    means: Totals = field(default_factory=Totals)
    #: The `cost_counts`.
    costs: Totals = field(default_factory=Totals)
    features: dict[str, ValueCounts] = field(default_factory=dict)
    #: Chosen by their scores, and by any column of persons.
    witnesses: Witnesses = field(default_factory=Witnesses)
    persons: Witnesses = field(default_factory=Witnesses)

    def add(self, other: "Tally") -> None:
        for name in "census", "means", "costs", "witnesses", "persons":
            getattr(self, name).add(getattr(other, name))
        for name, empty in ("counts", BucketCounts), ("days", DaySums), ("features", ValueCounts):
            for key, own in getattr(other, name).items():
                getattr(self, name).setdefault(key, empty()).add(own)
        check_groups(len({label for label, _ in self.counts}))

    def pack(self) -> None:
        """So that little travels."""
        for counts in self.counts.values():
            counts.buckets()


def tally_rows(table: pd.DataFrame, request: Request) -> Tally:
    tally = Tally()
    if (batch := batch_of(table, request, tally.census)) is None:
        return tally
    terms, groups = Terms.of(batch, request.design), dict(batch.groups(request.group))
    for label, which in groups.items():
        own = terms.take(which)
        for name, (scores, events) in batch.parts.items():
            tally.counts[label, name] = _count(scores[which], events[which], own, request)
        if batch.classes is not None:
            rows = batch.classes.take(which)
            values = np.array([of(rows) for of in CLASS_MEANS.values()], float)
            weights = or_ones(own.weights, len(rows))
            powers = np.array([np.ones_like(values), values, values**2])
            tally.means[label] = powers @ np.transpose([weights, weights, *own.further])
    if request.date is not None:
        _count_days(tally, batch, terms, groups, request)
    scores, events = batch.parts[request.parts[0]]
    if batch.costs and batch.costs.varying:
        tally.costs.update(cost_counts(batch.costs, events))
    tally.features = {
        n: ValueCounts.of(batch.columns[n], batch.frequencies) for n in request.features
    }
    if request.design.needs_ids:
        tally.witnesses = Witnesses.of(scores, scores, events, batch.frequencies)
    if request.person is not None:
        has = (ids := batch.columns[request.person]).notna().to_numpy()
        tally.persons = Witnesses.of(ids[has], scores[has], events[has], None)
    return tally


def _count_days(
    tally: Tally,
    batch: Batch,
    terms: Terms,
    groups: dict[str | None, Indices | slice],
    request: Request,
) -> None:
    codes, days = day_codes(batch.columns[request.date or ""])
    for label, which in ({None: slice(None)} | groups).items():
        own = terms.take(which)
        for name, (scores, events) in batch.parts.items():
            rows = codes[which], scores[which], events[which], own
            sums = day_sums(*rows, request.cuts, by_bucket=label is None)
            filled = np.flatnonzero(sums.any(axis=(1, 2, 3)))
            tally.days[label, name] = DaySums([days[i] for i in filled], sums[filled])


def _by_outcome(scores: Floats, events: Flags, terms: Terms) -> list[tuple[Floats, Terms]]:
    """The sorted scores of non-events and of events, with their terms."""
    # With the outcome in the sign bit, one sort of whole numbers does both.
    keys = events.astype(np.uint64)
    keys <<= _SIGN_BIT
    keys |= scores.view(np.uint64)
    if terms.weights is None:
        keys.sort()
    else:
        order = keys.argsort()
        keys, terms = keys[order], terms.take(order)
    cut, ordered = len(keys) - np.count_nonzero(events), keys.view(float)
    np.negative(ordered[cut:], out=ordered[cut:])
    return [(ordered[side], terms.take(side)) for side in (slice(cut), slice(cut, None))]


def _count(scores: Floats, events: Flags, terms: Terms, request: Request) -> BucketCounts:
    counts = BucketCounts()
    for outcome, (ordered, own) in enumerate(_by_outcome(scores, events, terms)):
        if not len(ordered):
            continue
        counts.tables.append(buckets_of(ordered, own, outcome, request.n_bins, request.cuts))
        for part in blocks(len(ordered)):
            each = (loss(ordered[part], outcome) for loss in LOSSES.values())
            counts.losses += [
                (x if own.weights is None else x * own.weights[part]).sum() for x in each
            ]
    return counts

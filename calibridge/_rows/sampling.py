"""From what a user says of how rows were sampled to checked rows."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from calibridge._errors import InputError
from calibridge._numerics.arrays import Counts, Floats, Indices
from calibridge._rows import checks
from calibridge._rows.design import Design, WeightKind
from calibridge._rows.follow_up import followed_to
from calibridge._rows.labels import code_clusters
from calibridge._rows.outcomes import encode_outcomes
from calibridge._rows.rows import Rows
from calibridge._rows.units import product


@dataclass(frozen=True)
class Sampling:
    """Checked columns that hold for every row, from which any group gets its own design."""

    #: Whether the event was seen at any time.
    events: Counts
    weight: Floats | None = None
    sampling_weight: Floats | None = None
    clusters: Indices | None = None
    follow_up: Floats | None = None
    horizon: float | None = None

    def __post_init__(self) -> None:
        if self.clusters is not None and not self.clusters.any():
            raise InputError(
                "cluster (--cluster) has the same label in every row, and one cluster gives no "
                "measure of uncertainty."
            )

    def counted(self, which: Indices | slice = slice(None)) -> Indices | slice:
        """These rows, less any of weight 0."""
        for column in (self.weight, self.sampling_weight):
            if column is not None and not column[which].all():
                which = np.arange(len(column))[which][column[which] > 0]
        return which

    def rows(self, scores: Floats, which: Indices | slice = slice(None)) -> Rows:
        which = self.counted(which)
        if not len(outcomes := self.events[which]):
            raise InputError("Every row has a weight of 0.")
        design = self._design(which)
        if self.follow_up is None or self.horizon is None:
            return Rows(scores[which], outcomes, design)
        times = self.follow_up[which]
        follow_up = followed_to(self.horizon, times, outcomes, design.weights)
        return Rows(scores[which], outcomes * (times <= self.horizon), design, follow_up)

    def _design(self, which: Indices | slice) -> Design:
        design = Design(self.weight, self.sampling_weight, self.clusters, self.weight_kind)
        design = design.take(which)
        if design.frequencies is not None and design.kind == "shares":
            design = replace(design, frequencies=design.frequencies / design.frequencies.mean())
        if design.sampling_weights is None:
            return design
        # They are scaled to sum to the cases, which windows of rows are counted in.
        scaled = design.sampling_weights / design.sampling_weights.max()
        cases = len(scaled) if design.cases is None else design.cases.sum()
        scaled *= cases / product(scaled, design.frequencies).sum()
        return replace(design, sampling_weights=scaled)

    @cached_property
    def weight_kind(self) -> WeightKind:
        if self.weight is None or not (self.weight % 1).any():
            return "cases"
        return "shares" if self.weight.sum() < np.count_nonzero(self.weight) else "fractions"


def as_horizon(horizon: float | None, follow_up: object) -> float | None:
    if (horizon is None) != (follow_up is None):
        raise InputError("follow_up and horizon (--follow-up, --horizon) go together: give both.")
    return None if horizon is None else checks.as_positive(horizon, "horizon")


def as_times(values: ArrayLike, name: str) -> Floats:
    times = checks.as_numbers(values, name)
    if negative := np.count_nonzero(times < 0):
        raise InputError(f"{name} has {checks.count(negative, 'negative time')}.")
    return times


def sampled_rows(
    y: ArrayLike,
    p: ArrayLike,
    pos_label: Hashable | None,
    sample_weight: ArrayLike | None,
    sampling_weight: ArrayLike | None,
    cluster: ArrayLike | None,
    follow_up: ArrayLike | None,
    horizon: float | None,
    *,
    any_range: bool = False,
) -> Rows:
    """Check the arrays of a public function."""
    horizon = as_horizon(horizon, follow_up)
    columns = {
        "y": encode_outcomes(y, pos_label, "y")[0],
        "p": checks.as_scores(p, "p", any_range=any_range),
    }
    optional: list[tuple[str, Any, Any]] = [
        ("sample_weight", sample_weight, checks.as_weights),
        ("sampling_weight", sampling_weight, checks.as_weights),
        ("cluster", cluster, lambda labels, _: code_clusters([labels])),
        ("follow_up", follow_up, as_times),
    ]
    columns |= {name: check(given, name) for name, given, check in optional if given is not None}
    checks.check_same_length(columns)
    weight, chance, clusters, times = (columns.get(name) for name, *_ in optional)
    return Sampling(columns["y"], weight, chance, clusters, times, horizon).rows(columns["p"])

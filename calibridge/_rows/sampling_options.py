"""Checks of what a user says of how rows were sampled and followed up."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from calibridge._errors import InputError
from calibridge._numerics.arrays import Floats
from calibridge._rows import checks
from calibridge._rows.class_checks import class_columns
from calibridge._rows.classes import ClassRows
from calibridge._rows.labels import code_clusters
from calibridge._rows.outcomes import encode_endings
from calibridge._rows.rows import Rows
from calibridge._rows.sampling import Sampling


def checked_timing(
    follow_up: object, horizon: object, competing: Any, censoring: str, default: str
) -> tuple[tuple[Hashable, ...], str | None]:
    """The competing labels, and the kind of censoring if there is follow-up."""
    if (horizon is None) != (follow_up is None):
        raise InputError("follow_up and horizon (--follow-up, --horizon) go together: give both.")
    labels = checks.as_list(() if competing is None else competing, "competing", may_be_empty=True)
    checks.as_choice(censoring, "censoring", ("auto", "independent", "score"))
    for name, is_given in [("competing", labels), ("censoring", censoring != default)]:
        if is_given and follow_up is None:
            raise InputError(f"{name} (--{name}) needs follow_up and horizon.")
    plain = (label.item() if isinstance(label, np.generic) else label for label in labels)
    return tuple(plain), None if follow_up is None else censoring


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
    competing: Any = None,
    censoring: str = "independent",
    *,
    any_range: bool = False,
) -> Rows:
    """Check the arrays of a public function."""
    competing, kind = checked_timing(follow_up, horizon, competing, censoring, "independent")
    horizon = None if horizon is None else checks.as_positive(horizon, "horizon")
    events, _, competes = encode_endings(y, pos_label, "y", competing)
    columns = {"y": events, "p": checks.as_scores(p, "p", any_range=any_range)}
    design = sample_weight, sampling_weight, cluster, follow_up
    sampling = replace(_sampling(columns, *design), horizon=horizon, competing=competes)
    if kind != "independent":
        sampling = sampling.for_rivals([columns["p"]], kind)
    return sampling.rows(columns["p"])


def sampled_class_rows(
    y: ArrayLike, p: ArrayLike, classes: Any, *design: ArrayLike | None
) -> ClassRows:
    """As `sampled_rows`, for a matrix. `design` is as for `_sampling`."""
    outcomes, matrix, _ = class_columns(y, p, "p", classes)
    return cast(ClassRows, _sampling({"y": outcomes}, *design).rows(matrix))


def _sampling(
    columns: dict[str, Any],
    sample_weight: ArrayLike | None = None,
    sampling_weight: ArrayLike | None = None,
    cluster: ArrayLike | None = None,
    follow_up: ArrayLike | None = None,
) -> Sampling:
    optional: list[tuple[str, Any, Any]] = [
        ("sample_weight", sample_weight, checks.as_weights),
        ("sampling_weight", sampling_weight, checks.as_weights),
        ("cluster", cluster, lambda labels, _: code_clusters([labels])),
        ("follow_up", follow_up, as_times),
    ]
    found = {name: check(given, name) for name, given, check in optional if given is not None}
    checks.check_same_length(columns | found)
    weight, chance, clusters, times = (found.get(name) for name, *_ in optional)
    return Sampling(columns["y"], weight, chance, clusters, times)

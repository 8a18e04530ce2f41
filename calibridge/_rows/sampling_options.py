"""Checks of what a user says of how rows were sampled and followed up."""

import re
from collections.abc import Hashable
from dataclasses import replace
from datetime import timedelta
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

#: As pandas and `apply` write one.
_DURATION = r"-?[\d.]+ days?(,? .*)?|\d+:\d\d:[\d.]+"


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


def unit_of(*horizons: object) -> str | None:
    return "days" if any(isinstance(h, timedelta | np.timedelta64) for h in horizons) else None


def as_horizon(time: Any, name: str = "horizon") -> float:
    return checks.as_positive(in_days([time], name)[0][0] if unit_of(time) else time, name)


def in_days(times: Any, name: str, horizon_unit: str | None = None) -> tuple[Any, str | None]:
    """Durations as days, and that unit. Other times stay as they are, and have none."""
    import pandas as pd

    given = pd.Series(checks.as_column(times, name)).infer_objects()
    if given.dtype.kind == "m" or (
        given.dtype.kind == "O" and re.fullmatch(_DURATION, str(given.iloc[0]))
    ):
        if (wrong := (durations := pd.to_timedelta(given, errors="coerce")).isna()).any():
            raise InputError(f"{name} must hold durations, but has {given[wrong].iloc[0]!r}.")
        return (durations / pd.Timedelta(days=1)).to_numpy(), "days"
    if horizon_unit:
        raise InputError(f"horizon is a duration, but {name} is not. Give a number in its units.")
    return times, None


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
    censoring: str = "auto",
    *,
    any_range: bool = False,
) -> Rows:
    """Check the arrays of a public function."""
    idle = "independent" if censoring == "independent" else "auto"  # neither needs follow_up
    competing, kind = checked_timing(follow_up, horizon, competing, censoring, idle)
    if horizon is not None:
        follow_up = in_days(follow_up, "follow_up", unit_of(horizon))[0]
        horizon = as_horizon(horizon)
    events, _, competes = encode_endings(
        y, pos_label, "y", competing, "arrays" if horizon is None else "follow_up"
    )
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
    return cast(ClassRows, _sampling({"y": outcomes, "p": matrix}, *design).rows(matrix))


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
    return Sampling(columns["y"], weight, chance, clusters, times).numbered(columns["p"])

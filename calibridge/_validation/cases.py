"""Seeded, awkward inputs; and simpler forms of one.

A record holds the hash of each generated case, so a change to them needs a new record format.
"""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

from calibridge._numerics.arrays import Floats, Indices
from calibridge._validation.inputs import Inputs

_SCORE_KINDS = ("tied", "ends", "rare", "few", "smooth", "rounded", "extreme", "sorted", "mixed")
_TABLE_KINDS = ("missing", "ties", "few", "one level", "reordered", "rounded", "mixed")
_MOST_ROWS = 400


def awkward_case(inputs: Inputs, seed: int) -> Inputs:
    if inputs.data is not None:
        return _awkward_table(inputs, seed).keyed()
    # The last bit of a drawn score can depend on the machine, so the key leaves it out.
    return _awkward_scores(seed).keyed("<f4")


def _awkward_scores(seed: int) -> Inputs:
    """Outcomes of both classes, and their scores. The kinds take turns."""
    random, kind = np.random.default_rng(seed), _SCORE_KINDS[seed % len(_SCORE_KINDS)]
    low, high = {"few": (2, 8), "rare": (60, 400)}.get(kind, (8, 150))
    rows = int(random.integers(low, high))
    centre, spread = {"rare": (-5, 1), "extreme": (0, 5)}.get(kind, (0, 1.5))
    scores = expit(random.normal(centre, spread, rows))
    if kind == "tied":
        scores = random.choice(scores[: random.integers(1, 7)], rows)
    if kind in ("rounded", "mixed"):  # onto the edges of bins, and common cut-offs
        scores = scores.round(int(random.integers(1, 3)))
    if kind == "sorted":
        scores = np.sort(scores)[:: random.choice([-1, 1])].copy()
    obs = (random.random(rows) < scores ** random.uniform(0.6, 1.6)).astype(float)
    if kind in ("ends", "mixed"):
        ends = random.choice(rows, random.integers(2, rows // 2), replace=False)
        # Certainty is right in some sets, and wrong by chance in the others.
        scores[ends] = obs[ends] if random.random() < 0.5 else random.integers(0, 2, len(ends))
    if obs.min() == obs.max():
        obs[random.integers(rows)] = 1 - obs[0]
    return Inputs({"obs": obs, "scores": scores})


def _awkward_table(inputs: Inputs, seed: int) -> Inputs:
    """Some of the user's rows, with some of the columns made awkward in one way."""
    # NumPy promises that this generator's draws never change.
    random, kind = np.random.RandomState(seed), _TABLE_KINDS[seed % len(_TABLE_KINDS)]
    low, high = {"few": (1, 7), "reordered": (_MOST_ROWS, _MOST_ROWS)}.get(kind, (20, 150))
    rows = random.permutation(len(inputs))[: random.randint(low, high + 1)]
    if kind in ("ties", "mixed"):
        rows = random.choice(rows, len(rows))
    if not inputs.take(rows).has_both_classes:
        obs = inputs.vectors["obs"]
        rows = np.append(rows, np.flatnonzero(obs != obs[rows[0]])[:1])
    case = inputs.take(rows if kind == "reordered" else np.sort(rows))
    assert case.data is not None
    free = [name for name in case.data if name not in case.behind_vectors]
    columns: dict[Hashable, pd.Series] = {}
    for i in random.permutation(len(free))[: random.randint(1, len(free) + 1) if free else 0]:
        column, size = case.data[free[i]], len(case)
        if kind in ("ties", "one level"):
            pool = random.randint(size, size=1 if kind == "one level" else random.randint(2, 6))
            column = column.iloc[random.choice(pool, size)]
        if kind in ("rounded", "mixed") and column.dtype.kind == "f":
            rounded = _rounded(column.to_numpy(float, na_value=np.nan), random.randint(1, 3))
            column = pd.Series(rounded, dtype=column.dtype)
        if kind in ("missing", "mixed"):
            gaps = random.randint(size, size=random.randint(1, 2 + size // 5))
            column = column.mask(np.isin(np.arange(size), gaps))
        columns[free[i]] = column
    return case.with_columns(columns)


def _rounded(values: Floats, digits: int) -> Floats:
    return np.array([float(f"{value:.{digits}g}") for value in values])


def _without_some(size: int) -> Iterator[Indices]:
    """What is left of the positions without a half of them, then a quarter, and so on."""
    step = size
    while step > 1:
        step = (step + 1) // 2
        for start in range(0, size, step):
            yield np.delete(np.arange(size), slice(start, start + step))


def narrower(case: Inputs) -> Iterator[Inputs]:
    if case.data is not None:
        for kept in _without_some(case.data.shape[1]):
            yield replace(case, data=case.data.iloc[:, kept], precision="")


def simpler(case: Inputs) -> Iterator[Inputs]:
    """Fewer rows, and then fewer digits. Both classes stay, lest another fault take over."""
    fewer = map(case.take, _without_some(len(case)))
    yield from (candidate for candidate in fewer if candidate.has_both_classes)
    columns = case.for_r.get("data", {}).get("columns", [])
    numbers = [*case.vectors.values(), *(c["values"] for c in columns if c["class"] == "numeric")]
    fractions = np.unique([x for values in numbers for x in values if abs(np.modf(x)[0]) > 0])
    # All the fractions at once, and then each distinct one, so that ties stay ties.
    for chosen in (fractions, *fractions[:, None]):
        for digits in (1, 2, 3, 6):
            if (_rounded(chosen, digits) != chosen).any():
                yield case.with_numbers(partial(_shortened, chosen, digits))


def _shortened(chosen: Floats, digits: int, values: Floats) -> Floats:
    return np.where(np.isin(values, chosen), _rounded(values, digits), values)

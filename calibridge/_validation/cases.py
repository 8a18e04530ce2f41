"""Seeded, awkward inputs.

A record holds the hash of each generated case, so a change to them needs a new record format. They
are drawn by ``RandomState``, whose stream NumPy promises to keep.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator, RandomState
from scipy.special import expit

from calibridge._numerics.arrays import Indices
from calibridge._validation.crossing import rounded
from calibridge._validation.inputs import Frame, Inputs

_SCORE_KINDS = ("tied", "ends", "rare", "few", "smooth", "rounded", "extreme", "sorted", "mixed")
_TABLE_KINDS = ("missing", "ties", "few", "one level", "reordered", "rounded", "mixed")
_MOST_ROWS = 400
#: How many ways of joining a further table are kept open, and how many rows join in none.
_MOST_LINKS, _STRAYS = 3, 5
#: A further table's column, and the earlier table and column that it may be joined to.
Link = tuple[Hashable, str, Hashable]


def awkward_cases(
    given: Inputs, number: int, min_rows: int = 0, record_version: int | None = None
) -> Iterator[Inputs]:
    """Records of version 1 drew their scores from NumPy's ``default_rng``."""
    links = _links(given)
    for seed in range(number):
        random, kind = RandomState(seed), _TABLE_KINDS[seed % len(_TABLE_KINDS)]
        if given.lead:
            case = _awkward_lead(given, random, kind, min_rows)
        else:
            drawn = np.random.default_rng(seed) if record_version == 1 else random
            case = replace(given, vectors=_awkward_scores(drawn, seed, min_rows))
        for name in (name for name in given.frames if name != given.lead):
            rows = _joining_rows(case, name, links[name], random)
            case = case.with_frames({name: _awkward_further(case.frames[name], rows, random, kind)})
        # The last bit of a drawn score can depend on the machine, so the key leaves it out.
        yield case.keyed("<f8" if given.lead else "<f4")


def _awkward_scores(
    random: Generator | RandomState, seed: int, min_rows: int
) -> dict[str, np.ndarray]:
    """Outcomes of both classes, and their scores. The kinds take turns."""
    kind = _SCORE_KINDS[seed % len(_SCORE_KINDS)]
    integers = random.integers if isinstance(random, Generator) else random.randint
    low, high = {"few": (2, 8), "rare": (60, 400)}.get(kind, (8, 150))
    rows = max(int(integers(low, high)), min_rows)
    centre, spread = {"rare": (-5, 1), "extreme": (0, 5)}.get(kind, (0, 1.5))
    scores = expit(random.normal(centre, spread, rows))
    if kind == "tied":
        scores = random.choice(scores[: integers(1, 7)], rows)
    if kind in ("rounded", "mixed"):  # onto the edges of bins, and common cut-offs
        scores = scores.round(int(integers(1, 3)))
    if kind == "sorted":
        scores = np.sort(scores)[:: random.choice([-1, 1])].copy()
    obs = (random.random(rows) < scores ** random.uniform(0.6, 1.6)).astype(float)
    if kind in ("ends", "mixed"):
        ends = random.choice(rows, integers(2, rows // 2), replace=False)
        # Certainty is right in some sets, and wrong by chance in the others.
        scores[ends] = obs[ends] if random.random() < 0.5 else integers(0, 2, len(ends))
    if obs.min() == obs.max():
        obs[integers(rows)] = 1 - obs[0]
    return {"obs": obs, "scores": scores}


def _awkward_lead(given: Inputs, random: RandomState, kind: str, min_rows: int) -> Inputs:
    """Some of the user's rows, with some of the columns made awkward in one way."""
    assert given.lead
    low, high = {"few": (1, 7), "reordered": (_MOST_ROWS, _MOST_ROWS)}.get(kind, (20, 150))
    rows = random.permutation(len(given))[: max(random.randint(low, high + 1), min_rows)]
    if kind in ("ties", "mixed"):
        rows = random.choice(rows, len(rows))
    if not given.take(rows).has_both_classes:
        obs = given.vectors["obs"]
        rows = np.append(rows, np.flatnonzero(obs != obs[rows[0]])[:1])
    case = given.take(rows if kind == "reordered" else np.sort(rows))
    frame = _awkward_columns(case.frames[given.lead], random, kind, case.behind_vectors)
    return case.with_frames({given.lead: frame})


def _awkward_further(frame: Frame, rows: Indices, random: RandomState, kind: str) -> Frame:
    """In half of the cases it has rows lost, repeated or reordered, and awkward columns too."""
    if random.random() < 0.5 or not len(rows):
        return frame.take(rows)
    repeats = kind in ("ties", "mixed")
    kept = random.choice(rows, len(rows) if repeats else max(len(rows) * 4 // 5, 1), repeats)
    return _awkward_columns(
        frame.take(kept if kind == "reordered" else np.sort(kept)), random, kind
    )


def _awkward_columns(
    frame: Frame, random: RandomState, kind: str, fixed: tuple[Hashable, ...] = ()
) -> Frame:
    free = [name for name in frame.table if name not in fixed]
    columns: dict[Hashable, pd.Series] = {}
    for i in random.permutation(len(free))[: random.randint(1, len(free) + 1) if free else 0]:
        column, size = frame.table[free[i]], len(frame)
        if kind in ("ties", "one level"):
            pool = random.randint(size, size=1 if kind == "one level" else random.randint(2, 6))
            column = column.iloc[random.choice(pool, size)]
        if kind in ("rounded", "mixed") and column.dtype.kind == "f":
            shorter = rounded(column.to_numpy(float, na_value=np.nan), random.randint(1, 3))
            column = pd.Series(shorter, dtype=column.dtype)
        if kind in ("missing", "mixed"):
            gaps = random.randint(size, size=random.randint(1, 2 + size // 5))
            column = column.mask(np.isin(np.arange(size), gaps))
        columns[free[i]] = column
    return frame.with_columns(columns)


def _links(given: Inputs) -> dict[str, list[Link]]:
    """For each table, the columns that share the most values with one of an earlier table.

    Samples of two long tables, drawn apart, would seldom have a row to join.
    """
    links, earlier = defaultdict[str, list[Link]](list), dict[tuple[str, Hashable], set[Any]]()
    for name, frame in given.frames.items() if len(given.frames) > 1 else ():
        own = {
            column: set(values.dropna())
            for column, values in frame.table.items()
            if values.dtype.kind != "f" or not (values > np.floor(values)).any()
        }
        shared = Counter[Link]()
        for (column, values), (other, others) in product(own.items(), earlier.items()):
            shared[column, *other] = len(values & others) * (3 if column == other[1] else 1)
        links[name] = [link for link, _ in (+shared).most_common(_MOST_LINKS)]
        earlier |= {(name, column): values for column, values in own.items()}
    return links


def _joining_rows(case: Inputs, name: str, links: list[Link], random: RandomState) -> Indices:
    table = case.frames[name].table
    rows = random.permutation(len(table))
    chosen = [rows[: _STRAYS if links and len(table) > _MOST_ROWS else _MOST_ROWS]]
    for column, other, its_column in links:
        joins = table[column].isin(case.frames[other].table[its_column].dropna()).to_numpy()
        chosen.append(rows[joins[rows]][:_MOST_ROWS])
    return np.unique(np.concatenate(chosen))

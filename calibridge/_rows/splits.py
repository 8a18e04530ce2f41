"""Seeded folds and splits, which keep clusters whole and give each part its share of events."""

import math
from dataclasses import replace

import numpy as np

from calibridge._errors import InputError
from calibridge._numerics.arrays import Counts, Indices
from calibridge._rows.design import Design

FOLDS = 5
MOST_ATTEMPTS = 2000


def draw_folds(
    design: Design, outcomes: Counts, generator: np.random.Generator
) -> tuple[Indices, Design, Indices]:
    """The row that each piece comes from, the pieces' design, and each piece's fold.

    A piece is a row, or those of its independent cases that fell in one fold.
    """
    rows = np.arange(len(outcomes))
    folds = deal_rows(design, outcomes, generator, FOLDS)
    if design.cases is None or design.kept_together is not None:
        return rows, design, folds
    cases = generator.multinomial(design.cases.astype(np.int64), [1 / FOLDS] * FOLDS).T
    folds, rows = cases.nonzero()
    pieces, counts = design.take(rows), cases[folds, rows].astype(float)
    if pieces.alike is None:
        return rows, replace(pieces, frequencies=counts), folds
    return (
        rows,
        replace(pieces, frequencies=counts / pieces.alike * pieces.frequencies, alike=counts),
        folds,
    )


def deal_rows(
    design: Design, outcomes: Counts, generator: np.random.Generator, count: int
) -> Indices:
    """Each row's fold, of so many."""
    codes = design.kept_together
    strata = outcomes if codes is None else np.bincount(codes, outcomes) > 0
    shuffled = generator.permutation(len(strata))
    folds = np.empty(len(strata), dtype=np.intp)
    folds[shuffled[strata[shuffled].argsort(kind="stable")]] = np.arange(len(strata)) % count
    return folds if codes is None else folds[codes]


def draw_split(
    design: Design, outcomes: Counts, shares: tuple[float, ...], seed: int
) -> list[Indices]:
    """Parts of the rows in these shares."""
    if design.cluster_codes is not None:
        return _split_clusters(design.cluster_codes, outcomes, shares, seed)
    parts, rest = [], np.arange(len(outcomes))
    for i, share in enumerate(shares[:-1]):
        size = share / round(sum(shares[i:]), 9)
        part, rest = (rest[side] for side in split_in_two(outcomes[rest], size, seed))
        parts.append(part)
    return [*parts, rest]


def _split_clusters(
    codes: Indices, outcomes: Counts, shares: tuple[float, ...], seed: int
) -> list[Indices]:
    """Those with and those without events are each split in the wanted shares."""
    draw, cuts = np.random.default_rng(seed), np.cumsum(shares[:-1]).round(9)
    rows, has_events = np.bincount(codes), np.bincount(codes, outcomes) > 0
    for _ in range(MOST_ATTEMPTS):
        part = np.empty(len(rows), dtype=np.intp)
        for stratum in (has_events, ~has_events):
            order = draw.permutation(stratum.nonzero()[0])
            midpoints = (rows[order].cumsum() - rows[order] / 2) / (rows[order].sum() or 1)
            part[order] = cuts.searchsorted(midpoints)
        if np.bincount(2 * part[codes] + outcomes, minlength=2 * len(shares)).all():
            return [(part[codes] == which).nonzero()[0] for which in range(len(shares))]
    raise InputError(
        f"The {len(rows):,} clusters or groups are too few or too uneven to give each of the "
        f"{len(shares)} splits both classes."
    )


def split_in_two(outcomes: Counts, share: float, seed: int) -> tuple[Indices, Indices]:
    """The very split of scikit-learn's stratified ``train_test_split``, in far less time."""
    stream = np.random.RandomState(seed)
    classes = [np.flatnonzero(outcomes == value) for value in (0, 1)]
    sizes, wanted = np.array([len(rows) for rows in classes]), math.floor(share * len(outcomes))
    taken = _apportion(sizes, wanted, stream)
    _apportion(sizes - taken, len(outcomes) - wanted, stream)  # round-off can cost it a draw
    cut = [np.split(stream.permutation(rows), [n]) for rows, n in zip(classes, taken, strict=True)]
    first, rest = (stream.permutation(np.concatenate(side)) for side in zip(*cut, strict=True))
    return first, rest


def _apportion(sizes: Indices, wanted: int, stream: np.random.RandomState) -> Indices:
    """Between two classes by the larger remainder, or by lot if those are equal."""
    quotas = sizes / sizes.sum() * wanted
    counts, remainders = quotas.astype(np.intp), quotas % 1
    if short := wanted - counts.sum():
        order = stream.permutation(2) if remainders[0] == remainders[1] else (-remainders).argsort()
        counts[order[:short]] += 1
    return counts

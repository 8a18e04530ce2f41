"""The very split of scikit-learn's stratified ``train_test_split``, in a fraction of its time."""

import math

import numpy as np

from calibridge._numerics.arrays import Counts, Indices


def split_in_two(outcomes: Counts, share: float, seed: int) -> tuple[Indices, Indices]:
    """This share of the rows and the rest, each shuffled. The order of the draws is fixed."""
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

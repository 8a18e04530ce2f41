"""The few segments that tell most of what a correction does."""

from collections.abc import Iterator

import numpy as np

from calibridge._numerics.arrays import Flags, Floats
from calibridge._numerics.boosting import Codes, Trees
from calibridge._rows.units import or_ones
from calibridge._rules.coded_features import CodedFeatures
from calibridge._rules.correction import Segment

#: The segments come from the first trees, and are judged on no more rows than this.
_TREES, _ROWS = 12, 30_000
#: Each must account for this share of the correction's variance.
_MOST_TOLD, _LEAST_TOLD = 5, 0.04
#: What a segment of two features is worth, beside one of a single feature that explains as much.
_OF_A_PAIR = 0.7
#: A column's place, and its cells.
Side = tuple[int, Flags]


def largest(
    added: Floats, rounds: list[Trees], coded: CodedFeatures, weights: Floats | None, p: Floats
) -> Iterator[Segment]:
    """The trees overlap, so no leaf says what a row gets. These segments are picked one by one, as
    those that best part what is left of the sum that was `added`. None has over half of the rows.
    """
    some = np.arange(0, len(p), len(p) // _ROWS + 1)
    codes, cells = coded.codes[:, some], [*coded.cells.values()]
    added, weights, p = added[some], or_ones(weights, len(p))[some], p[some]
    segments = list(_segments(rounds[:_TREES], coded))
    members = np.array([_rows_in(sides, codes) for sides in segments])
    information = weights * p * (1 - p) / (weights @ (p * (1 - p)))
    sizes, shares = members @ information, members @ weights / weights.sum()
    worth = _OF_A_PAIR ** np.array([*map(len, segments)]) * (shares <= 0.5) * (sizes > 0)
    left = added - information @ added
    least = _LEAST_TOLD * information @ left**2
    for _ in range(_MOST_TOLD):
        differences = members @ (information * left) / (sizes * (1 - sizes) + 1e-12)
        explained = differences**2 * sizes * (1 - sizes) * worth
        if explained[best := explained.argmax()] <= least:
            return
        where = " and ".join(cells[at].words(of) for at, of in segments[best])
        odds = np.exp(np.average(added, weights=weights * members[best]))
        yield Segment(where, float(shares[best]), float(odds))
        left = left - differences[best] * (members[best] - sizes[best])
        worth[(members == members[best]).all(axis=1)] = 0


def _rows_in(sides: list[Side], codes: Codes) -> Flags:
    held: list[Flags] = [cells.take(codes[column]) for column, cells in sides]
    return np.logical_and.reduce(held)


def _segments(rounds: list[Trees], coded: CodedFeatures) -> Iterator[list[Side]]:
    """Each side of each split, and each leaf."""
    cells = [*coded.cells.values()]

    def sides(split: int) -> list[Side]:
        column, first, last = (int(of[split]) for of in coded.splits)
        own, places = cells[column], np.arange(len(cells[column].sizes))
        segment = (places >= first) & (places <= last)
        is_band = own.is_ordered and first > 0 and last < len(own.tops) - 1
        # What lies on both sides of a narrow band makes no plain segment.
        is_plain = not is_band or 2 * own.sizes[segment].sum() > own.sizes.sum()
        return [(column, segment), (column, own.opposite(segment) & is_plain)]

    for root, *children in (grown.splits[-1] for grown in rounds):
        for outer, child in zip(sides(root), children, strict=True):
            yield [outer]
            for inner in sides(child):
                yield [inner]
                if inner[0] != outer[0]:
                    yield [outer, inner]
                elif cells[outer[0]].is_ordered:
                    yield [(outer[0], outer[1] & inner[1])]

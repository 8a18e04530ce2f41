"""`FaceValue` under costs by row, from sums over independent rows that were never held together.

A row's ratio goes on a grid that is fixed beforehand, and is as fine as its curve's.
"""

from typing import Any

import numpy as np

from calibridge._decisions.costs import Costs
from calibridge._decisions.face_value import FaceValue, decided_by_row
from calibridge._decisions.stakes import Stakes
from calibridge._numerics.arrays import Floats
from calibridge._numerics.bit_grid import BitGrid
from calibridge._rows.rows import Rows
from calibridge._rows.units import or_ones

#: Before the total weight and the cells come three costs, nine sums of prices and four of outlays.
_COSTS, _PRICES, _OUTLAYS = slice(3), slice(3, 12), slice(12, 16)


def _grid(curve: Floats) -> BitGrid:
    return BitGrid(1e-9, 1e9, 4 * len(curve))


def stake_sums(rows: Rows, curve: Floats, costs: Costs) -> Floats:
    """They add up over the parts of a table. `curve` is from `risks_on_grid`."""
    found, grid = decided_by_row(rows, curve, costs), _grid(curve)
    weights, each = or_ones(rows.weights, len(rows)), or_ones(rows.design.case_weights, len(rows))
    outlays, squared = found.ledger.outlays, weights * each
    of_outlays = [weights @ outlays, squared.sum(), squared @ outlays, squared @ outlays**2]
    sums: list[Any] = [found.ledger.sums, found.prices.ravel(), of_outlays, [weights.sum()]]
    # The rows that recalibrating would reverse come again, in two further cells.
    moved, count = np.flatnonzero(found.is_reversed), len(grid.lowest)
    again = np.append(np.arange(len(rows)), moved)
    cells = (
        2 * np.append(grid.cells(found.ratios), count + found.acts[moved]) + rows.outcomes[again]
    )
    stakes = found.stakes
    terms = weights * stakes, squared * stakes**2, squared * stakes
    return np.concatenate(
        [*sums, *(np.bincount(cells, own[again], 2 * count + 4) for own in terms)]
    )


def summed_face_value(sums: Floats, curve: Floats, rows: Rows) -> FaceValue:
    """`rows` are merged ones of the same weights, on any scale."""
    grid, total = _grid(curve), sums[_OUTLAYS.stop]
    outlay, *powers = sums[_OUTLAYS] / [total, *[total**2] * 3]
    cells = sums[_OUTLAYS.stop + 1 :].reshape(3, -1, 2).transpose(0, 2, 1)
    cells = cells / np.array([total, total**2, total**2])[:, None, None]
    variance = max(powers[2] - 2 * outlay * powers[1] + outlay**2 * powers[0], 0)
    return FaceValue.by_row(
        sums[_PRICES].reshape(3, 3),
        grid,
        lambda scores: Stakes.of_sums(rows, scores, *cells[..., :-2]),
        Stakes.of_sums(rows, np.arange(2.0), *cells[..., -2:]),
        sums[_COSTS] / total,
        (outlay, variance),
    )

"""How many rows would settle what these rows leave open."""

import math
from typing import Any

from calibridge._findings.findings import Findings, of_model

#: So near the margin, the answer would rest on noise.
_LEAST_NARROWING = 0.3


def rows_to_reach(found: Findings, test: Any, aim: float) -> int | None:
    """For a calibrated model's upper limit to fall to `aim`."""
    table = found.follow_up
    # More rows would not narrow the part that is due to a violation of positivity.
    fixed = 0 if table is None else of_model(table, test.score)["unreached"].item()
    return _rows(test, (aim - fixed) / (test.smallest_margin - fixed or 1))


def rows_to_settle(test: Any, margin: float) -> int | None:
    """For both limits to fall on one side of the margin, if the true gap lies midway."""
    middle = (test.gap_lower + test.smallest_margin) / 2
    narrowing = abs(margin - middle) / (test.smallest_margin - middle)
    return _rows(test, narrowing) if narrowing > _LEAST_NARROWING else None


def _rows(test: Any, narrowing: float) -> int | None:
    """``2 n / narrowing²``, rounded up to two digits, since noise falls with the root of the rows.

    Without the 2, the chance would be even. With it, a single mean has nine chances in ten.
    """
    if not narrowing > 1e-6:
        return None
    rows = 2 * test.rows / narrowing**2
    unit = 10 ** math.floor(math.log10(rows) - 1)
    return math.ceil(rows / unit) * unit

"""Whether costs by row leave something to decide, and were known beforehand."""

from collections.abc import Mapping
from itertools import product
from typing import Any

import numpy as np

from calibridge._decisions.costs import Costs
from calibridge._errors import InputError
from calibridge._numerics.arrays import Flags, Floats, blocks

#: A pattern of zeros that is less likely than this is no accident.
_CHANCE = 1e-6


def cost_counts(costs: Costs, events: Flags) -> dict[str, Floats]:
    """By role, and then for all rows, the non-events and events with a cost of 0; and whether any
    row leaves something to decide, and any earns. They add up over the parts of a table.
    """
    zeros = {role: events[values == 0] for role, values in costs.varying.items()}
    found = {
        role: np.array([len(own) - (ones := np.count_nonzero(own)), ones], float)
        for role, own in (zeros | {"rows": events}).items()
    }
    is_open = any(np.any(costs.take(part).is_open) for part in blocks(len(events)))
    return found | {"open": np.array(float(is_open)), "earns": np.array(float(costs.has_earnings))}


def check_cost_counts(named: Costs, counts: Mapping[Any, Floats]) -> None:
    if not counts["open"]:
        raise InputError(
            "cost_fp must be above cost_tn, and cost_fn above cost_tp, in some row. As they are, "
            "one action is always best, whatever the score."
        )
    # A loss that was recorded afterwards would decide each row by its outcome.
    for (role, name), (own, which) in product(
        named.varying.items(), enumerate(["without", "with"])
    ):
        zeros, rows = counts[role], counts["rows"]
        is_telling = zeros[own] == rows[own] and zeros[1 - own] < rows[1 - own] / 2
        if is_telling and (zeros.sum() / rows.sum()) ** rows[own] < _CHANCE:
            raise InputError(
                f"Column {name!r} is 0 in every row {which} the event, so it tells the outcome. "
                "Give what each row would cost, as it was known when the decision was made."
            )

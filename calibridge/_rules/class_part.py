"""The policy and the part of a rule of several classes."""

from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from calibridge._errors import InputError
from calibridge._numerics.arrays import Floats
from calibridge._rules.part import RulePart
from calibridge._rules.policy import Policy

NO_SQL = "A rule of several classes cannot be written as SQL. Use apply_rule (calibridge apply)."


@dataclass(frozen=True)
class LeastCost(Policy):
    """The action with the least expected cost, by the rule's table. Of ties, the first."""

    kind, decision_type = "least_cost", object

    def acts(self, scores: Floats, probabilities: Floats, costs: Any = None) -> NDArray[Any]:
        table = np.transpose(list(costs.by_action.values()))
        # Round-off, which varies with the size of a batch, must not break a tie.
        expected, slack = probabilities @ table, 1e-13 * (probabilities @ abs(table))
        is_least = expected - slack <= (expected + slack).min(axis=1, keepdims=True)
        return np.array(list(costs.by_action), dtype=object)[is_least.argmax(axis=1)]

    def to_sql(self, *columns: Any, **named: Any) -> NoReturn:
        raise InputError(NO_SQL)

    def sentences(self, part: RulePart, where: str) -> list[str]:
        return ["Take the action with the least expected cost."]


class ClassPart(RulePart):
    """What a part says of one score's range and direction has no meaning for a matrix."""

    expected_scores = -np.inf, np.inf

    def doubts(self) -> dict[str, str]:
        return {}

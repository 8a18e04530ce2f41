"""Each kind of policy in SQL."""

import math
from collections.abc import Callable

from calibridge._decisions.costs import Costs
from calibridge._rules.policy import ByGain, ByProbability, ByRange, ByScore, Cutoff, Policy
from calibridge._sql.expressions import ONE, Sql, as_sql, case, piecewise, reusing
from calibridge._sql.text import literal

#: Gives each row the number that a function reads from its own group's policy.
Setting = Callable[[Callable[[Cutoff], float]], Sql]


def policy_sql(policy: Policy, setting: Setting, score: Sql, probability: Sql, costs: Costs) -> Sql:
    """For rows whose policies are of this one's kind. Each of the costs is an expression."""
    match policy:
        case ByRange(actions, cuts):
            names = [Sql(literal(action)) for action in actions]
            return reusing(probability, lambda p: piecewise(p, cuts, names))
        case ByScore():
            measure = score
        case ByProbability():
            measure = probability
        case ByGain():
            alarm, miss = costs.prices
            markup = setting(lambda own: vars(own)["markup"])
            alarm = alarm if markup == as_sql(1) else alarm * markup
            measure = reusing(probability, lambda p: p * miss - (ONE - p) * alarm)
        case _:
            raise NotImplementedError(policy)
    return case([(f"{measure} >= {setting(_finite_threshold)}", Sql("1"))], Sql("0"))


def _finite_threshold(policy: Cutoff) -> float:
    """SQL has no infinity, and no measure comes near this."""
    return (
        math.copysign(1e305, policy.threshold) if math.isinf(policy.threshold) else policy.threshold
    )

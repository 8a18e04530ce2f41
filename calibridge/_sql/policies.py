"""Each kind of policy in SQL."""

import math

from calibridge._decisions.costs import Costs
from calibridge._rules.policy import ByGain, ByProbability, ByRange, ByScore, Cutoff, Policy
from calibridge._sql.expressions import ONE, Sql, as_sql, case, piecewise, reusing
from calibridge._sql.text import literal


def policy_sql(policy: Policy, score: Sql, probability: Sql, costs: Costs) -> Sql:
    """Each of the costs is an expression."""
    match policy:
        case ByRange(actions, cuts):
            names = [Sql(literal(action)) for action in actions]
            return reusing(probability, lambda p: piecewise(p, cuts, names))
        case Cutoff(threshold) if math.isinf(threshold):
            return Sql("0" if threshold > 0 else "1")
        case ByScore(threshold):
            measure = score
        case ByProbability(threshold):
            measure = probability
        case ByGain(threshold, markup):
            alarm, miss = costs.prices
            alarm = alarm if markup == 1 else alarm * as_sql(markup)
            measure = reusing(probability, lambda p: p * miss - (ONE - p) * alarm)
        case _:
            raise NotImplementedError(policy)
    return case([(f"{measure} >= {as_sql(threshold)}", Sql("1"))], Sql("0"))

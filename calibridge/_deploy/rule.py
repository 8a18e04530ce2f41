"""What `fit_rule` and `load_rule` return."""

from dataclasses import dataclass
from typing import Any

from calibridge._decisions.cost_table import CostTable
from calibridge._errors import InputError
from calibridge._report.result import Summarised
from calibridge._rules.part import RulePart
from calibridge._rules.policy import cheapest_policy
from calibridge._rules.record import RuleRecord
from calibridge._sql.query import rule_sql
from calibridge._words import rule as words


@dataclass(frozen=True, eq=False)
class Rule(RuleRecord, Summarised):
    """What `fit_rule` and `load_rule` return: a calibration map, and a policy for acting on it.

    Examples
    --------
    >>> contest.rule.decide([0.01, 0.9])
    array([False,  True])
    """

    _summary = words.summary
    _main_figure = words.main_figure

    @classmethod
    def from_calibrator(
        cls,
        calibrator: Any,
        *,
        cost_fp: float | str | None = None,
        cost_fn: float | str | None = None,
        cost_tp: float | str = 0,
        cost_tn: float | str = 0,
        costs: Any = None,
        score: str = "score",
        event: str | float | bool = 1,
    ) -> "Rule":
        """The cheapest rule for a fitted calibrator's probabilities. Nothing is fitted again.

        `score` names the column that `apply_rule` and `to_sql` read. Costs are as in `fit_rule`,
        and with none the rule is a map alone.

        Examples
        --------
        >>> fitted = cb.IsotonicCalibrator().fit([0.25, 0.75], [0, 1])
        >>> cb.Rule.from_calibrator(fitted, cost_fp=1, cost_fn=1).raw_threshold
        0.5
        """
        from calibridge._rules.cost_options import as_costs
        from calibridge._rules.fit_parts import fitted_method

        if not isinstance(score, str):
            raise InputError(f"A rule takes the name of one score column; got {score!r}.")
        costs = as_costs(cost_fp, cost_fn, cost_tp, cost_tn, costs)
        costs = costs.for_event(event, []) if isinstance(costs, CostTable) else costs
        method, fitted = fitted_method(calibrator)
        part = RulePart(fitted, cheapest_policy(costs))
        part.mention_doubts()
        return cls(method, score, None, event, costs, {None: part})

    def to_sql(
        self,
        table: str,
        *,
        dialect: str | None = None,
        score: str | None = None,
        group: str | None = None,
        unseen_group: str = "refuse",
        cost_fp: str | None = None,
        cost_fn: str | None = None,
        cost_tp: str | None = None,
        cost_tn: str | None = None,
        prefix: str = "",
    ) -> str:
        """One SELECT of the table's columns, with ``probability`` and any ``decision`` added.

        Both are NULL in a row that `decide` would refuse. `table` may be ``schema.table``.
        `dialect` is "sqlite", "duckdb", "postgres", "mysql", "bigquery", "snowflake" or "spark";
        without it, the query suits the first two. The other arguments are those of `apply_rule`.
        """
        costs = {"cost_fp": cost_fp, "cost_fn": cost_fn, "cost_tp": cost_tp, "cost_tn": cost_tn}
        renamed = {"score": score, "group": group} | costs
        return rule_sql(self, table, renamed, prefix, unseen_group, dialect)

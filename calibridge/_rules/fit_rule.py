"""Fit a rule to held-out scores."""

from collections.abc import Hashable
from contextlib import nullcontext
from typing import Any

from calibridge._calibrators.fitting import as_calibrator, fit_map, method_name, takes_any_score
from calibridge._calibrators.method_table import DEFAULT_METHOD
from calibridge._cautions import caution, recorded_cautions
from calibridge._decisions.costs import Costs
from calibridge._decisions.policies import Policy
from calibridge._errors import InputError, errors_about
from calibridge._numerics.arrays import Indices
from calibridge._rows import checks
from calibridge._rules.rule import Rule, RulePart
from calibridge._tables.columns import DesignColumns, select_columns
from calibridge._tables.loading import Table
from calibridge._tables.names import Names

_FEW = 10


def fit_rule(
    data: Table,
    *,
    outcome: str,
    score: str,
    cost_fp: float,
    cost_fn: float,
    method: Any = DEFAULT_METHOD,
    cutoff: str = "bayes",
    pos_label: Hashable | None = None,
    weight: str | None = None,
    sampling_weight: str | None = None,
    cluster: Names | None = None,
    follow_up: str | None = None,
    horizon: float | None = None,
    group: str | None = None,
    drop_missing: bool = False,
) -> Rule:
    """Fit a calibration map and a cut-off to held-out scores. `save_rule` stores the result.

    Parameters
    ----------
    cost_fp, cost_fn : float
        The cost of acting on a non-event, and of missing an event.
    method : str or calibrator
        Any method name, ``"none"`` to keep the scores, or a calibrator, which is cloned.
    cutoff : {"bayes", "empirical"}
        `bayes_threshold`, or `best_threshold` on the calibrated scores.
    group : str, optional
        A column of labels. Each group gets its own map and cut-off.

    Other arguments are those of `diagnose`.

    Returns
    -------
    Rule
        With ``predict(scores)``, ``decide(scores)``, ``threshold``, ``method``, ``score``,
        ``group``, ``event``, ``cost_fp`` and ``cost_fn``.

    Examples
    --------
    >>> table = {"y": [0, 1, 0, 1] * 5, "p": [0.1, 0.2, 0.4, 0.8] * 5}
    >>> rule = cb.fit_rule(table, outcome="y", score="p", cost_fp=3, cost_fn=1, method="isotonic")
    >>> rule.threshold, rule.predict([0.3, 0.9]), rule.decide([0.3, 0.9])
    (0.75, array([0.5, 1. ]), array([False,  True]))
    """
    costs = Costs.checked(cost_fp, cost_fn)
    checks.as_choice(cutoff, "cutoff", ("bayes", "empirical"))
    calibrator = as_calibrator(method)
    if not isinstance(score, str):
        raise InputError(f"A rule takes the name of one score column; got {score!r}.")
    columns = select_columns(
        data,
        outcome=outcome,
        scores=[score],
        design=DesignColumns.checked(weight, sampling_weight, cluster, follow_up, horizon),
        group=group,
        pos_label=pos_label,
        drop_missing=drop_missing,
        any_range=takes_any_score(calibrator),
    )

    def fit_part(label: str | None, which: Indices | slice) -> RulePart:
        subject = "" if label is None else f"Group {label!r}"
        with errors_about(subject) if subject else nullcontext(), recorded_cautions(subject):
            rows = columns.rows(score, which)
            fitted = fit_map(calibrator, rows)
            if (rarer := rows.rarer_class()) < _FEW:
                caution(
                    "few_events",
                    f"The rule rests on only {rarer:.3g} of the rarer class, so it is rough.",
                )
        if cutoff == "bayes":
            return RulePart(fitted, Policy(costs.bayes_threshold))
        calibrated = rows.rescored(fitted(rows.scores))
        return RulePart(fitted, Policy(costs.best_threshold(calibrated.sorted())))

    members: dict[Any, Any] = columns.groups() or {None: slice(None)}
    parts = {label: fit_part(label, which) for label, which in members.items()}
    return Rule(method_name(calibrator), score, group, columns.event, costs, parts)

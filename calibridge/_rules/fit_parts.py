"""From checked columns, or a fitted calibrator, to the parts of a rule and what they rest on."""

from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from typing import Any

from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from calibridge._calibrators.fitting import as_calibrator, map_of, method_name
from calibridge._cautions import caution, collect_cautions, recorded_cautions
from calibridge._decisions.cost_table import CostTable
from calibridge._decisions.costs import Costs
from calibridge._errors import InputError, errors_about, is_bug
from calibridge._numerics.arrays import Indices
from calibridge._numerics.score_map import ScoreMap
from calibridge._rules.basis import Basis, Origin
from calibridge._rules.cost_options import row_costs
from calibridge._rules.part import RulePart
from calibridge._rules.performance import cross_validate
from calibridge._rules.procedure import CostedRows, Procedure, odds_ratio_for
from calibridge._rules.streamed import for_single_rows
from calibridge._streaming.table import StreamedTable
from calibridge._tables.columns import Columns

_FEW = 10


def fit_parts(
    procedure: Procedure,
    columns: Columns,
    costs: Costs | CostTable | None,
    origin: Origin,
    streamed: StreamedTable | None,
) -> tuple[dict[str | None, RulePart], Origin]:
    """By group, with the pooled part under None; and the origin, with what the fit showed."""
    (score,), groups, labels = columns.scores, columns.groups(), columns.group_labels
    limits, are_shared = procedure.constraints.limits, procedure.constraints.are_shared
    parts: dict[str | None, RulePart] = {}
    is_binary = columns.scores[score].ndim == 1
    scarce = "of the rarer class" if is_binary else "rows with a wrong top label, or a right one"

    filled = row_costs(costs, columns) if isinstance(costs, Costs) else costs

    def costed(which: Indices | slice) -> CostedRows:
        own = filled and filled.take(columns.sampling.counted(which))
        return CostedRows(columns.rows(score, which), own)

    def add(label: str | None, part: RulePart, given: CostedRows) -> None:
        if (rarer := given.rows.rarer_class()) < _FEW:
            caution("few_events", f"The rule rests on only {rarer:.3g} {scarce}, so it is rough.")
        part.mention_doubts()
        if streamed is not None:
            part = for_single_rows(part, streamed, score, label, has_limits=bool(limits))
        parts[label] = part

    grouped = pooled = costed(slice(None))
    if origin.prevalence is not None:
        procedure = replace(procedure, odds_ratio=odds_ratio_for(origin.prevalence, pooled.rows))
    if columns.group_codes is not None:
        grouped = replace(pooled, groups=columns.group_codes[columns.sampling.counted()])
        procedure = replace(procedure, labels=labels, parts=1 if are_shared else len(groups))
    with recorded_cautions() as notes:
        shared = procedure.fit_groups(grouped) if are_shared else {}
        for label, which in groups.items():
            with errors_about(subject := f"Group {label!r}"), recorded_cautions(subject):
                own = costed(which)
                add(label, shared[labels.index(label)] if shared else procedure.fit(own), own)
        if not groups:
            add(None, procedure.fit(pooled), pooled)
    # Groups that can each keep to the constraints may be unable to with one cut-off.
    with suppress(InputError), collect_cautions():
        if shared:
            part = procedure.mapped(pooled.rows, Basis.of(pooled.rows))
            add(None, replace(part, policy=next(iter(shared.values())).policy), pooled)
        elif groups:
            add(None, replace(procedure, parts=1).fit(pooled), pooled)
    unused = "\n".join(text for code, text in notes if code == "tied_scores") or None
    by_code = {code: parts[label] for code, label in enumerate(labels or [None]) if label in parts}
    return parts, _measured(replace(origin, unused=unused), procedure, grouped, by_code)


def _measured(
    origin: Origin, procedure: Procedure, given: CostedRows, parts: dict[int, RulePart]
) -> Origin:
    """With the rule's performance. The rule stands even if that cannot be measured."""
    try:
        with collect_cautions():
            return replace(origin, performance=cross_validate(procedure, given, parts))
    except Exception as error:
        if is_bug(error):
            raise
        return replace(origin, unmeasured=f"A fit to four fifths of the rows failed: {error}")


def fitted_method(calibrator: Any) -> tuple[str, ScoreMap]:
    """A fitted calibrator's name, and a map that fitting it again will not change."""
    try:
        check_is_fitted(as_calibrator(calibrator))
    except (NotFittedError, TypeError):
        raise InputError(
            f"The calibrator must be fitted; got {calibrator!r}. Call its fit, or use fit_rule."
        ) from None
    return method_name(calibrator), map_of(deepcopy(calibrator))

"""From checked columns, or a fitted calibrator, to the parts of a rule and what they rest on."""

from collections.abc import Sequence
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
from calibridge._errors import InputError, is_bug
from calibridge._numerics.score_map import ScoreMap
from calibridge._rows.design import renumbered
from calibridge._rules.basis import Basis, Origin
from calibridge._rules.coded_features import CodedFeatures
from calibridge._rules.cost_options import row_costs
from calibridge._rules.costed_rows import CostedRows
from calibridge._rules.fit_correction import censored_by_features
from calibridge._rules.part import RulePart
from calibridge._rules.performance import cross_validate
from calibridge._rules.procedure import Procedure, correction_of, odds_ratio_for
from calibridge._rules.streamed import for_single_rows
from calibridge._streaming.table import StreamedTable
from calibridge._tables.columns import Columns

_FEW = 10
#: Only early events are known at such scores, which pulls a map up. Less may be a gap by chance.
_MOST_UNREACHED = 0.2


def fit_parts(
    procedure: Procedure,
    columns: Columns,
    costs: Costs | CostTable | None,
    origin: Origin,
    streamed: StreamedTable | None,
    features: Sequence[str],
) -> tuple[dict[str | None, RulePart], Origin]:
    """By group, with the pooled part under None; and the origin, with what the fit showed."""
    (score,), groups, kept = columns.scores, columns.groups(), columns.sampling.counted()
    filled = row_costs(costs, columns) if isinstance(costs, Costs) else costs
    given = CostedRows(columns.rows(score), filled and filled.take(kept))
    if (unreached := 1 - given.rows.follow_up.represented) > _MOST_UNREACHED:
        raise InputError(
            f"At the scores of {unreached:.0%} of the rows, nobody was followed up to the horizon, "
            "so a rule would be wrong there. Choose an earlier horizon."
        )
    if (unreached := given.rows.follow_up.stopped_short) > _MOST_UNREACHED:
        kind = " and ".join(columns.censored_within) or "group"
        raise InputError(
            f"{unreached:.0%} of the rows were lost where follow-up stops short of the horizon, by "
            f"{kind}, so a rule could be wrong for them. Choose an earlier horizon, or pick the "
            "other rows with where (--where)."
        )
    if origin.prevalence is not None:
        procedure = replace(procedure, odds_ratio=odds_ratio_for(origin.prevalence, given.rows))
    if columns.group_codes is not None:
        given = replace(given, groups=renumbered(columns.group_codes[kept]))
        procedure = replace(procedure, labels=list(groups))
    if features:
        given = replace(given, features=CodedFeatures.of(columns, score, features))
    given = censored_by_features(given.ordered()) if features else given.ordered()
    whole = Basis.of(given.rows)

    def finished(part: RulePart, label: str | None) -> RulePart:
        # A map that borrows has seen every group's scores.
        seen = None if procedure.borrows else label
        if label is not None:  # shares are scaled within the group
            own = Basis.of(columns.rows(score, groups[label]))
            part = replace(part, basis=Basis(*own[:2], *(whole if seen is None else own)[2:]))
        part.mention_doubts()
        if streamed is not None:
            has_limits = bool(procedure.constraints.limits)
            part = for_single_rows(part, streamed, score, seen, has_limits=has_limits)
        return replace(part, correction=correction)

    parts: dict[str | None, RulePart] = {}
    with recorded_cautions() as notes:
        fitted = procedure.fit(given)
        correction = (found := correction_of(fitted)) and replace(found, twins=())
        _mention_few(procedure, given)
        for code, label in enumerate(procedure.labels or [None]):
            with procedure.about(code):
                parts[label] = finished(fitted[code], label)
    # Groups that can each keep to the constraints may be unable to with one cut-off.
    with suppress(InputError), collect_cautions():
        if groups:
            alone = replace(procedure, labels=(), correction=correction)
            parts[None] = finished(_pooled(alone, replace(given, groups=None), fitted[0]), None)
    unused = "\n".join(text for code, text in notes if code == "tied_scores") or None
    return parts, _measured(replace(origin, unused=unused), procedure, given, fitted)


def _pooled(procedure: Procedure, given: CostedRows, part: RulePart) -> RulePart:
    if procedure.constraints.are_shared:
        return replace(procedure.mapped(given, {0: given})[0], policy=part.policy)
    return procedure.fit(given)[0]


def _mention_few(procedure: Procedure, given: CostedRows) -> None:
    """A group that borrows its map rests on all the rows, unless it has a cut-off of its own."""
    limits = procedure.constraints.limits and not procedure.constraints.are_shared
    if procedure.borrows and not (procedure.is_empirical or limits):
        procedure, given = replace(procedure, labels=()), replace(given, groups=None)
    is_binary = given.rows.scores.ndim == 1
    scarce = "of the rarer class" if is_binary else "rows with a wrong top label, or a right one"
    for code, own in given.members().items():
        if (
            rarer := (given.rows if given.groups is None else given.rows.take(own)).rarer_class()
        ) < _FEW:
            with procedure.about(code):
                caution(
                    "few_events", f"The rule rests on only {rarer:.3g} {scarce}, so it is rough."
                )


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

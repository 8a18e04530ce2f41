"""What a rule says of itself."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from calibridge._decisions.cost_table import CostTable
from calibridge._decisions.costs import Costs
from calibridge._numerics.maps import BetaMap, LogisticMap, OddsRatioMap
from calibridge._report.document import Code, Figure, Grid, Section, cost_text, listing, number
from calibridge._rules.part import RulePart
from calibridge._rules.policy import (
    ByGain,
    ByProbability,
    ByRange,
    Cutoff,
    LeastCost,
    MapAlone,
    Stretch,
)
from calibridge._rules.record import RuleRecord

_MOST_LISTED = 12
_MEASURES = {
    "rate": "share acted on",
    "cost": "cost per row",
    "cost_uncorrected": "cost without the features",
    "cost_raw": "cost of the raw scores",
    "cost_never": "cost of never acting",
    "cost_always": "cost of always acting",
    "brier_change": "brier, less the raw scores'",
}
_LIMITS = {
    "min_recall": "a recall of at least",
    "min_precision": "a precision of at least",
    "max_rate": "a share acted on of at most",
}
_IF_HELD_OUT = (
    "Its figures hold on new rows only if the model that made the scores was not trained on these "
    "rows, which calibridge cannot see."
)


def summary(rule: RuleRecord) -> list[Section]:
    fitted = f"Calibrated {rule.score!r} with {rule.method}; the event is {rule.event!r}."
    if rule.classes:
        pairs = [f"{s!r} for {label!r}" for s, label in zip(rule.score, rule.classes, strict=True)]
        each = f", for each of {len(rule._own_parts):,} groups of {rule.group!r}" * bool(rule.group)
        shown = listing(pairs[:_MOST_LISTED] + ["so on"] * (len(pairs) > _MOST_LISTED))
        fitted = f"Calibrated {len(pairs):,} classes with {rule.method}{each}: {shown}."
    about = Section(
        "Rule", [fitted, *_equations(rule), *_actions(rule), *_aims(rule), *_grounds(rule)]
    )
    return [about, *_corrections(rule), *_performance(rule)]


def main_figure(rule: RuleRecord) -> Figure:
    from calibridge.plots._rule import rule_maps

    return Figure("The rule's map", [partial(rule_maps, rule)], (4.6, 3.4))


def _equations(rule: RuleRecord) -> list[Code]:
    lines = [
        equation
        + " + correction" * part.is_corrected
        + ("" if label is None else f", in group {label!r}")
        for label, part in rule._own_parts.items()
        if (equation := _equation(part.map, str(rule.score)))
    ]
    return [Code(lines)] if lines else []


def _equation(fitted: Any, score: str, shift: float = 0) -> str | None:
    """Of a map that is a logistic regression."""
    match fitted:
        case OddsRatioMap(ratio=ratio, map=inner):
            return _equation(inner, score, shift + math.log(ratio))
        case LogisticMap(intercept=constant, slope=slope):
            terms = {score: slope}
        case BetaMap(a=a, b=b, c=constant):
            terms = (
                {f"logit({score})": a} if a == b else {f"ln({score})": a, f"ln(1 - {score})": -b}
            )
        case _:
            return None
    written = (
        f" {'-' if factor < 0 else '+'} {f'{abs(factor):.6g} * ' * (abs(factor) != 1)}{term}"
        for term, factor in terms.items()
    )
    return f"logit(probability) = {constant + shift:.6g}{''.join(written)}"


def _actions(rule: RuleRecord) -> list[str]:
    lines: list[str] = []
    for label, part in rule._own_parts.items():
        where = "" if label is None else f" in group {label!r}"
        lines += [line for line in _policy(part, where) if line not in lines[:1]]
        lines += part.doubts().values()
    if isinstance(table := rule._costs, CostTable):
        taken = table.contenders()
        if idle := [repr(action) for action in table.by_action if action not in taken]:
            lines.append(f"Never best, at any probability: {listing(idle)}.")
    return [*lines, *(rule._origin.unused or "").splitlines()]


def _policy(part: RulePart, where: str) -> list[str]:
    match part.policy:
        case MapAlone():
            return ["It is a map alone. With no costs or limits, it gives no decisions."]
        case LeastCost():
            return ["Take the action with the least expected cost."]
        case ByRange(ranges=ranges):
            scores = {
                action: f": on raw scores {_spans(*runs)}" if runs else ", which no score gives"
                for action, runs in part.action_runs().items()
            }
            return [
                f"Take {action!r} at a probability {_spans(span)}{where}{scores.get(action, '')}."
                for action, span in ranges.items()
            ]
        case Cutoff(cut) if math.isinf(cut):
            return [f"Act {'never' if cut > 0 else 'always'}{where}."]
        case ByProbability(cut) if not 0 <= cut <= 1:
            return [f"Act {'never' if cut > 1 else 'always'}{where}."]
        case ByGain(cut, markup) if markup != 1:
            priced = f"if a false alarm is counted at {markup:.4g} times its cost"
            return [f"Act when the expected gain is at least {cut:.6g}{where}, {priced}."]
        case Cutoff(cut, noun=noun):
            by_map = isinstance(part.policy, ByProbability) and not part.is_corrected
            raw = _raw_scores(part, cut) if by_map else ""
            return [f"Act when the {noun} is at least {cut:.6g}{where}{raw}."]
    raise NotImplementedError(part.policy)


def _raw_scores(part: RulePart, probability: float) -> str:
    low, high = part.span
    runs = part.runs_from(probability, part.probes())
    if not runs or runs == [(-math.inf, math.inf)]:
        return f", which {'every' if runs else 'no'} score from {low:g} to {high:g} reaches"
    if len(runs) == 1 and runs[0][1] == math.inf:
        return f": on a raw score of at least {runs[0][0]:.6g}"
    return f": on raw scores {_spans(*((max(start, low), min(end, high)) for start, end in runs))}"


def _spans(*runs: Stretch) -> str:
    return listing(f"from {first:.6g} to {last:.6g}" for first, last in runs)


def costs_text(costs: Costs) -> str:
    return listing(
        f"{role} is the column {cost!r}" if isinstance(cost, str) else f"{role} is {cost:g}"
        for role, cost in costs.amounts.items()
        if cost != 0
    )


def _cost_grid(table: CostTable) -> list[str | Grid]:
    labels, actions = table.labels[:_MOST_LISTED], [*table.by_action.items()][: 2 * _MOST_LISTED]
    rows = [[action, *(f"{cost:g}" for cost in row[:_MOST_LISTED])] for action, row in actions]
    is_cut = len(actions) < len(table.by_action) or labels != table.labels
    grid = Grid(["action", *labels], rows, [True] + [False] * len(labels))
    return [f"Costs, by the outcome{', as the table starts' * is_cut}:", grid]


def _aims(rule: RuleRecord) -> list[str | Grid]:
    lines, constraints = list[str | Grid](), rule._origin.constraints
    if isinstance(rule._costs, CostTable):
        lines += _cost_grid(rule._costs)
    elif rule._costs is not None:
        lines.append(f"Costs: {costs_text(rule._costs)}.")
    if constraints.limits:
        asked = listing(f"{_LIMITS[name]} {value:g}" for name, value in constraints.limits.items())
        if rule.group is not None:
            asked += " in all groups together" if constraints.are_shared else " in each group"
        lines.append(
            f"It has {asked} on the rows that it was fitted to. New rows can miss that, as it "
            "was fitted without confidence (--confidence)."
            if constraints.confidence is None
            else f"With {100 * constraints.confidence:g}% confidence, it has {asked} on new rows."
        )
    if (prevalence := rule._origin.prevalence) is not None:
        lines.append(f"It is corrected to an event rate of {prevalence:g}.")
    return lines


def _grounds(rule: RuleRecord) -> list[str]:
    bases = [part.basis for part in rule._own_parts.values() if part.basis]
    if not bases:
        return []
    rows, events, lowest, highest = zip(*bases, strict=True)
    design = [
        f"{name} {' by '.join(map(repr, value if isinstance(value, list) else [value]))}"
        for name, value in rule._origin.design.items()
    ]
    held = f"{sum(events):,} events, and scores from {min(lowest):.4g} to {max(highest):.4g}"
    if rule.classes:
        held = f"{sum(events):,} right top labels"
    held += f" ({listing(design)})" if design else ""
    speaks_of_new_rows = bool(rule._origin.performance or rule._origin.constraints.confidence)
    return [f"It rests on {sum(rows):,} rows with {held}.", *[_IF_HELD_OUT] * speaks_of_new_rows]


def _corrections(rule: RuleRecord) -> list[Section]:
    title, correction = "Corrections by features", rule._correction
    if correction is None:
        return []
    if not correction.trees:
        return [Section(title, ["None is shown to help, so the rule has none."])]
    unused = f", and has no use for {_names(correction.unused, 'or')}" if correction.unused else ""
    blocks: list[Any] = [f"It reads {_names(rule.feature, 'and')}{unused}."]
    if listed := [
        f"{where}: odds \u00d7 {odds:.3g} ({100 * share:.2g}% of the fitted rows)"
        for where, share, odds in correction.largest
    ]:
        blocks += ["The largest, on average and beside what the score alone gives:", Code(listed)]
    for name, feature in correction.features.items():
        if feature.kind == "date":
            blocks.append(
                f"Rows whose {name!r} is after {np.datetime64(int(feature.highest), 'D')} get no "
                "correction by it, so the rule's figures and any limits may not hold for them."
            )
    if saving := correction.saving:
        value, lower, upper = (f"{share:.2%}" for share in saving)
        blocks.append(
            f"On rows that they were not fitted to, the corrections saved {value} of the log loss "
            f"(95% interval {lower} to {upper})."
        )
    return [Section(title, blocks)]


def _names(names: Sequence[str], joint: str) -> str:
    rest = len(names) - _MOST_LISTED
    return listing([*map(repr, names[:_MOST_LISTED]), *[f"{rest:,} more"] * (rest > 0)], joint)


def _performance(rule: RuleRecord) -> list[Section]:
    title, origin = "Cross-validated performance", rule._origin
    if not origin.performance:
        return [Section(title, [f"Not measured. {origin.unmeasured}"])] if origin.unmeasured else []
    rows = []
    for name, found in origin.performance.items():
        beside = origin.performance.get("cost", found).upper
        value, *limits = (cost_text(x, beside) if name[:4] == "cost" else number(x) for x in found)
        rows.append([_MEASURES.get(name, name), value, " to ".join(limits)])
    grid = Grid(["measure", "estimate", "95% interval"], rows, [True, False, False])
    return [Section(title, [grid])]

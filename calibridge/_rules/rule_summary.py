"""What a rule says of itself."""

from typing import TYPE_CHECKING

from calibridge._report.document import Grid, Section, interval, listing, number

if TYPE_CHECKING:
    from calibridge._rules.rule import Rule

_MEASURES = {
    "rate": "share acted on",
    "cost": "cost per row",
    "brier_change": "brier, less the raw scores'",
}
_LIMITS = {
    "min_recall": "a recall of at least",
    "min_precision": "a precision of at least",
    "max_rate": "a share acted on of at most",
}


def summarise(rule: "Rule") -> list[Section]:
    fitted = f"Calibrated {rule.score!r} with {rule.method}; the event is {rule.event!r}."
    about = Section("Rule", [fitted, *_actions(rule), *_aims(rule), *_grounds(rule)])
    return [about, *_performance(rule)]


def _actions(rule: "Rule") -> list[str]:
    lines, taken = list[str](), set[str]()
    for label, part in rule._own_parts.items():
        where = "" if label is None else f" in group {label!r}"
        lines += [line for line in part.policy.sentences(part, where) if line not in lines[:1]]
        lines += part.doubts().values()
        taken |= part.policy.ranges.keys()
    if idle := [repr(action) for action in rule.costs or () if action not in taken]:
        lines.append(f"Never best, at any probability: {listing(idle)}.")
    return [*lines, *(rule._origin.unused or "").splitlines()]


def _aims(rule: "Rule") -> list[str]:
    lines, constraints = [], rule._origin.constraints
    if rule.costs:
        costs = [
            f"{action!r} {listing(f'{cost:g} for {label!r}' for label, cost in row.items())}"
            for action, row in rule.costs.items()
        ]
        lines.append(f"Costs, by the outcome: {'; '.join(costs)}.")
    elif rule._costs is not None:
        costs = [
            f"{role} is the column {cost!r}" if isinstance(cost, str) else f"{role} is {cost:g}"
            for role, cost in rule._costs.amounts.items()
            if cost != 0
        ]
        lines.append(f"Costs: {listing(costs)}.")
    if constraints.limits:
        asked = listing(f"{_LIMITS[name]} {value:g}" for name, value in constraints.limits.items())
        if rule.group is not None:
            asked += " in all groups together" if constraints.are_shared else " in each group"
        lines.append(
            f"It has {asked} on the rows that it was fitted to. New rows can miss that, unless "
            "confidence (--confidence) is given."
            if constraints.confidence is None
            else f"With {100 * constraints.confidence:g}% confidence, it has {asked} on new rows."
        )
    if (prevalence := rule._origin.prevalence) is not None:
        lines.append(f"It is corrected to an event rate of {prevalence:g}.")
    return lines


def _grounds(rule: "Rule") -> list[str]:
    bases = [part.basis for part in rule._own_parts.values() if part.basis]
    if not bases:
        return []
    rows, events, lowest, highest = zip(*bases, strict=True)
    design = [
        f"{name} {' by '.join(map(repr, value if isinstance(value, list) else [value]))}"
        for name, value in rule._origin.design.items()
    ]
    return [
        f"It rests on {sum(rows):,} rows with {sum(events):,} events, and scores from "
        f"{min(lowest):.4g} to {max(highest):.4g}{f' ({listing(design)})' if design else ''}."
    ]


def _performance(rule: "Rule") -> list[Section]:
    title, origin = "On rows that it was not fitted to (cross-validated)", rule._origin
    if not origin.performance:
        return [Section(title, [f"Not measured. {origin.unmeasured}"])] if origin.unmeasured else []
    rows = [
        [_MEASURES.get(name, name), number(value), interval(lower, upper)]
        for name, (value, lower, upper) in origin.performance.items()
    ]
    grid = Grid(["measure", "estimate", "95% interval"], rows, [True, False, False])
    return [Section(title, [grid])]

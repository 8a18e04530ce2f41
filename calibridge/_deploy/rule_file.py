"""The rule file: versioned JSON. ``docs/formats.md`` gives the format, which R reads too."""

import json
from dataclasses import replace
from typing import Any

from calibridge._decisions.cost_table import CostTable
from calibridge._decisions.costs import ROLES, Costs
from calibridge._deploy.class_rule import ClassRule
from calibridge._deploy.rule import Rule
from calibridge._errors import InputError, errors_about
from calibridge._files import MIB, FilePath, check_size, write_text
from calibridge._numerics.class_maps import class_map_from_record
from calibridge._numerics.maps import map_from_record
from calibridge._records import entry, number, read_versioned
from calibridge._rows import checks
from calibridge._rows.class_checks import as_classes
from calibridge._rules.basis import Basis, Origin
from calibridge._rules.correction import Correction
from calibridge._rules.part import ClassPart, RulePart
from calibridge._rules.policy import policy_from_record

_FORMAT, _VERSION = "calibridge-rule", 4
_MOST_BYTES = 64 * MIB


def save_rule(rule: Rule, path: FilePath) -> None:
    """Write a rule file, whole or not at all. It holds no pickle and no training rows.

    Examples
    --------
    >>> table = {"y": [0, 1, 0, 1] * 5, "p": [0.1, 0.2, 0.4, 0.8] * 5}
    >>> rule = cb.fit_rule(table, outcome="y", score="p", cost_fp=3, cost_fn=1)
    >>> cb.save_rule(rule, folder / "rule.json")
    """
    if not isinstance(rule, Rule):
        raise InputError(f"rule must come from fit_rule or load_rule; got {type(rule).__name__}.")
    write_text(path, rule_text(rule))


def rule_text(rule: Rule) -> str:
    # The oldest version that can hold it, so that as many releases as possible can read it.
    has_markup = any("markup" in part.policy.to_record() for part in rule._parts.values())
    content = {
        "format": _FORMAT,
        "version": 4 if has_markup or rule._correction else 3,
        "method": rule.method,
        "score": rule.score,
        "group": rule.group,
        "event": event if isinstance(event := rule.event, str | int | float | None) else str(event),
        **({"classes": rule.classes} if rule.classes else {}),
        **{role: getattr(rule, role) for role in ROLES},
        "costs": rule.costs,
        **rule._origin.to_record(),
        "parts": [
            {
                "group": label,
                "policy": part.policy.to_record(),
                "basis": part.basis and part.basis._asdict(),
                "map": part.map.to_record(),
            }
            for label, part in rule._parts.items()
        ],
        **({"correction": rule._correction.to_record()} if rule._correction else {}),
    }
    text = json.dumps(content, indent=1, allow_nan=False) + "\n"
    check_size(len(text), _MOST_BYTES, "The rule file's size")
    return text


def load_rule(path: FilePath) -> Rule:
    """Read a rule file. The rule predicts exactly as it did when it was saved.

    A damaged file, or one from a newer format, raises a `InputError` that names it.

    Examples
    --------
    >>> table = {"y": [0, 1, 0, 1] * 5, "p": [0.1, 0.2, 0.4, 0.8] * 5}
    >>> rule = cb.fit_rule(table, outcome="y", score="p", cost_fp=3, cost_fn=1)
    >>> cb.save_rule(rule, folder / "rule.json")
    >>> cb.load_rule(folder / "rule.json").decide([0.1, 0.9])
    array([False,  True])
    """
    with errors_about(path):
        content = read_versioned(
            path, "rule file", _FORMAT, _VERSION, most_bytes=_MOST_BYTES, most_nesting=16
        )
        try:
            return _decode_rule(content)
        except (InputError, OverflowError) as error:
            raise InputError(f"The rule file is damaged: {error}") from None


def _decode_rule(content: dict[str, Any]) -> Rule:
    if checks.as_choice(number(content, "version"), "version", [1, 2, 3, _VERSION]) == 1:
        content = _from_version_1(content)
    group, entries = entry(content, "group", str, type(None)), entry(content, "parts", list)
    classes = _texts(content, "classes") if "classes" in content else ()
    parts = {entry(p, "group", type(group), type(None)): _decode_part(p, classes) for p in entries}
    if "correction" in content:
        correction = Correction.from_record(entry(content, "correction", dict))
        if classes or (correction.trees and len({p.policy.kind for p in parts.values()}) > 1):
            raise InputError("a correction needs two classes, and policies of one kind.")
        parts = {label: replace(part, correction=correction) for label, part in parts.items()}
    if len(parts) < len(entries):
        raise InputError("two parts are for the same group.")
    if group is not None and list(parts) == [None]:
        raise InputError("it names a group column, but no part is for a group.")
    method, origin = entry(content, "method", str), Origin.from_record(content)
    table = None if content.get("costs") is None else CostTable.checked(content["costs"])
    # The parts must all give the same kind of decision, and only actions that have a cost.
    kinds = {part.policy.decision_type for part in parts.values()}
    named = {action for part in parts.values() for action in part.policy.ranges}
    unpriced = named - table.by_action.keys() if table else named
    if len(kinds) > 1 or unpriced or (object in kinds) != bool(table):
        raise InputError("its policies do not agree with each other, or with its costs.")
    if classes:
        as_classes(classes, len(scores := _texts(content, "score")))
        table = table and table.for_classes(classes)
        return ClassRule(method, scores, group, None, table, parts, origin, classes)
    amounts = [entry(content, role, int, float, str, type(None)) for role in ROLES]
    costs = None if amounts == [None] * len(ROLES) else Costs.named(*amounts)
    if costs is None and any(part.policy.needs_costs for part in parts.values()):
        raise InputError("a policy of the kind gain needs costs.")
    event, score = entry(content, "event", str, int, float, bool), entry(content, "score", str)
    priced = table.for_event(event, []) if table else costs
    return Rule(method, score, group, event, priced, parts, origin)


def _texts(content: dict[str, Any], name: str) -> tuple[str, ...]:
    return tuple(entry({name: text}, name, str) for text in entry(content, name, list))


def _from_version_1(content: dict[str, Any]) -> dict[str, Any]:
    """It had two constant costs, cut only the probability, and had no pooled part."""
    label = type(entry(content, "group", str, type(None)))
    parts = [
        {"group": entry(part, "group", label), "map": entry(part, "map", dict)}
        | {"policy": part | {"kind": "probability"}}
        for part in entry(content, "parts", list)
    ]
    costs = {role: number(content, role) for role in ("cost_fp", "cost_fn")}
    return content | costs | {"cost_tp": 0, "cost_tn": 0, "parts": parts}


def _decode_part(record: dict[str, Any], classes: tuple[str, ...]) -> RulePart:
    fitted = entry(record, "map", dict)
    return (ClassPart if classes else RulePart)(
        class_map_from_record(fitted, len(classes)) if classes else map_from_record(fitted),
        policy_from_record(entry(record, "policy", dict), of_classes=bool(classes)),
        None if record.get("basis") is None else Basis.from_record(record["basis"]),
    )

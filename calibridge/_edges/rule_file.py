"""The rule file: versioned JSON. ``docs/files.md`` gives the format, which R reads too."""

import dataclasses
import json
import math
from pathlib import Path
from typing import Any

import numpy as np

from calibridge._edges import limits
from calibridge._edges.errors import about_file
from calibridge._numerics import maps
from calibridge._stats import checks
from calibridge._stats.thresholds import as_costs
from calibridge._support.files import FilePath, write_text
from calibridge._work.rules import Rule, RulePart

_FORMAT, _VERSION = "calibridge-rule", 1
#: A map's fields are written under their own names, so renaming one changes the format.
_KINDS: dict[str, Any] = {
    "identity": maps.IdentityMap,
    "logistic": maps.LogisticMap,
    "beta": maps.BetaMap,
    "linear": maps.LinearMap,
    "step": maps.StepMap,
    "log_odds": maps.LogOddsMap,
    "extended_linear": maps.ExtendedLinearMap,
    "hermite": maps.HermiteMap,
    "average": maps.AverageMap,
}
_LISTS = ("knots", "values", "slopes")
#: JSON has no infinity.
_ENDLESS = {"never": math.inf, "always": -math.inf}
_TOO_DEEP = f"Its nesting is beyond the limit of {limits.RULE_NESTING} levels."


def save_rule(rule: Rule, path: FilePath) -> None:
    """Write a rule file, whole or not at all. It holds no pickle and no training rows.

    Examples
    --------
    >>> table = {"y": [0, 1, 0, 1] * 5, "p": [0.1, 0.2, 0.4, 0.8] * 5}
    >>> rule = cb.fit_rule(table, outcome="y", score="p", cost_fp=3, cost_fn=1)
    >>> cb.save_rule(rule, folder / "rule.json")
    """
    words = {value: word for word, value in _ENDLESS.items()}
    content = {
        "format": _FORMAT,
        "version": _VERSION,
        "method": rule.method,
        "score": rule.score,
        "group": rule.group,
        "event": rule.event if isinstance(rule.event, str | int | float) else str(rule.event),
        "cost_fp": rule.cost_fp,
        "cost_fn": rule.cost_fn,
        "parts": [
            {
                "group": label,
                "threshold": words.get(part.threshold, part.threshold),
                "map": _encode_map(part.map),
            }
            for label, part in rule._parts.items()
        ],
    }
    text = json.dumps(content, indent=1, allow_nan=False) + "\n"
    limits.check_size(len(text), limits.RULE_BYTES, "The rule file's size")
    write_text(path, text)


def _encode_map(fitted: Any) -> dict[str, Any]:
    kind = next((name for name, known in _KINDS.items() if type(fitted) is known), None)
    if kind is None:
        raise ValueError("A rule file cannot hold a calibrator from another package.")
    if kind == "average":
        return {"kind": kind, "maps": [_encode_map(member) for member in fitted.maps]}
    fields = (field.name for field in dataclasses.fields(fitted))
    return {"kind": kind} | {
        name: np.asarray(getattr(fitted, name), float).tolist() for name in fields
    }


def load_rule(path: FilePath) -> Rule:
    """Read a rule file. The rule predicts exactly as it did when it was saved.

    A damaged file, or one from a newer format, raises a `ValueError` that names it.

    Examples
    --------
    >>> table = {"y": [0, 1, 0, 1] * 5, "p": [0.1, 0.2, 0.4, 0.8] * 5}
    >>> rule = cb.fit_rule(table, outcome="y", score="p", cost_fp=3, cost_fn=1)
    >>> cb.save_rule(rule, folder / "rule.json")
    >>> cb.load_rule(folder / "rule.json").decide([0.1, 0.9])
    array([False,  True])
    """
    with about_file(path):
        limits.check_file(Path(path), limits.RULE_BYTES)
        try:
            content = json.loads(Path(path).read_bytes(), object_pairs_hook=_without_repeats)
        except RecursionError:
            raise ValueError(_TOO_DEEP) from None
        except ValueError as error:
            raise ValueError(f"It is damaged, or no rule file: {error}.") from None
        _check_nesting(content)
        if not isinstance(content, dict) or content.get("format") != _FORMAT:
            raise ValueError("It is not a calibridge rule file.")
        version: Any = content.get("version")
        if type(version) in (int, float) and version > _VERSION:
            raise ValueError(
                f"It has format version {version}, which is newer than the {_VERSION} that this "
                "release reads. Upgrade calibridge."
            )
        try:
            return _decode_rule(content)
        except (ValueError, OverflowError) as error:
            raise ValueError(f"The rule file is damaged: {error}") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(entries := dict(pairs)) < len(pairs):
        raise ValueError("a name occurs twice in one object")
    return entries


def _check_nesting(content: Any) -> None:
    level = [content]
    for _ in range(limits.RULE_NESTING + 1):
        nested = [item for item in level if isinstance(item, dict | list)]
        level = [
            part for item in nested for part in (item.values() if isinstance(item, dict) else item)
        ]
    if nested:
        raise ValueError(_TOO_DEEP)


def _entry(content: Any, name: str, *kinds: type) -> Any:
    if not isinstance(content, dict) or name not in content:
        raise ValueError(f"{name!r} is missing.")
    if type(content[name]) not in kinds or content[name] == []:
        raise ValueError(f"{name!r} cannot be {json.dumps(content[name])[:40]}.")
    return content[name]


def _number(content: Any, name: str) -> float:
    return checks.as_real(_entry(content, name, int, float), name, -1e300, 1e300)


def _decode_rule(content: dict[str, Any]) -> Rule:
    checks.as_choice(_number(content, "version"), "version", [_VERSION])
    group, entries = _entry(content, "group", str, type(None)), _entry(content, "parts", list)
    parts = {_entry(entry, "group", type(group)): _decode_part(entry) for entry in entries}
    if len(parts) < len(entries):
        raise ValueError("two parts are for the same group.")
    return Rule(
        _entry(content, "method", str),
        _entry(content, "score", str),
        group,
        _entry(content, "event", str, int, float, bool),
        *as_costs(_number(content, "cost_fp"), _number(content, "cost_fn")),
        parts,
    )


def _decode_part(entry: dict[str, Any]) -> RulePart:
    threshold = _entry(entry, "threshold", int, float, str)
    # The study's cut-offs lie up to 1e-9 beyond the scores.
    cut = _ENDLESS.get(threshold) or checks.as_real(threshold, "threshold", -1e-8, 1 + 1e-8)
    return RulePart(_decode_map(_entry(entry, "map", dict)), cut)


def _decode_map(entry: Any) -> maps.ScoreMap:
    kind = checks.as_choice(_entry(entry, "kind", str), "kind", _KINDS)
    if kind == "average":
        return maps.AverageMap(tuple(map(_decode_map, _entry(entry, "maps", list))))
    names = [field.name for field in dataclasses.fields(_KINDS[kind])]
    lists = {name: _numbers(entry, name) for name in names if name in _LISTS}
    checks.check_same_length(lists)
    if lists and (np.diff(lists["knots"]) <= 0).any():
        raise ValueError("the knots do not rise.")
    if kind in ("linear", "step", "extended_linear"):
        checks.as_scores(lists["values"].round(9), "values")
    if kind == "beta":
        checks.as_real(_number(entry, "clip"), "clip", 1e-16, 0.25)
    return _KINDS[kind](
        **lists, **{name: _number(entry, name) for name in names if name not in lists}
    )


def _numbers(entry: Any, name: str) -> np.ndarray:
    values = _entry(entry, name, list)
    if not set(map(type, values)) <= {int, float}:
        raise ValueError(f"{name!r} must hold numbers alone.")
    return checks.as_numbers(np.array(values, dtype=float), name)

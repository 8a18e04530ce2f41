"""Run one check on both sides, and judge it."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from calibridge._cautions import collect_cautions
from calibridge._errors import InputError
from calibridge._numerics.arrays import Floats
from calibridge._validation import locfit_precision
from calibridge._validation.catalogue import Check
from calibridge._validation.outcome import NO_VALUES, Outcome, judge_numbers, raised
from calibridge._validation.r_side import Reply, RSide, without_answer
from calibridge._validation.session import package_advice
from calibridge.chapter._data import borrowed_stream

SEED = 1
UNDEFINED = "Not defined in the R sources."
OPINION = "It stops early, so it decides nothing."
_OWN_NAMES = ". If its arguments have names of their own, give the call in pairs (--pair)."
#: With fewer distinct scores than this, bins and windows can be empty.
_FEWEST_SCORES = 10
#: Warnings about what a definition gives, which R follows too.
_OF_THE_DEFINITION = ("ends_counted", "grid_misses", "heavy_ties", "loess_strays")
Fields = dict[str, Floats]


def run_check(check: Check, r: RSide, key: str = "") -> Outcome:
    """`key` is that of the inputs which the check was made from."""
    outcome = _compare(check, r, key)
    if not np.isnan(check.tolerance):
        return outcome
    # A check with no tolerance is an opinion, which decides nothing even when it fails.
    if np.isnan(outcome.gap):
        return Outcome("skipped", outcome.detail)
    return replace(outcome, status="opinion", detail=OPINION)


def second_opinion(check: Check, r: RSide, key: str) -> Outcome:
    """From a Python package, which the worker runs in R's place."""
    ours, doubt = python_side(check)
    reply = r.ask(check.quantity, key, "second_opinion", *check.arguments.values())
    if (failure := without_answer(reply)) or not ours:
        return Outcome("skipped", failure.detail if failure else doubt)
    return replace(judge(ours, _fields(reply), check), status="opinion", detail=OPINION)


def _fields(reply: Reply) -> Fields:
    return {name: np.asarray(values, dtype=float) for name, values in reply["values"].items()}


def _compare(check: Check, r: RSide, key: str) -> Outcome:
    taken = r.functions.get(check.r_function)
    if taken is None:
        return Outcome("skipped", UNDEFINED)
    if check.package and check.package not in r.installed:
        return Outcome("skipped", package_advice(check.package))
    passed = {k: v for k, v in check.arguments.items() if k in taken or "..." in taken}
    if lacking := [name for name in check.essential if name not in passed]:
        return Outcome("skipped", f"The R function takes no {' or '.join(lacking)}.")
    try:
        expected, doubt = python_side(check)
    except Exception as error:
        return raised(error)
    if doubt and (expected or _has_no_answer(check)):
        return Outcome("no_reference", doubt)
    if not expected:
        return raised(InputError(doubt), "documented")
    request = "call_function", check.r_function, as_r_arguments(passed), SEED
    reply = r.ask(check.quantity, key, *request)
    if failure := without_answer(reply):
        said = failure.detail
        foreign = [name for name in taken if name not in check.arguments and f'"{name}"' in said]
        return replace(failure, detail=said + _OWN_NAMES * bool(foreign))
    theirs = _fields(reply)
    outcome = judge(expected, theirs, check)
    unmatched = [name for name in theirs if name and name not in expected]
    if unmatched and not r.is_bundled and len(theirs) > 1:
        said = f"Not compared, since only R returns them: {', '.join(unmatched)}."
        outcome = replace(outcome, detail=f"{outcome.detail} {said}".strip())
    if outcome.status != "mismatch":
        return outcome
    if doubt := doubt_of_r(reply):
        # Only the reference is known to have tried every way to converge.
        status = "no_reference" if r.is_bundled else "not_compared"
        return replace(outcome, status=status, detail=doubt)
    doubt = _doubt_of_locfit(expected, theirs, check)
    return replace(outcome, status="no_reference", detail=doubt) if doubt else outcome


def _has_no_answer(check: Check) -> bool:
    """Whether the input itself explains Python's refusal: one class, or too few distinct scores."""
    given = check.arguments
    obs, scores = (given.get(name, given.get(f"{name}_calib")) for name in ("obs", "scores"))
    if obs is None or scores is None:
        return False
    is_local = check.precise_at is not None
    return is_local or len(np.unique(obs)) < 2 or len(np.unique(scores)) < _FEWEST_SCORES


def as_r_arguments(arguments: dict[str, Any]) -> dict[str, Any]:
    """Frames go as record arrays, which spares the worker pandas."""
    return {
        name: value.to_records(index=False) if isinstance(value, pd.DataFrame) else value
        for name, value in arguments.items()
    }


def python_side(check: Check) -> tuple[Fields, str]:
    """Python's values, and the reason if R can have no trustworthy ones."""
    with collect_cautions() as notes, borrowed_stream(SEED):
        try:
            values = flatten(check.python(**check.arguments))
        except InputError as error:
            return {}, str(error)
    if "calib_index" in values:
        values["calib_index"] += 1
    return values, " ".join(note.text for note in notes if note.code not in _OF_THE_DEFINITION)


def doubt_of_r(reply: dict[str, Any]) -> str:
    """R's own word that its solver gave up."""
    signs = ("did not converge", "pseudoinverse")
    said = [text for text in reply.get("warnings", ()) if any(sign in text for sign in signs)]
    return f"R warned: {said[0]}" if said else ""


def _doubt_of_locfit(ours: Fields, theirs: Fields, check: Check) -> str:
    """Whether all that disagrees is beyond R's precision. If so it is still no pass."""
    if check.precise_at is None:
        return ""
    excused = dict(theirs)
    for name in ours.keys() & theirs.keys():
        scores = _scores_behind(name, ours, check)
        if scores is not None and len(theirs[name]) == len(scores):
            excused[name] = np.where(check.precise_at(scores), theirs[name], ours[name])
    return locfit_precision.REASON if judge(ours, excused, check).status == "pass" else ""


def flatten(value: Any, path: str = "") -> Fields:
    """Arrays named by their paths, as ``bridge.R`` names R's."""
    if not isinstance(value, Mapping | pd.DataFrame):
        return {path: np.array(value, dtype=float, ndmin=1)}
    fields: Fields = {}
    for name, item in value.items():
        fields |= flatten(item, f"{path}${name}" if path else str(name))
    return fields


def judge(ours: Fields, theirs: Fields, check: Check) -> Outcome:
    """Compare the fields that both sides return. Gaps are relative for values beyond 1."""
    if len(ours) == len(theirs) == 1 and "" in (*ours, *theirs):
        theirs = dict(zip(ours, theirs.values(), strict=True))
    shared = [name for name in ours if name in theirs]
    absent = ", ".join(name or "number" for name in ours if name not in theirs)
    detail = f"R returns no {absent}." if absent else ""
    if not shared:
        return Outcome("mismatch", detail, np.inf)
    outcomes = []
    for name in shared:
        a, b = ours[name], theirs[name]
        if len(a) != len(b):
            lengths = f"{name or 'The result'} has {len(a):,} values in Python and {len(b):,} in R."
            return Outcome("mismatch", lengths, np.inf)
        if found := judge_numbers(a, b, check.tolerance, partial(_locate, name, ours, check)):
            outcomes.append(replace(found, detail=detail))
    return max(outcomes, key=lambda found: found.gap, default=Outcome("not_compared", NO_VALUES))


def _scores_behind(name: str, fields: Fields, check: Check) -> Floats | None:
    """The score that each value of a field belongs to, if there is one."""
    table = name.rpartition("$")[0]
    inputs = [f"{table}$p_u", f"{table}$linspace", "mean_score", "prediction", "xlim"]
    return next((fields[key] for key in inputs if key in fields), check.arguments.get("at"))


def _locate(name: str, fields: Fields, check: Check, row: int) -> str:
    """The value's name in R, and the input that it belongs to."""
    place = f"{name or 'result'}[{row + 1}]"
    if (scores := _scores_behind(name, fields, check)) is not None:
        return f"{place}, at score {float(scores[row])!r}"
    return place if len(fields[name]) > 1 else f"{name or 'result'}, on all rows"

"""Run one check on both sides, and judge it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from calibridge._cautions import collect_cautions
from calibridge._errors import InputError
from calibridge._numerics.arrays import Floats
from calibridge._validation import locfit_precision
from calibridge._validation.catalogue import Check
from calibridge._validation.session import RSession, WorkerLostError, package_advice
from calibridge.chapter._data import borrowed_stream

STATUSES = ("pass", "mismatch", "no_reference", "r_error", "crash", "timeout", "skipped", "opinion")
SEED = 1
UNDEFINED = "Not defined in the R sources."
#: Warnings about what a definition gives, which R follows too.
_OF_THE_DEFINITION = ("ends_counted", "grid_misses", "heavy_ties", "loess_strays")
Fields = dict[str, Floats]


@dataclass(frozen=True)
class Outcome:
    status: str
    detail: str = ""
    #: The largest gap, where it lies, and the two values there.
    gap: float = np.nan
    worst: str = ""
    python: float = np.nan
    r: float = np.nan


def run_check(check: Check, session: RSession) -> Outcome:
    taken = session.functions.get(check.r_function)
    if taken is None:
        return Outcome("skipped", UNDEFINED)
    passed = {k: v for k, v in check.arguments.items() if k in taken or "..." in taken}
    if lacking := [name for name in check.essential if name not in passed]:
        return Outcome("skipped", f"The R function takes no {' or '.join(lacking)}.")
    expected, doubt = python_side(check)
    try:
        reply = session.ask("call_function", check.r_function, as_r_arguments(passed), SEED)
    except WorkerLostError as error:
        return Outcome(error.status, f"{error} {doubt}".strip())
    if "missing_package" in reply:
        return Outcome("skipped", package_advice(*reply["missing_package"]))
    if "error" in reply:
        return Outcome("r_error", " ".join(reply["error"][0].split()))
    if not expected:
        return Outcome("no_reference", doubt)
    outcome = judge(expected, reply["values"], check)
    if not doubt and outcome.status == "mismatch":
        doubt = _doubt_of_r(reply) or _doubt_of_locfit(expected, reply["values"], check)
    return replace(outcome, status="no_reference", detail=doubt) if doubt else outcome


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


def _doubt_of_r(reply: dict[str, Any]) -> str:
    """R's own word that its solver gave up."""
    signs = ("did not converge", "pseudoinverse")
    said = [text for text in reply["warnings"] if any(sign in text for sign in signs)]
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
    if len(ours) == len(theirs) == 1:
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
        with np.errstate(invalid="ignore"):  # R's NA is a signalling NaN
            gaps = np.nan_to_num(abs(a - b) / np.maximum(abs(a), 1), nan=np.inf, posinf=np.inf)
        gaps[np.isnan(a) & np.isnan(b)] = 0
        row = int(gaps.argmax())
        status = "pass" if gaps[row] <= check.tolerance else "mismatch"
        where = _locate(name, row, ours, check)
        outcomes.append(
            Outcome(status, detail, float(gaps[row]), where, float(a[row]), float(b[row]))
        )
    return max(outcomes, key=lambda outcome: outcome.gap)


def _scores_behind(name: str, fields: Fields, check: Check) -> Floats | None:
    """The score that each value of a field belongs to, if there is one."""
    table = name.rpartition("$")[0]
    inputs = [f"{table}$p_u", f"{table}$linspace", "mean_score", "prediction", "xlim"]
    return next((fields[key] for key in inputs if key in fields), check.arguments.get("at"))


def _locate(name: str, row: int, fields: Fields, check: Check) -> str:
    """The value's name in R, and the input that it belongs to."""
    place = f"{name or 'result'}[{row + 1}]"
    if (scores := _scores_behind(name, fields, check)) is not None:
        return f"{place}, at score {float(scores[row])!r}"
    return place if len(fields[name]) > 1 else f"{name or 'result'}, on all rows"

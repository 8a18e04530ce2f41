"""An R expression of `obs` and `scores`, set against a metric, a calibrator or a function."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from calibridge._calibrators.base import Calibrator
from calibridge._calibrators.method_table import METHODS, make_calibrator
from calibridge._cautions import collect_cautions
from calibridge._errors import InputError
from calibridge._metrics.functions import calibration_metrics
from calibridge._metrics.metric_table import METRICS
from calibridge._numerics.arrays import Floats
from calibridge._validation import answers
from calibridge._validation.catalogue import EXACT, SOLVED
from calibridge._validation.judging import SEED, doubt_of_r
from calibridge._validation.outcome import Outcome, raised
from calibridge._validation.session import RSession, WorkerLostError, r_failure
from calibridge.chapter._data import borrowed_stream

#: For the user's own functions, which may or may not iterate. R's all.equal asks about as much.
_OWN = 1e-8
_SOLVED_METRICS = ("calibration_intercept", "calibration_slope", "ici", "e50", "e90")
#: The warnings which say that the quantity does not exist on these rows.
_NO_ANSWER = ("no_maximum", "local_window", "undefined")


@dataclass(frozen=True)
class Pair:
    expression: str
    python: Callable[[Floats, Floats], Any]
    #: What the report calls the Python side.
    name: str
    tolerance: float
    #: The user's function may return more than the quantity that a warning is about.
    is_own: bool = False


def as_pairs(pairs: Any, tolerance: float | None) -> list[Pair]:
    if pairs is None:
        return []
    if not isinstance(pairs, Mapping) or not pairs:
        raise InputError(
            "pairs must map one or more R expressions to their Python sides, such as "
            '{"my_auc(obs, scores)": "auc"}.'
        )
    made = [_as_pair(expression, side) for expression, side in pairs.items()]
    return made if tolerance is None else [replace(pair, tolerance=tolerance) for pair in made]


def _as_pair(expression: Any, side: Any) -> Pair:
    if not isinstance(expression, str) or not expression.strip() or "\0" in expression:
        raise InputError(f"Each key of pairs must be an R expression; got {expression!r}.")
    if isinstance(side, str) and side in METRICS:
        tolerance = SOLVED if side in _SOLVED_METRICS else EXACT
        return Pair(expression, partial(_metric, side), side, tolerance)
    if isinstance(side, str) and side in METHODS:
        return Pair(expression, partial(_fitted, make_calibrator(side)), side, SOLVED)
    if isinstance(side, Calibrator):
        return Pair(expression, partial(_fitted, side), repr(side), SOLVED)
    if callable(side):
        name = getattr(side, "__name__", type(side).__name__)
        return Pair(expression, partial(_call, side), name, _OWN, is_own=True)
    raise InputError(
        f"The Python side of {expression} must be a function of obs and scores, a metric "
        f"({', '.join(METRICS)}) or a method ({', '.join(METHODS)}); got {side!r}."
    )


def _metric(name: str, obs: Floats, scores: Floats) -> float:
    return float(calibration_metrics(obs, scores, metrics=name).iloc[0])


def _fitted(calibrator: Calibrator, obs: Floats, scores: Floats) -> Floats:
    return clone(calibrator).fit(scores, obs).predict(scores)


def _call(function: Callable[..., Any], obs: Floats, scores: Floats) -> Any:
    """By name if the function has both names, in whichever order."""
    try:
        inspect.signature(function).bind(obs=obs, scores=scores)
    except (TypeError, ValueError):
        return function(obs, scores)
    return function(obs=obs, scores=scores)


def functions_used(pair: Pair, session: RSession) -> list[str]:
    """The names that the expression calls or passes on. Refuses one that R cannot parse."""
    reply = session.ask("names_used", pair.expression, is_timed=False)
    if failure := r_failure(reply):
        raise InputError(f"{pair.expression} is not an R expression: {failure}")
    return reply["values"]


def run_pair(pair: Pair, session: RSession, obs: Floats, scores: Floats) -> Outcome:
    with collect_cautions() as notes, borrowed_stream(SEED), np.errstate(all="ignore"):
        try:
            ours = answers.from_python(pair.python(obs.copy(), scores.copy()))
        except (Exception, SystemExit) as error:
            return raised(error)
    if doubt := " ".join(note.text for note in notes if note.code in _NO_ANSWER):
        return Outcome("not_compared" if pair.is_own else "no_reference", doubt)
    try:
        reply = session.ask("evaluate", pair.expression, {"obs": obs, "scores": scores}, SEED)
    except WorkerLostError as error:
        return Outcome(error.status, str(error))
    if failure := r_failure(reply):
        return Outcome("r_error", failure)
    outcome = answers.compare(ours, answers.from_r(reply["values"]), pair.tolerance)
    if outcome.status == "mismatch" and (doubt := doubt_of_r(reply)):
        return replace(outcome, status="not_compared", detail=doubt)
    return outcome

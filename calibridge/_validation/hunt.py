"""Look for an input on which the two sides differ."""

from collections import Counter
from collections.abc import Iterable
from functools import partial
from typing import Any

from calibridge._rows.checks import count
from calibridge._validation import pasting
from calibridge._validation.inputs import Inputs
from calibridge._validation.outcome import FAILED, Outcome
from calibridge._validation.privacy import shows_rows
from calibridge._validation.session import RSession
from calibridge._validation.shrinking import shrink
from calibridge._validation.tasks import Task

#: Stands in the place of a score column's name.
GENERATED = "generated cases"
#: Each crash or time-out costs a new R, so the hunt gives up after this many.
_MOST_LOST = 3
_TALLIED_AS = {
    "pass": "agreed",
    "mismatch": "differed",
    "r_error": "r_refused",
    **dict.fromkeys(["crash", "timeout", "not_recorded"], "lost"),
}
_MOSTLY_REFUSED = (
    "Python refused most of the cases that R answers. If it is meant to, name the exception, as in "
    "may_refuse=ValueError."
)
TALLIES = ("agreed", "differed", "python_refused", "r_refused", "undefined", "lost")


def hunt(
    task: Task, cases: Iterable[Inputs], session: RSession | None, *, may_show_rows: bool
) -> tuple[Outcome, dict[str, Any]]:
    """One outcome for all the cases; and their tallies, with the smallest that fails.

    Only with a session can that one be shrunk.
    """
    compare = task.on_other_rows
    assert compare
    tally: Counter[str] = Counter()
    reasons: Counter[str] = Counter()
    passes: list[Outcome] = []
    lost = smallest = None
    for case in cases:
        outcome = compare(case)
        kind = "python_refused" if outcome.raised else _TALLIED_AS.get(outcome.status, "undefined")
        tally[kind] += 1
        tally["both_refused"] += outcome.excuse == "both_refused"
        if kind == "agreed":
            passes.append(outcome)
        elif _fails(outcome):
            tally["python_failed"] += kind == "python_refused"
            if smallest is None or len(case) < len(smallest[0]):
                smallest = case, outcome
        elif kind == "lost":
            lost = lost or (case, outcome)
            if tally["lost"] == _MOST_LOST:
                break
        else:
            reasons[outcome.detail] += 1
            tally["allowed"] += outcome.excuse == "may_refuse"
    tallies = {name: tally[name] for name in TALLIES}
    record: dict[str, Any] = {"cases": sum(tallies.values())} | tallies
    record["commonest_refusal"] = max(reasons, key=reasons.__getitem__, default="")
    record |= {"rows": 0, "r_input": "", "python_input": ""}
    record |= {name: tally[name] for name in ("python_failed", "both_refused")}
    record["by_round_off"] = sum(outcome.round_off > 0 for outcome in passes)
    # What a pass shows may be from a case of one row.
    record["shows_rows"] = bool(task.inputs.frames)
    is_private = partial(shows_rows, task.inputs)
    if smallest and session:
        smallest = shrink(compare, smallest, task.min_rows, None if may_show_rows else is_private)
    if shown := smallest or lost:
        case, outcome = shown
        if outcome.status != "not_recorded":
            code = {
                "r_input": pasting.for_r(case, session),
                "python_input": pasting.for_python(case),
            }
            record |= {"rows": len(case), "shows_rows": is_private(case)} | code
        return outcome, record
    if not passes:
        detail = f"None of {count(record['cases'], 'generated case')} could be compared."
        return Outcome("not_compared", detail), record
    if task.may_refuse_half and tally["allowed"] > len(passes):
        return Outcome("not_compared", _MOSTLY_REFUSED), record
    return Outcome.worst_of(passes), record


def _fails(outcome: Outcome) -> bool:
    return outcome.status in FAILED and not outcome.excuse

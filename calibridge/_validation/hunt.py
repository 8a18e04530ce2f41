"""Look for an input on which the two sides differ, and make it as small as it will go."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from calibridge._rows.checks import count
from calibridge._validation import pasting
from calibridge._validation.cases import narrower, simpler
from calibridge._validation.inputs import Inputs
from calibridge._validation.outcome import FAILED, Outcome
from calibridge._validation.session import RSession

#: Stands in the place of a score column's name.
GENERATED = "generated cases"
Comparison = Callable[[Inputs], Outcome]
Found = tuple[Inputs, Outcome]
_SHRINK_SECONDS, _SHRINK_TRIES = 10, 500
#: Each crash or time-out costs a new R, so the hunt gives up after this many.
_MOST_LOST = 3
_TALLIED_AS = {
    "pass": "agreed",
    "mismatch": "differed",
    "r_error": "r_refused",
    **dict.fromkeys(["crash", "timeout", "not_recorded"], "lost"),
}
TALLIES = ("agreed", "differed", "python_refused", "r_refused", "undefined", "lost")


def hunt(
    compare: Comparison, cases: Iterable[Inputs], session: RSession | None
) -> tuple[Outcome, dict[str, Any]]:
    """One outcome for all the cases; and their tallies, with the smallest that fails.

    Only with a session can that one be shrunk.
    """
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
    tallies = {name: tally[name] for name in TALLIES}
    record: dict[str, Any] = {"cases": sum(tallies.values())} | tallies
    record["commonest_refusal"] = max(reasons, key=reasons.__getitem__, default="")
    record |= {"rows": 0, "r_input": "", "python_input": ""}
    record |= {name: tally[name] for name in ("python_failed", "both_refused")}
    record["by_round_off"] = sum(outcome.round_off > 0 for outcome in passes)
    if shown := (shrink(compare, *smallest) if smallest and session else smallest or lost):
        case, outcome = shown
        if outcome.status != "not_recorded":
            code = {
                "r_input": pasting.for_r(case, session),
                "python_input": pasting.for_python(case),
            }
            record |= {"rows": len(case)} | code
        return outcome, record
    if not passes:
        detail = f"None of {count(record['cases'], 'generated case')} could be compared."
        return Outcome("not_compared", detail), record
    return Outcome.worst_of(passes), record


def _fails(outcome: Outcome) -> bool:
    return outcome.status in FAILED and not outcome.excuse


def shrink(compare: Comparison, case: Inputs, outcome: Outcome) -> Found:
    """Drop the columns that play no part, and then simplify the rest while it fails alike."""
    deadline, tries = time.monotonic() + _SHRINK_SECONDS, iter(range(_SHRINK_TRIES))

    def reduce(
        found: Found, options: Callable[[Inputs], Iterator[Inputs]], mark: Callable[[Outcome], Any]
    ) -> Found:
        candidates = options(found[0])
        while (candidate := next(candidates, None)) is not None:
            if next(tries, None) is None or time.monotonic() > deadline:
                break
            if mark(tried := compare(candidate)) == mark(found[1]):
                found, candidates = (candidate, tried), options(candidate)
        return found

    narrow = reduce((case, outcome), narrower, repr)
    return reduce(narrow, simpler, lambda tried: (tried.status, tried.raised, tried.excuse))

"""Look for an input on which the two sides differ, and make it as small as it will go."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit

from calibridge._numerics.arrays import Floats
from calibridge._rows.checks import count
from calibridge._validation.outcome import Outcome
from calibridge._validation.session import RSession

#: Stands in the place of a score column's name.
GENERATED = "generated cases"
Case = tuple[Floats, Floats]
Comparison = Callable[[Floats, Floats], Outcome]
_SHRINK_SECONDS, _SHRINK_TRIES = 10, 500
#: Each crash or time-out costs a new R, so the hunt gives up after this many.
_MOST_LOST = 3
_TALLIED_AS = {
    "pass": "agreed",
    "mismatch": "differed",
    "python_error": "python_refused",
    "r_error": "r_refused",
    "crash": "lost",
    "timeout": "lost",
}
TALLIES = ("agreed", "differed", "python_refused", "r_refused", "undefined", "lost")
_KINDS = ("tied", "ends", "rare", "few", "smooth", "rounded", "extreme", "sorted", "mixed")


def awkward_case(seed: int) -> Case:
    """Outcomes of both classes, and their scores. The kinds take turns."""
    random, kind = np.random.default_rng(seed), _KINDS[seed % len(_KINDS)]
    low, high = {"few": (2, 8), "rare": (60, 400)}.get(kind, (8, 150))
    rows = int(random.integers(low, high))
    centre, spread = {"rare": (-5, 1), "extreme": (0, 5)}.get(kind, (0, 1.5))
    scores = expit(random.normal(centre, spread, rows))
    if kind == "tied":
        scores = random.choice(scores[: random.integers(1, 7)], rows)
    if kind in ("rounded", "mixed"):  # onto the edges of bins, and common cut-offs
        scores = scores.round(int(random.integers(1, 3)))
    if kind == "sorted":
        scores = np.sort(scores)[:: random.choice([-1, 1])].copy()
    obs = (random.random(rows) < scores ** random.uniform(0.6, 1.6)).astype(float)
    if kind in ("ends", "mixed"):
        ends = random.choice(rows, random.integers(2, rows // 2), replace=False)
        # Certainty is right in some sets, and wrong by chance in the others.
        scores[ends] = obs[ends] if random.random() < 0.5 else random.integers(0, 2, len(ends))
    if obs.min() == obs.max():
        obs[random.integers(rows)] = 1 - obs[0]
    return obs, scores


def hunt(
    compare: Comparison, seeds: Iterable[int], session: RSession
) -> tuple[Outcome, dict[str, Any]]:
    """One outcome for all the cases; and their tallies, with the smallest that differs."""
    tally: Counter[str] = Counter()
    reasons: Counter[str] = Counter()
    closest = lost = smallest = None
    for seed in seeds:
        case = awkward_case(seed)
        outcome = compare(*case)
        tally[kind := _TALLIED_AS.get(outcome.status, "undefined")] += 1
        if kind == "agreed":
            closest = outcome if closest is None or outcome.gap > closest.gap else closest
        elif kind == "differed":
            if smallest is None or len(case[0]) < len(smallest[0][0]):
                smallest = case, outcome
        elif kind == "lost":
            lost = lost or (case, outcome)
            if tally["lost"] == _MOST_LOST:
                break
        else:
            reasons[outcome.detail] += 1
    record: dict[str, Any] = {"cases": tally.total()} | {name: tally[name] for name in TALLIES}
    record["commonest_refusal"] = max(reasons, key=reasons.__getitem__, default="")
    if shown := (shrink(compare, *smallest) if smallest else lost):
        return shown[1], record | _as_code(shown[0], session)
    record |= {"rows": 0, "r_input": "", "python_input": ""}
    if closest is None:
        detail = f"None of {count(tally.total(), 'generated case')} could be compared."
        return Outcome("not_compared", detail), record
    return replace(closest, detail=""), record


def shrink(compare: Comparison, case: Case, outcome: Outcome) -> tuple[Case, Outcome]:
    """Take the first simpler case that still differs, until there is none or time is up."""
    deadline, candidates = time.monotonic() + _SHRINK_SECONDS, _simpler(*case)
    for _ in range(_SHRINK_TRIES):
        if time.monotonic() > deadline or (candidate := next(candidates, None)) is None:
            break
        if (found := compare(*candidate)).status == "mismatch":
            case, outcome, candidates = candidate, found, _simpler(*candidate)
    return case, outcome


def _simpler(obs: Floats, scores: Floats) -> Iterator[Case]:
    """Fewer rows, and then fewer digits. Both classes stay, lest another fault take over."""
    rows = size = len(obs)
    while size > 1:
        size = (size + 1) // 2
        for start in range(0, rows, size):
            kept = np.delete(np.arange(rows), slice(start, start + size))
            if len(set(obs[kept])) == 2:
                yield obs[kept], scores[kept]
    # All the scores at once, and then each distinct one, so that ties stay ties.
    for chosen in (np.ones(rows, bool), *(scores == value for value in np.unique(scores))):
        for digits in (1, 2, 3, 6):
            short = np.where(chosen, [float(f"{score:.{digits}g}") for score in scores], scores)
            if (short != scores).any():
                yield obs, short


def _as_code(case: Case, session: RSession) -> dict[str, Any]:
    obs, scores = (values.tolist() for values in case)
    decimals = [repr(score) for score in scores]
    # R's parser can miss a decimal by its last bit, but never a hexadecimal.
    read = session.ask("read_numbers", " ".join(decimals), is_timed=False)["values"]
    exact = [repr(s) if s == in_r else s.hex() for s, in_r in zip(scores, read, strict=True)]
    outcomes = ", ".join(f"{value:.0f}" for value in obs)
    return {
        "rows": len(obs),
        "r_input": f"obs <- c({outcomes})\nscores <- c({', '.join(exact)})",
        "python_input": f"obs = np.array({obs})\nscores = np.array({scores})",
    }

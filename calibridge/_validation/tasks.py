"""Which comparisons a run intends: the user's pairs, and the catalogue's checks."""

import math
from collections.abc import Callable, Hashable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

from calibridge._cautions import collect_cautions
from calibridge._numerics.arrays import Floats
from calibridge._validation import catalogue, peers
from calibridge._validation.catalogue import Check
from calibridge._validation.hunt import Comparison
from calibridge._validation.judging import run_check
from calibridge._validation.outcome import Outcome
from calibridge._validation.pairs import Pair, functions_used, run_pair
from calibridge._validation.session import RSession


@dataclass(frozen=True)
class Task:
    score: Hashable
    quantity: str
    tolerance: float
    #: What it calls in R.
    r_functions: list[str]
    run: Callable[[], Outcome]
    on_other_rows: Comparison | None = None

    def row(self, outcome: Outcome) -> dict[str, Any]:
        found = asdict(outcome)
        first = {"score": self.score, "quantity": self.quantity, "gap": found.pop("gap")}
        return first | {"tolerance": self.tolerance} | found


@dataclass(frozen=True)
class TaskMaker:
    """Turns pairs and checks into tasks that run in one R session."""

    session: RSession
    density: str
    pairs: list[Pair]
    tolerance: float | None
    is_bundled: bool

    def tasks(self, obs: Floats, columns: Mapping[Any, Floats]) -> list[Task]:
        paired = []
        for pair in self.pairs:
            used = functions_used(pair, self.session)
            compare = partial(run_pair, pair, self.session)
            for name, scores in columns.items():
                run = partial(compare, obs, scores)
                paired.append(Task(name, pair.expression, pair.tolerance, used, run, compare))
        listed = [self.task("", check) for check in catalogue.generator_checks()]
        for name, scores in columns.items():
            for check in catalogue.chapter_checks(obs, scores, self.density):
                again = partial(self._chapter_check, check.quantity)
                listed.append(replace(self.task(name, check), on_other_rows=again))
            if self.is_bundled:
                further = [*catalogue.further_checks(obs, scores), *peers.score_checks(obs, scores)]
                further.append(peers.betacal_opinion(obs, scores))
                listed += [self.task(name, check) for check in further]
        if self.is_bundled:
            listed += [self.task("", check) for check in peers.design_checks()]
        if not paired:
            return listed
        # A function that a pair calls may share no more than its name with the chapter's.
        left = self.session.functions.keys() - {n for task in paired for n in task.r_functions}
        return paired + [task for task in listed if task.r_functions[0] in left]

    def task(self, score: Hashable, check: Check) -> Task:
        is_opinion = math.isnan(check.tolerance)
        if self.tolerance is not None and not is_opinion:
            check = replace(check, tolerance=self.tolerance)
        run = partial(run_check, check, self.session)
        return Task(score, check.quantity, check.tolerance, [check.r_function], run)

    def _chapter_check(self, quantity: str, obs: Floats, scores: Floats) -> Outcome:
        with collect_cautions():
            checks = catalogue.chapter_checks(obs, scores, self.density)
            check = next((check for check in checks if check.quantity == quantity), None)
        return self.task("", check).run() if check else Outcome("no_reference", "Too few rows.")


def to_hunt(tasks: list[Task], rows: list[dict[str, Any]]) -> list[tuple[Task, Comparison]]:
    """Each comparison that applies to the user's code, once, however many scores there are."""
    found = {
        task.quantity: (task, task.on_other_rows)
        for task, row in zip(tasks, rows, strict=False)
        if task.on_other_rows and row["status"] != "skipped"
    }
    return list(found.values())

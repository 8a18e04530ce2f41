"""Which comparisons a run intends: the user's pairs, and the catalogue's checks."""

import math
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from calibridge._cautions import collect_cautions
from calibridge._errors import InputError
from calibridge._validation import catalogue, peers
from calibridge._validation.catalogue import Check
from calibridge._validation.given import NAME_THE_COLUMNS, Given
from calibridge._validation.inputs import Inputs
from calibridge._validation.judging import run_check, second_opinion
from calibridge._validation.outcome import COMPARED, Outcome
from calibridge._validation.pair_run import PairRun
from calibridge._validation.pairs import VECTORS, Port
from calibridge._validation.r_side import RSide
from calibridge._validation.shrinking import Comparison

NO_INPUTS = Inputs().keyed()
_SHOWN = ("status", "detail", "worst", "python", "r", "round_off", "values")


@dataclass(frozen=True)
class Task:
    score: Hashable
    quantity: str
    #: What a record knows it by.
    topic: str
    tolerance: float
    #: What it calls in R.
    r_functions: list[str]
    inputs: Inputs
    run: Callable[[], Outcome]
    on_other_rows: Comparison | None = None
    min_rows: int = 0
    #: Whether Python may raise almost anything, but only in up to half of the generated cases.
    may_refuse_half: bool = False

    def row(self, outcome: Outcome) -> dict[str, Any]:
        is_own = outcome.status in COMPARED and not math.isnan(outcome.tolerance)
        tolerance = outcome.tolerance if is_own else self.tolerance
        first = {"score": self.score, "quantity": self.quantity, "gap": outcome.gap}
        return first | {"tolerance": tolerance} | {name: getattr(outcome, name) for name in _SHOWN}


@dataclass(frozen=True)
class TaskMaker:
    """Turns pairs and checks into tasks that one R answers."""

    r: RSide
    given: Given
    density: str
    tolerance: float | None

    def tasks(self, ports: list[Port], is_bundled: bool) -> list[Task]:
        runs = (PairRun.of(port, self.r, self.given.further) for port in ports)
        paired = [task for run in runs for task in self._of_pair(run)]
        listed = [self._task("", NO_INPUTS, check) for check in catalogue.generator_checks()]
        for name, inputs in self.given.by_score.items():
            for check in catalogue.chapter_checks(**inputs.vectors, density=self.density):
                again = partial(self._chapter_check, check.quantity)
                listed.append(replace(self._task(name, inputs, check), on_other_rows=again))
            if is_bundled:
                both = inputs.vectors
                further = [*catalogue.further_checks(**both), *peers.score_checks(**both)]
                further.append(peers.betacal_opinion(**both))
                listed += [self._task(name, inputs, check) for check in further]
        if is_bundled:
            listed += [self._task("", NO_INPUTS, check) for check in peers.design_checks()]
            for name, inputs in self.given.by_score.items():
                check = peers.pypi_betacal_opinion(**inputs.vectors)
                run = partial(second_opinion, check, self.r, inputs.key)
                listed.append(replace(self._task(name, inputs, check), run=run))
        if not paired:
            return listed
        # A function that a pair calls may share no more than its name with the chapter's.
        left = self.r.functions.keys() - {n for task in paired for n in task.r_functions}
        return paired + [task for task in listed if task.r_functions[0] in left]

    def _of_pair(self, pair: PairRun) -> Iterator[Task]:
        given, port = self.given, pair.port
        further = [name for name in given.further if pair.uses(name)]
        if further and not pair.uses("data", *VECTORS):
            each = {"": NO_INPUTS}
        elif not pair.uses("data"):
            each = given.by_score
        elif pair.uses(*VECTORS):
            each = {name: given.with_table(name) for name in given.by_score}
        else:
            each = {"": given.whole}
        if not each:
            raise InputError(
                f"The pair {port.name} uses obs and scores. {NAME_THE_COLUMNS} For the table "
                "alone, give its Python function one parameter, called data."
            )
        for name, own in each.items():
            inputs = given.with_further(own, further)
            yield Task(
                name,
                port.name,
                port.topic,
                port.criteria.tolerance,
                pair.used_in_r,
                inputs,
                partial(pair, inputs),
                on_other_rows=pair if len(inputs) else None,
                min_rows=int(port.pair.min_rows),
                may_refuse_half=port.pair.may_refuse is True,
            )

    def _task(self, score: Hashable, inputs: Inputs, check: Check) -> Task:
        is_opinion = math.isnan(check.tolerance)
        if self.tolerance is not None and not is_opinion:
            check = replace(check, tolerance=self.tolerance)
        run = partial(run_check, check, self.r, inputs.key)
        return Task(
            score, check.quantity, check.quantity, check.tolerance, [check.r_function], inputs, run
        )

    def _chapter_check(self, quantity: str, inputs: Inputs) -> Outcome:
        with collect_cautions():
            checks = catalogue.chapter_checks(**inputs.vectors, density=self.density)
            check = next((check for check in checks if check.quantity == quantity), None)
        return (
            self._task("", inputs, check).run()
            if check
            else Outcome("no_reference", "Too few rows.")
        )


def to_hunt(tasks: list[Task], rows: list[dict[str, Any]]) -> list[Task]:
    """Each comparison that applies to the user's code, once, however many scores there are."""
    found = {
        task.quantity: task
        for task, row in zip(tasks, rows, strict=True)
        if task.on_other_rows and row["status"] not in ("skipped", "not_recorded")
    }
    return list(found.values())

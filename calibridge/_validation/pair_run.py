"""Run one pair on both sides, and judge it."""

import random
import re
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from calibridge._cautions import collect_cautions
from calibridge._errors import InputError
from calibridge._validation import round_off
from calibridge._validation.answers import Answer, from_r
from calibridge._validation.inputs import Inputs
from calibridge._validation.judging import SEED, doubt_of_r
from calibridge._validation.matching import compare
from calibridge._validation.outcome import Outcome, nothing_to_estimate, raised
from calibridge._validation.pairs import Port
from calibridge._validation.python_answers import from_python
from calibridge._validation.r_side import NAMES_USED, Reply, RSide, without_answer
from calibridge._validation.whole_results import picked
from calibridge.chapter._data import borrowed_stream

#: The warnings which say that the quantity does not exist on these rows.
_NO_ANSWER = ("no_maximum", "local_window", "undefined")


@dataclass(frozen=True)
class PairRun:
    port: Port
    r: RSide
    #: The names that the expression calls or passes on.
    used_in_r: list[str]
    #: The inputs that the Python function is given in order, and by name.
    in_order: tuple[str, ...]
    by_name: tuple[str, ...]

    @classmethod
    def of(cls, port: Port, r: RSide, further: Collection[str]) -> "PairRun":
        """Refuses an expression that R cannot parse. `further` are the names in ``inputs``."""
        reply = r.ask(port.expression, NAMES_USED, "names_used", port.expression, is_timed=False)
        if (failure := without_answer(reply)) and failure.status != "not_recorded":
            raise InputError(f"{port.expression} is not an R expression: {failure.detail}")
        used = re.findall(r"[\w.]+", port.expression) if failure else list(reply["values"])
        if reply.get("global") and "data" not in chain(*port.arguments(used, further)):
            # The sources have an object of their own called data, and Python has no use for ours.
            used = [name for name in used if name != "data"]
        return cls(port, r, used, *port.arguments(used, further))

    def uses(self, *names: str) -> bool:
        return not {*self.in_order, *self.by_name, *self.used_in_r}.isdisjoint(names)

    def __call__(self, inputs: Inputs) -> Outcome:
        ours = self._in_python(inputs)
        if isinstance(ours, Outcome) and ours.status != "python_error":
            return ours  # R is not asked, since it may crash where there is no answer
        reply = self._in_r(inputs)
        if failure := without_answer(reply):
            if isinstance(ours, Outcome) and failure.status == "r_error":
                said = f"{ours.detail} R failed too: {failure.detail}"
                status = failure.status if ours.excuse else ours.status
                return replace(ours, status=status, detail=said, excuse="both_refused")
            return failure
        theirs = from_r(reply["values"])
        if inputs.key and self.r.is_recording:  # a later port may need the tolerances
            self._measure_in_r(theirs, reply, inputs)
        found = _as_answer(ours, theirs)
        outcome = (
            found if isinstance(found, Outcome) else self._judged(found, theirs, reply, inputs)
        )
        if outcome.excuse:
            return replace(outcome, status="not_compared")
        if outcome.status in ("mismatch", "python_error") and (doubt := doubt_of_r(reply)):
            return replace(outcome, status="not_compared", detail=doubt, raised="")
        if outcome.raised and theirs.doubts():
            return nothing_to_estimate(theirs.doubts()[0])
        if outcome.raised:
            return replace(outcome, detail=f"R answers, but {outcome.detail}")
        return outcome

    def _judged(self, ours: Answer, theirs: Answer, reply: Reply, inputs: Inputs) -> Outcome:
        criteria = self.port.criteria
        outcome = compare(ours, theirs, criteria)
        is_tiny = abs(outcome.python) < round_off.TINY and abs(outcome.r) < round_off.TINY
        if outcome.status != "mismatch" or not (criteria.is_relative and is_tiny):
            return outcome

        def in_python(nudged: Inputs) -> Answer | None:
            with warnings.catch_warnings(action="ignore"):  # they are not about the user's data
                found = _as_answer(self._in_python(nudged), theirs)
            return found if isinstance(found, Answer) else None

        self._measure_in_r(theirs, reply, inputs)
        outcome = compare(ours, theirs, criteria)
        most_in_r = max(reply.get("round_off", {}).values(), default=0)
        if outcome.status == "pass" or abs(outcome.r) > most_in_r:
            return outcome
        ours.set_round_off(round_off.measure(ours, inputs, in_python))
        return compare(ours, theirs, criteria)

    def _measure_in_r(self, theirs: Answer, reply: Reply, inputs: Inputs) -> None:
        """The round-off tolerances go into the reply too, which is what a record keeps."""

        is_lost = False

        def in_r(nudged: Inputs) -> Answer | None:
            nonlocal is_lost  # a loop may never end on nudged numbers, and one time-out is enough
            said = {} if is_lost else self._in_r(nudged)
            is_lost |= "status" in said
            return from_r(said["values"]) if "values" in said else None

        if self.r.session and "round_off" not in reply:
            reply["round_off"] = round_off.measure(theirs, inputs, in_r)
        theirs.set_round_off(reply.get("round_off", {}))

    def _in_r(self, inputs: Inputs) -> Reply:
        port = self.port
        request = "evaluate", port.expression, inputs.for_r, SEED, list(port.pair.fields or ())
        return self.r.ask(port.topic, inputs.key, *request)

    def _in_python(self, inputs: Inputs) -> Any:
        """What the function returns, or the outcome that says why there is nothing."""
        port = self.port
        in_order, by_name = inputs.for_python(self.in_order), inputs.for_python(self.by_name)
        with collect_cautions() as notes, _seeded(), np.errstate(all="ignore"):
            try:
                value = port.function(*in_order.values(), **by_name)
                value = picked(value, port.pair.fields) if port.pair.fields else value
            except (Exception, SystemExit) as error:
                if isinstance(error, InputError) and not port.is_own:
                    return replace(raised(error, "documented"), status="not_compared")
                return raised(error, "may_refuse" if port.allows(error) else "")
        if doubt := " ".join(note.text for note in notes if note.code in _NO_ANSWER):
            return Outcome("not_compared" if port.is_function else "no_reference", doubt)
        return value


def _as_answer(value: Any, theirs: Answer) -> Answer | Outcome:
    if isinstance(value, Outcome):
        return value
    try:
        with np.errstate(all="ignore"):
            return from_python(value, theirs)
    except Exception as error:  # a result works out some of its fields only when it is asked
        return replace(raised(error), detail=f"Python's answer cannot be compared: {error}")


@contextmanager
def _seeded() -> Iterator[None]:
    """Seed every global stream for a block, and give the user's own back afterwards."""
    plain, of_numpy = random.getstate(), np.random.get_state()  # noqa: NPY002
    random.seed(SEED)
    np.random.seed(SEED)  # noqa: NPY002
    try:
        with borrowed_stream(SEED):
            yield
    finally:
        random.setstate(plain)
        np.random.set_state(of_numpy)  # noqa: NPY002

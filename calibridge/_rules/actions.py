"""The policy of a rule with a table of costs: one of several actions, by the probability."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from calibridge._errors import InputError
from calibridge._numerics.arrays import Flags, Floats
from calibridge._numerics.sql import Sql, piecewise, reusing
from calibridge._records import entry
from calibridge._report.document import listing
from calibridge._rows import checks
from calibridge._rules.policy import Policy, Stretch, stretches
from calibridge._rules.sql_text import literal

if TYPE_CHECKING:
    from calibridge._rules.part import RulePart


@dataclass(frozen=True)
class ByRange(Policy):
    #: By rising probability. Each but the first is taken from its cut on.
    actions: list[str]
    cuts: list[float]

    kind, decision_type = "actions", object

    def acts(self, scores: Floats, probabilities: Floats, costs: Any = None) -> NDArray[Any]:
        return np.array(self.actions, dtype=object)[np.digitize(probabilities, self.cuts)]

    def to_sql(self, score: Sql, probability: Sql, costs: Mapping[str, Sql]) -> Sql:
        names = [Sql(literal(action)) for action in self.actions]
        return reusing(probability, lambda p: piecewise(p, self.cuts, names))

    @property
    def ranges(self) -> dict[str, Stretch]:
        ends = zip([0.0, *self.cuts], [*self.cuts, 1.0], strict=True)
        return dict(zip(self.actions, ends, strict=True))

    def score_ranges(self, part: RulePart) -> dict[str, list[Stretch]]:
        def runs(holds: Callable[[Floats], Flags]) -> list[Stretch]:
            found = stretches(lambda values: holds(part.map(values)), scores)
            return [(max(first, low), min(last, high)) for first, last in found]

        # A narrow range could lie between two probes, so both sides of every cut are probed too.
        scores, (low, high) = part.probes(), part.span
        ends = np.ravel([run for cut in self.cuts for run in runs(partial(np.less_equal, cut))])
        near = [scores, ends, np.nextafter(ends, low), np.nextafter(ends, high)]
        scores = np.unique(np.concatenate(near))
        return {action: runs(partial(self._takes, action)) for action in self.actions}

    def _takes(self, action: str, probabilities: Floats) -> Flags:
        return np.digitize(probabilities, self.cuts) == self.actions.index(action)

    def sentences(self, part: RulePart, where: str) -> list[str]:
        words = []
        for action, runs in self.score_ranges(part).items():
            spans = [f"from {first:.6g} to {last:.6g}" for first, last in runs]
            on = f": on raw scores {listing(spans)}" if runs else ", which no score gives"
            low, high = self.ranges[action]
            words.append(
                f"Take {action!r} at a probability from {low:.6g} to {high:.6g}{where}{on}."
            )
        return words

    def to_record(self) -> dict[str, Any]:
        return {"kind": self.kind, "actions": self.actions, "cuts": self.cuts}

    @classmethod
    def from_record(cls, record: Any) -> Policy:
        actions = entry(record, "actions", list)
        listed = [] if record.get("cuts") == [] else entry(record, "cuts", list)
        cuts = [checks.as_real(cut, "A cut", 0, 1) for cut in listed]
        names = {action for action in actions if isinstance(action, str)}
        if not len(names) == len(actions) == len(cuts) + 1 or cuts != sorted(cuts):
            raise InputError("a policy needs different actions, with rising cuts between them.")
        return cls(actions, cuts)


def action_runs(part: RulePart, actions: Iterable[str]) -> Iterator[dict[str, Any]]:
    """Each run of raw scores that gets an action; and with NaN, each action that none gets."""
    policy = part.policy
    assert isinstance(policy, ByRange)
    runs, none = policy.score_ranges(part), (np.nan, np.nan)
    for action in actions:
        low, high = policy.ranges.get(action, none)
        row = {"action": action, "lowest_probability": low, "highest_probability": high}
        for first, last in runs.get(action) or [none]:
            yield row | {"lowest_score": first, "highest_score": last}

"""A decision rule: a calibration map and a cut-off, for all rows or for each group."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from calibridge._decisions.costs import Costs
from calibridge._decisions.policies import Policy
from calibridge._errors import InputError
from calibridge._numerics.arrays import Flags, Floats, Indices
from calibridge._numerics.maps import ScoreMap
from calibridge._old_pickles import upgraded_part, upgraded_rule
from calibridge._report.document import Figure, Section
from calibridge._report.result import Summarised
from calibridge._rows import checks
from calibridge._rows.labels import code_groups, members_of

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class RulePart:
    map: ScoreMap
    policy: Policy

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(upgraded_part(state))


@dataclass(frozen=True, eq=False)
class Rule(Summarised):
    """What `fit_rule` and `load_rule` return: a calibration map, and a policy for acting on it.

    Examples
    --------
    >>> contest.rule.decide([0.01, 0.9])
    array([False,  True])
    """

    method: str
    #: The names of the score column and of any group column.
    score: str
    group: str | None
    event: str | float | bool
    _costs: Costs
    #: By group label, or under None for a rule without groups.
    _parts: Mapping[str | None, RulePart] = field(repr=False)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(upgraded_rule(state))

    @property
    def cost_fp(self) -> float:
        return self._costs.fp

    @property
    def cost_fn(self) -> float:
        return self._costs.fn

    @property
    def threshold(self) -> float | dict[str, float]:
        """The cut-off on the probability; with groups, one for each label."""
        if self.group is None:
            return self._parts[None].policy.threshold
        return {str(label): part.policy.threshold for label, part in self._parts.items()}

    def predict(self, scores: ArrayLike, *, group: ArrayLike | None = None) -> Floats:
        """Calibrated probabilities. A rule with groups needs each row's label."""
        return self._apply(scores, group, "scores")[0]

    def decide(self, scores: ArrayLike, *, group: ArrayLike | None = None) -> Flags:
        """Whether to act on each row."""
        return self._apply(scores, group, "scores")[1]

    def frames(self) -> dict[str, "pd.DataFrame"]:
        """``parts``: each group's cut-off."""
        import pandas as pd

        cuts = [part.policy.threshold for part in self._parts.values()]
        return {"parts": pd.DataFrame({"group": list(self._parts), "threshold": cuts})}

    def _summary(self) -> list[Section]:
        actions = {label: part.policy.describe() for label, part in self._parts.items()}
        if len(set(actions.values())) == 1:
            actions = {None: next(iter(actions.values()))}
        lines = [
            f"Act {how}{f' in group {label!r}' if label else ''}." for label, how in actions.items()
        ]
        fitted = f"Calibrated {self.score!r} with {self.method}; the event is {self.event!r}."
        return [Section("Rule", [fitted, *lines])]

    def _main_figure(self) -> Figure:
        from calibridge.plots._rule import rule_maps

        return Figure("The rule's map", [partial(rule_maps, self)], (4.6, 3.4))

    def _apply(self, scores: ArrayLike, group: ArrayLike | None, name: str) -> tuple[Floats, Flags]:
        any_range = all(part.map.takes_any_score for part in self._parts.values())
        if np.isscalar(scores):
            scores, group = np.atleast_1d(scores), None if group is None else np.atleast_1d(group)
        values = checks.as_scores(scores, name, any_range=any_range)
        probabilities, decisions = np.empty(len(values)), np.empty(len(values), dtype=bool)
        for part, rows in self._assign(values, group):
            probabilities[rows] = part.map(values[rows])
            decisions[rows] = part.policy.acts(probabilities[rows])
        return probabilities, decisions

    def _assign(
        self, scores: Floats, group: ArrayLike | None
    ) -> Iterator[tuple[RulePart, Indices | slice]]:
        if self.group is None:
            if group is not None:
                raise InputError("This rule was fitted without groups, so it takes none.")
            yield self._parts[None], slice(None)
            return
        if group is None:
            raise InputError(f"This rule has a part for each {self.group!r}: pass them as group.")
        codes, labels = code_groups(group)
        checks.check_same_length({"scores": scores, "group": codes})
        for label, rows in zip(labels, members_of(codes), strict=True):
            if label not in self._parts:
                known = ", ".join(map(repr, list(self._parts)[:12]))
                raise InputError(f"The rule has no part for the group {label!r}; it has {known}.")
            yield self._parts[label], rows

"""A calibration map and a policy, for all rows or for each group, which predict and decide."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from calibridge._decisions.cost_table import CostTable
from calibridge._decisions.costs import ROLES, Costs, as_row_costs
from calibridge._errors import InputError
from calibridge._numerics.arrays import Floats, Indices
from calibridge._rows import checks
from calibridge._rows.labels import code_groups, members_of
from calibridge._rules.basis import Estimate, Origin
from calibridge._rules.correction import Correction, Segment, Values
from calibridge._rules.far_scores import FarScores
from calibridge._rules.part import RulePart

if TYPE_CHECKING:
    import pandas as pd

_NO_GROUPS = "This rule was fitted without groups, so it takes none."


def _cost(name: str) -> Any:
    about = "A number, a column's name, or None if the rule has no such cost."
    return property(lambda rule: getattr(rule._costs, name, None), doc=about)


@dataclass(frozen=True, eq=False)
class RuleRecord:
    """All of a `Rule` but its words, its figure and its SQL."""

    method: str
    #: The names of the score column, or of each class's, and of any group column.
    score: Any
    group: str | None
    event: str | float | bool | None
    #: None for a rule that has only constraints, or is a map alone.
    _costs: Costs | CostTable | None
    #: By group label. Under None is the only part, or the one fitted to all groups' rows.
    _parts: Mapping[str | None, RulePart] = field(repr=False)
    _origin: Origin = field(default_factory=Origin, repr=False)
    #: The label of each score, if it has several.
    classes: tuple[str, ...] = field(default=(), repr=False)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """The first release's pickles have two costs of their own, and no origin."""
        if "cost_fp" in state:
            state["_costs"] = Costs(state.pop("cost_fp"), state.pop("cost_fn"))
        vars(self).update({"_origin": Origin(version=None)} | state)

    cost_fp = _cost("fp")
    cost_fn = _cost("fn")
    cost_tp = _cost("tp")
    cost_tn = _cost("tn")

    @property
    def costs(self) -> dict[str, dict[str, float]] | None:
        """The table of costs by action and outcome, if it has one."""
        return self._costs.amounts if isinstance(self._costs, CostTable) else None

    @property
    def threshold(self) -> Any:
        """The probability at the cut-off, if there is just one; with groups, one for each."""
        return self._for_each(RulePart.threshold)

    @property
    def raw_threshold(self) -> Any:
        """The rule acts on raw scores of at least this; with groups, one for each label.

        It is None where no one cut-off says what the rule does: costs vary, features count, or it
        has a gap.
        """
        return self._for_each(RulePart.raw_threshold)

    @property
    def feature(self) -> tuple[str, ...]:
        """The columns that its correction reads."""
        return tuple(self._correction.features) if self._correction else ()

    @property
    def _correction(self) -> Correction | None:
        return next(iter(self._parts.values())).correction

    @property
    def _own_parts(self) -> dict[str | None, RulePart]:
        """Without a grouped rule's pooled part."""
        is_grouped = self.group is not None
        return {k: part for k, part in self._parts.items() if (k is not None) == is_grouped}

    @property
    def _decision_type(self) -> type | None:
        return next(iter(self._parts.values())).policy.decision_type

    @property
    def _takes_any_score(self) -> bool:
        return all(part.map.takes_any_score for part in self._parts.values())

    def _added(self, prefix: str) -> list[str]:
        """The names of the columns that it adds to a table."""
        names = [f"probability_{label}" for label in self.classes] or ["probability"]
        return [prefix + name for name in names + ["decision"] * bool(self._decision_type)]

    def _score_columns(self, renamed: Any) -> dict[str, str]:
        if isinstance(renamed, list | tuple) and len(renamed) > 1:
            raise InputError(f"This rule takes one score column; got {len(renamed):,}.")
        return {"score": self.score if renamed is None else renamed}

    def _checked(self, scores: Any, name: str) -> Floats:
        return checks.as_scores(scores, name, any_range=self._takes_any_score)

    def _for_each(self, read: Callable[[RulePart], float | None]) -> Any:
        found = {label: read(part) for label, part in self._own_parts.items()}
        return found[None] if self.group is None else found

    def predict(
        self,
        scores: ArrayLike,
        *,
        group: ArrayLike | None = None,
        features: Any = None,
        unseen_group: str = "refuse",
    ) -> Floats:
        """Calibrated probabilities. A rule with groups needs each row's label.

        A rule with features finds their columns by name in the table `features`, which has a row
        for each score. A rule with classes takes and gives a column for each.

        With ``unseen_group="pooled"``, a new label gets the part fitted to all groups' rows.
        """
        return self._apply(scores, group, features, "scores", unseen_group)[0]

    def decide(
        self,
        scores: ArrayLike,
        *,
        group: ArrayLike | None = None,
        features: Any = None,
        unseen_group: str = "refuse",
        cost_fp: ArrayLike | None = None,
        cost_fn: ArrayLike | None = None,
        cost_tp: ArrayLike | None = None,
        cost_tn: ArrayLike | None = None,
    ) -> NDArray[Any]:
        """Whether to act on each row; or, with a table of costs, the name of the action to take.

        A cost that was fitted as a column needs each row's value.
        """
        given = {"cost_fp": cost_fp, "cost_fn": cost_fn, "cost_tp": cost_tp, "cost_tn": cost_tn}
        costs = {role: values for role, values in given.items() if values is not None}
        return self._apply(scores, group, features, "scores", unseen_group, costs)[1]

    def frames(self) -> dict[str, "pd.DataFrame"]:
        """``parts``: each group's cut-off and basis. ``performance``, if it was measured.

        With features, the largest ``corrections``.
        With a table of costs, ``actions``: the probabilities and raw scores at which each is taken.
        """
        import pandas as pd

        parts = [
            {"group": label, "threshold": part.threshold(), "raw_threshold": part.raw_threshold()}
            | {"policy": part.policy.kind, "policy_threshold": vars(part.policy).get("threshold")}
            | (part.basis._asdict() if part.basis else {})
            for label, part in self._own_parts.items()
        ]
        frames = {"parts": pd.DataFrame(parts)}
        if self._correction:
            frames["corrections"] = pd.DataFrame(self._correction.largest, columns=Segment._fields)
        if self.costs and not self.classes:
            frames["actions"] = pd.DataFrame(self._action_rows(self.costs))
        if measured := [(name, *found) for name, found in self._origin.performance.items()]:
            frames["performance"] = pd.DataFrame(measured, columns=["measure", *Estimate._fields])
        return frames

    def _action_rows(self, actions: Iterable[str]) -> Iterator[dict[str, Any]]:
        """Each run of raw scores that gets an action; and with NaN, each action that none gets."""
        none = np.nan, np.nan
        for label, part in self._own_parts.items():
            runs = part.action_runs()
            for action in actions:
                low, high = part.policy.ranges.get(action, none)
                ranges = {"action": action, "lowest_probability": low, "highest_probability": high}
                for first, last in runs.get(action) or [none]:
                    yield {"group": label} | ranges | {"lowest_score": first, "highest_score": last}

    def _apply(
        self,
        scores: ArrayLike,
        group: ArrayLike | None,
        features: Any,
        name: str,
        unseen_group: str = "refuse",
        row_costs: Mapping[str, ArrayLike] | None = None,
        far: FarScores | None = None,
    ) -> tuple[Floats, NDArray[Any]]:
        """Probabilities and, unless `row_costs` is None, decisions.

        A caller with many batches passes its own tally as `far`, and mentions it at the end.
        """
        tally = far or FarScores()
        if np.isscalar(scores):
            scores, group = np.atleast_1d(scores), None if group is None else np.atleast_1d(group)
        values = self._checked(scores, name)
        costs = None if row_costs is None else self._filled_costs(row_costs, values)
        probabilities = np.empty(values.shape)
        decisions: NDArray[Any] = np.empty(len(values), self._decision_type)
        read = self._feature_values(features, values, tally)
        assigned = list(self._assign(values, group, self._part_for_unseen(unseen_group)))
        for part, rows in assigned:
            tally.add(part, values[rows])
            probabilities[rows] = part.map(values[rows])
        if self._correction:
            probabilities = self._correction(probabilities, values, read)
        for part, rows in assigned * (row_costs is not None):
            own = costs and costs.take(rows)
            decisions[rows] = part.policy.acts(values[rows], probabilities[rows], own)
        if far is None:
            tally.mention()
        return probabilities, decisions

    def _feature_values(self, table: Any, scores: Floats, tally: FarScores) -> Values:
        if table is not None and self._correction is None:
            raise InputError("This rule was fitted without feature, so it takes no features.")
        if not (self._correction and self.feature):
            return {}
        from calibridge._tables.feature_values import feature_columns, feature_values

        features, found = self._correction.features, {}
        labels = [name for name, feature in features.items() if feature.kind == "label"]
        for name, column in feature_columns(table, self.feature, labels).items():
            checks.check_same_length({"scores": scores, "features": column.to_numpy()})
            found[name] = feature_values(column, *features[name][:4])
            tally.add_feature(name, features[name], found[name])
        return found

    def _columns(self, renamed: Mapping[str, Any]) -> dict[str, str]:
        """The columns that it reads, by role. Any in `renamed` replace those it was fitted on."""
        given = {role: name for role, name in renamed.items() if name is not None}
        if "group" in given and self.group is None:
            raise InputError(_NO_GROUPS)
        names = self._score_columns(given.pop("score", None))
        names |= {} if self.group is None else {"group": self.group}
        return names | self._cost_columns(role for role in given if role in ROLES) | given

    def _cost_columns(self, given: Iterable[str] = ()) -> dict[str, str]:
        """The columns that hold costs, by role. Any other role that is `given` is refused."""
        columns = self._costs.varying if self._costs else {}
        for role in given:
            if role not in columns:
                raise InputError(
                    f"This rule takes no {role} by row. For that, fit it with a column as {role}."
                )
        return columns

    def _filled_costs(self, given: Mapping[str, ArrayLike], scores: Floats) -> Any:
        filled = {}
        for role, column in self._cost_columns(given).items():
            if role not in given:
                raise InputError(f"This rule needs each row's {column!r}: pass them as {role}.")
            values = np.full(len(scores), given[role]) if np.isscalar(given[role]) else given[role]
            filled[role] = as_row_costs(values, role, role)
        checks.check_same_length({"scores": scores} | filled)
        return self._costs and self._costs.filled(filled)

    def _part_for_unseen(self, unseen_group: str) -> RulePart | None:
        if checks.as_choice(unseen_group, "unseen_group", ("refuse", "pooled")) == "refuse":
            return None
        if self.group is None:
            raise InputError("This rule was fitted without groups, so it takes no unseen_group.")
        if None not in self._parts:
            raise InputError(
                "This rule has no pooled part for unseen_group: it is from a version 1 file, or "
                "no one cut-off met its constraints in all groups' rows together."
            )
        return self._parts[None]

    def _assign(
        self, scores: Floats, group: ArrayLike | None, for_unseen: RulePart | None
    ) -> Iterator[tuple[RulePart, Indices | slice]]:
        if self.group is None:
            if group is not None:
                raise InputError(_NO_GROUPS)
            yield self._parts[None], slice(None)
            return
        if group is None:
            raise InputError(f"This rule has a part for each {self.group!r}: pass them as group.")
        codes, labels = code_groups(group, self._parts)
        checks.check_same_length({"scores": scores, "group": codes})
        for label, rows in zip(labels, members_of(codes), strict=True):
            if (part := self._parts.get(label, for_unseen)) is None:
                known = ", ".join(map(repr, list(self._own_parts)[:12]))
                hint = ' To use the pooled part, set unseen_group (--unseen-group) to "pooled".'
                raise InputError(
                    f"The rule has no part for the group {label!r}; it has {known}."
                    + (hint if None in self._parts else "")
                )
            yield part, rows

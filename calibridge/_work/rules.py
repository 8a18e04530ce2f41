"""A decision rule: a calibration map and a cut-off, for all rows or for each group."""

from collections.abc import Hashable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from calibridge._numerics.arrays import Flags, Floats, Indices
from calibridge._numerics.confusion import Cutoffs
from calibridge._numerics.maps import ScoreMap
from calibridge._numerics.sorted_scores import sort_scores
from calibridge._stats import checks
from calibridge._stats.methods import DEFAULT_METHOD, make_calibrator
from calibridge._stats.thresholds import as_costs, bayes_threshold
from calibridge._support.cautions import caution, cautions_about
from calibridge._work.columns import Table, code_groups, members_of, select_columns

_FEW = 10


@dataclass(frozen=True)
class RulePart:
    map: ScoreMap
    threshold: float


@dataclass(frozen=True, eq=False)
class Rule:
    """What `fit_rule` and `load_rule` return. It acts when ``probability >= threshold``."""

    method: str
    #: The names of the score column and of any group column.
    score: str
    group: str | None
    event: str | float | bool
    cost_fp: float
    cost_fn: float
    #: By group label, or under None for a rule without groups.
    _parts: Mapping[str | None, RulePart] = field(repr=False)

    @property
    def threshold(self) -> float | dict[str, float]:
        """The cut-off on the probability; with groups, one for each label."""
        if self.group is None:
            return self._parts[None].threshold
        return {str(label): part.threshold for label, part in self._parts.items()}

    def predict(self, scores: ArrayLike, *, group: ArrayLike | None = None) -> Floats:
        """Calibrated probabilities. A rule with groups needs each row's label."""
        return self._apply(scores, group, "scores")[0]

    def decide(self, scores: ArrayLike, *, group: ArrayLike | None = None) -> Flags:
        """Whether to act on each row."""
        return self._apply(scores, group, "scores")[1]

    def _apply(self, scores: ArrayLike, group: ArrayLike | None, name: str) -> tuple[Floats, Flags]:
        any_range = all(part.map.takes_any_score for part in self._parts.values())
        if np.isscalar(scores):
            scores, group = np.atleast_1d(scores), None if group is None else np.atleast_1d(group)
        values = checks.as_scores(scores, name, any_range=any_range)
        probabilities, decisions = np.empty(len(values)), np.empty(len(values), dtype=bool)
        for part, rows in self._assign(values, group):
            probabilities[rows] = part.map(values[rows])
            decisions[rows] = probabilities[rows] >= part.threshold
        return probabilities, decisions

    def _assign(
        self, scores: Floats, group: ArrayLike | None
    ) -> Iterator[tuple[RulePart, Indices | slice]]:
        if self.group is None:
            if group is not None:
                raise ValueError("This rule was fitted without groups, so it takes none.")
            yield self._parts[None], slice(None)
            return
        if group is None:
            raise ValueError(f"This rule has a part for each {self.group!r}: pass them as group.")
        codes, labels = code_groups(group)
        checks.check_same_length({"scores": scores, "group": codes})
        for label, rows in zip(labels, members_of(codes), strict=True):
            if label not in self._parts:
                known = ", ".join(map(repr, list(self._parts)[:12]))
                raise ValueError(f"The rule has no part for the group {label!r}; it has {known}.")
            yield self._parts[label], rows


def fit_rule(
    data: Table,
    *,
    outcome: str,
    score: str,
    cost_fp: float,
    cost_fn: float,
    method: str = DEFAULT_METHOD,
    cutoff: str = "bayes",
    pos_label: Hashable | None = None,
    weight: str | None = None,
    group: str | None = None,
    drop_missing: bool = False,
) -> Rule:
    """Fit a calibration map and a cut-off to held-out scores. `save_rule` stores the result.

    Parameters
    ----------
    cost_fp, cost_fn : float
        The cost of acting on a non-event, and of missing an event.
    method : str
        Any method name, or ``"none"`` to keep the scores.
    cutoff : {"bayes", "empirical"}
        `bayes_threshold`, or `best_threshold` on the calibrated scores.
    group : str, optional
        A column of labels. Each group gets its own map and cut-off.

    Other arguments are those of `diagnose`.

    Returns
    -------
    Rule
        With ``predict(scores)``, ``decide(scores)``, ``threshold``, ``method``, ``score``,
        ``group``, ``event``, ``cost_fp`` and ``cost_fn``.

    Examples
    --------
    >>> table = {"y": [0, 1, 0, 1] * 5, "p": [0.1, 0.2, 0.4, 0.8] * 5}
    >>> rule = cb.fit_rule(table, outcome="y", score="p", cost_fp=3, cost_fn=1, method="isotonic")
    >>> rule.threshold, rule.predict([0.3, 0.9]), rule.decide([0.3, 0.9])
    (0.75, array([0.5, 1. ]), array([False,  True]))
    """
    cost_fp, cost_fn = as_costs(cost_fp, cost_fn)
    checks.as_choice(cutoff, "cutoff", ("bayes", "empirical"))
    calibrator = make_calibrator(method)
    if not isinstance(score, str):
        raise ValueError(f"A rule takes the name of one score column; got {score!r}.")
    columns = select_columns(
        data,
        outcome=outcome,
        scores=[score],
        weight=weight,
        group=group,
        pos_label=pos_label,
        drop_missing=drop_missing,
        any_range=calibrator._takes_any_score,
    )

    def fit_part(label: str | None, which: Indices | slice) -> RulePart:
        rows, subject = columns.rows(score, which), f"Group {label!r}"
        try:
            with nullcontext() if label is None else cautions_about(subject):
                fitted = calibrator._checked_map(rows)
                if (rarer := min(rows.events.sum(), rows.non_events.sum())) < _FEW:
                    caution(
                        f"The rule rests on only {rarer:.3g} of the rarer class, so it is rough."
                    )
        except ValueError as error:
            raise error if label is None else ValueError(f"{subject}: {error}") from None
        if cutoff == "bayes":
            return RulePart(fitted, bayes_threshold(cost_fp=cost_fp, cost_fn=cost_fn))
        calibrated = sort_scores(fitted(rows.scores), rows.events, rows.weights)
        return RulePart(fitted, Cutoffs(calibrated).best(cost_fp, cost_fn))

    members: dict[Any, Any] = columns.groups() or {None: slice(None)}
    parts = {label: fit_part(label, which) for label, which in members.items()}
    return Rule(method, score, group, columns.event, cost_fp, cost_fn, parts)

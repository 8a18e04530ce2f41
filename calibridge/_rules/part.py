"""One map with its policy, and what the two make of the raw scores."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from calibridge._cautions import caution
from calibridge._numerics.arrays import Flags, Floats
from calibridge._numerics.knot_maps import LogOddsMap
from calibridge._numerics.log_odds import sigmoid
from calibridge._numerics.score_map import ScoreMap
from calibridge._rows.checks import END_ROUND_OFF, LARGEST_NUMBER, are_probabilities
from calibridge._rules.basis import Basis
from calibridge._rules.correction import Correction, Values
from calibridge._rules.policy import CUTOFFS, ByProbability, ByRange, ByScore, Policy, Stretch

#: A map that falls by less than this falls by round-off alone.
_ROUND_OFF = 1e-9


@dataclass(frozen=True)
class RulePart:
    map: ScoreMap
    policy: Policy
    basis: Basis | None = None
    #: None if it was fitted without features.
    correction: Correction | None = None

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Older pickles have a threshold alone, or a bare `Policy` that holds its kind."""
        if "threshold" in state:
            state["policy"] = ByProbability(state.pop("threshold"))
        if type(old := state["policy"]) is Policy:
            state["policy"] = CUTOFFS[old.kind](vars(old)["threshold"])
        vars(self).update(state)

    @property
    def is_corrected(self) -> bool:
        return bool(self.correction and self.correction.trees)

    def probabilities(self, scores: Floats, values: Values | None) -> Floats:
        mapped = self.map(scores)
        return mapped if self.correction is None else self.correction(mapped, scores, values)

    @property
    def span(self) -> Stretch:
        """The scores to expect: [0, 1], unless it was fitted to others."""
        known = self.basis[2:] if self.basis else _knots(self.map) or (0, 1)
        low, high = float(min(known)), float(max(known))
        is_other = self.map.takes_any_score and (low < 0 or high > 1)
        return (low, high) if is_other else (0.0, 1.0)

    @property
    def expected_scores(self) -> Stretch:
        """Those it was fitted on, and their range again on each side; if probabilities, no others.

        Knots need not reach the ends of that range, so they say less than a basis does.
        """
        known = self.basis[2:] if self.basis else _knots(self.map)
        if not known:
            return -math.inf, math.inf
        low, high = float(min(known)), float(max(known))
        width = high - low or math.inf
        if not are_probabilities(low, high):
            return low - width, high + width
        width = width if self.basis else math.inf
        return max(low - width, -END_ROUND_OFF), min(high + width, 1 + END_ROUND_OFF)

    def probes(self) -> Floats:
        """Scores so close that the map does not turn unseen between two of them."""
        low, high = self.span
        shares = np.append(np.linspace(0, 1, 1001), sigmoid(np.linspace(-36, 36, 721)))
        knots = np.unique(_knots(self.map))
        steps = knots[:-1, None] + np.diff(knots)[:, None] * np.linspace(0, 1, 8, endpoint=False)
        return np.unique(np.append(low + (high - low) * shares, steps).clip(low, high))

    def fall(self) -> tuple[float, float, float] | None:
        """The map's deepest fall: the scores at its top and its bottom, and its depth."""
        scores = self.probes()
        values = self.map(scores)
        depths = np.maximum.accumulate(values) - values
        if depths[bottom := depths.argmax()] <= _ROUND_OFF:
            return None
        top = bottom - values[bottom::-1].argmax()
        return float(scores[top]), float(scores[bottom]), float(depths[bottom])

    def threshold(self) -> float | None:
        """The probability at the cut-off, if there is one that is the same for every row."""
        match self.policy:
            case ByScore(cut) if math.isfinite(cut):
                return float(self.map(np.array([cut]))[0])
            case ByScore(cut) | ByProbability(cut):
                return cut
        return None

    def raw_threshold(self) -> float | None:
        """The lowest raw score that it acts on, if it acts on all the higher ones."""
        if self.is_corrected:
            return None
        if not isinstance(self.policy, ByProbability):
            return self.policy.threshold if isinstance(self.policy, ByScore) else None
        searched = [self.probes()]
        if self.map.takes_any_score:
            far = np.geomspace(1e-6, LARGEST_NUMBER / 10, 1000)
            everywhere = np.concatenate([self.span[0] - far[::-1], searched[0], self.span[1] + far])
            # What a map of probabilities does outside [0, 1] takes no cut-off away from it.
            searched = [everywhere, *searched] if self.span == (0, 1) else [everywhere]
        for scores in searched:
            if not (runs := self.runs_from(self.policy.threshold, scores)):
                return math.inf
            if len(runs) == 1 and runs[0][1] == math.inf:
                return runs[0][0]
        return None

    def runs_from(self, probability: float, probes: Floats) -> list[Stretch]:
        """The runs of raw scores that get at least this probability."""
        return _stretches(lambda scores: self.map(scores) >= probability, probes)

    def gaps(self) -> list[Stretch]:
        """The runs of raw scores that it always spares, though it always acts on lower ones."""
        if self.is_corrected or not isinstance(self.policy, ByProbability):
            return []
        runs = self.runs_from(self.policy.threshold, self.probes())
        starts = [start for start, _ in runs[1:]] + [self.span[1]]
        return [(end, to) for (_, end), to in zip(runs, starts, strict=False) if end < math.inf]

    def action_runs(self) -> dict[str, list[Stretch]]:
        """The runs of raw scores, within its span, that get each action, unless features count."""
        policy = self.policy
        assert isinstance(policy, ByRange)
        if self.is_corrected:
            return {}
        low, high = self.span
        probes = self.probes()
        # A narrow range could lie between two probes, so both sides of every cut are probed too.
        ends = np.ravel([run for cut in policy.cuts for run in self.runs_from(cut, probes)])
        ends = ends.clip(low, high)
        near = [probes, ends, np.nextafter(ends, low), np.nextafter(ends, high)]
        probes = np.unique(np.concatenate(near))

        def runs(position: int) -> list[Stretch]:
            found = _stretches(lambda s: np.digitize(self.map(s), policy.cuts) == position, probes)
            return [(max(first, low), min(last, high)) for first, last in found]

        return {action: runs(position) for position, action in enumerate(policy.actions)}

    def doubts(self) -> dict[str, str]:
        """What whoever is handed the rule should know, by the warning's code."""
        doubts = {}
        if fall := self.fall():
            doubts["map_falls"] = (
                f"The map falls by {fall[2]:.3g} between the scores {fall[0]:.4g} and "
                f"{fall[1]:.4g}, so a higher score can get a lower probability."
            )
            if gaps := self.gaps():
                listed = ", or ".join(f"from {low:.6g} to {high:.6g}" for low, high in gaps)
                doubts["rule_has_gaps"] = (
                    f"The rule has a gap: it does not act on scores {listed}, though it acts on "
                    "lower ones."
                )
        return doubts

    def mention_doubts(self) -> None:
        for code, text in self.doubts().items():
            caution(code, text)


class ClassPart(RulePart):
    """What a part says of one score's range and direction has no meaning for a matrix."""

    expected_scores = -np.inf, np.inf

    def doubts(self) -> dict[str, str]:
        return {}


def _stretches(holds: Callable[[Floats], Flags], scores: Floats) -> list[Stretch]:
    """The first and last raw score of each run where this holds, infinite at either end."""
    held = holds(scores)
    turns = np.flatnonzero(held[1:] != held[:-1])
    below, above = scores[turns], scores[turns + 1]
    # SciPy's bisection stops at a tolerance, and a raw threshold must be right to the last bit.
    while ((below < (middle := below + (above - below) / 2)) & (middle < above)).any():
        is_before = holds(middle) == held[turns]
        below, above = np.where(is_before, middle, below), np.where(is_before, above, middle)
    edges = np.where(held[turns], below, above).tolist()
    edges = [-math.inf] * int(held[0]) + edges + [math.inf] * int(held[-1])
    return list(zip(edges[::2], edges[1::2], strict=True))


def _knots(fitted: Any) -> list[float]:
    """The scores at which a map, or any map inside it, changes its formula."""
    if hasattr(fitted, "knots"):
        return (sigmoid(fitted.knots) if isinstance(fitted, LogOddsMap) else fitted.knots).tolist()
    inner = [fitted.map] if hasattr(fitted, "map") else getattr(fitted, "maps", [])
    return [knot for member in inner for knot in _knots(member)]

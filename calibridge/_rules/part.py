"""One map with its policy, and what the two make of the raw scores."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from calibridge._cautions import caution
from calibridge._decisions.policies import Policy
from calibridge._numerics.arrays import Flags, Floats
from calibridge._numerics.knot_maps import LogOddsMap
from calibridge._numerics.log_odds import sigmoid
from calibridge._numerics.score_map import ScoreMap
from calibridge._old_pickles import upgraded_part
from calibridge._rows.checks import END_ROUND_OFF, LARGEST_NUMBER, are_probabilities
from calibridge._rules.basis import Basis

#: A map that falls by less than this falls by round-off alone.
_ROUND_OFF = 1e-9
Stretch = tuple[float, float]


@dataclass(frozen=True)
class RulePart:
    map: ScoreMap
    policy: Policy
    basis: Basis | None = None

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(upgraded_part(state))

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
        reach = high - low or math.inf
        if not are_probabilities(low, high):
            return low - reach, high + reach
        reach = reach if self.basis else math.inf
        return max(low - reach, -END_ROUND_OFF), min(high + reach, 1 + END_ROUND_OFF)

    def _probes(self) -> Floats:
        """Scores so close that the map does not turn unseen between two of them."""
        low, high = self.span
        shares = np.append(np.linspace(0, 1, 1001), sigmoid(np.linspace(-36, 36, 721)))
        knots = np.unique(_knots(self.map))
        cells = knots[:-1, None] + np.diff(knots)[:, None] * np.linspace(0, 1, 8, endpoint=False)
        return np.unique(np.append(low + (high - low) * shares, cells).clip(low, high))

    def fall(self) -> tuple[float, float, float] | None:
        """The map's deepest fall: the scores at its top and its bottom, and its depth."""
        scores = self._probes()
        values = self.map(scores)
        depths = np.maximum.accumulate(values) - values
        if depths[bottom := depths.argmax()] <= _ROUND_OFF:
            return None
        top = bottom - values[bottom::-1].argmax()
        return float(scores[top]), float(scores[bottom]), float(depths[bottom])

    def stretches(self, scores: Floats | None = None) -> list[Stretch]:
        """The first and last raw score of each run that it acts on, infinite at the span's ends."""
        scores = self._probes() if scores is None else scores
        acts = self._acts(scores)
        turns = np.flatnonzero(acts[1:] != acts[:-1])
        below, above = scores[turns], scores[turns + 1]
        while ((below < (middle := below + (above - below) / 2)) & (middle < above)).any():
            is_before = self._acts(middle) == acts[turns]
            below, above = np.where(is_before, middle, below), np.where(is_before, above, middle)
        edges = np.where(acts[turns], below, above).tolist()
        edges = [-math.inf] * int(acts[0]) + edges + [math.inf] * int(acts[-1])
        return list(zip(edges[::2], edges[1::2], strict=True))

    def _acts(self, scores: Floats) -> Flags:
        return self.policy.acts(scores, self.map(scores))

    @property
    def probability_threshold(self) -> float | None:
        kind, cut = self.policy.kind, self.policy.threshold
        if kind == "score" and math.isfinite(cut):
            return float(self.map(np.array([cut]))[0])
        return None if kind == "gain" else cut

    @property
    def raw_threshold(self) -> float | None:
        """The lowest raw score that it acts on, if it acts on all the higher ones."""
        if self.policy.kind != "probability":
            return self.policy.threshold if self.policy.kind == "score" else None
        searched = [self._probes()]
        if self.map.takes_any_score:
            (low, high), far = self.span, np.geomspace(1e-6, LARGEST_NUMBER / 10, 1000)
            everywhere = np.concatenate([low - far[::-1], searched[0], high + far])
            # What a map of probabilities does outside [0, 1] takes no cut-off away from it.
            searched = [everywhere, *searched] if self.span == (0, 1) else [everywhere]
        for scores in searched:
            if not (runs := self.stretches(scores)):
                return math.inf
            if len(runs) == 1 and runs[0][1] == math.inf:
                return runs[0][0]
        return None

    def gaps(self) -> list[Stretch]:
        """The runs of raw scores that it spares, though it acts on lower ones."""
        if self.policy.kind != "probability":
            return []
        runs = self.stretches()
        starts = [start for start, _ in runs[1:]] + [self.span[1]]
        return [(end, to) for (_, end), to in zip(runs, starts, strict=False) if end < math.inf]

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


def _knots(fitted: Any) -> list[float]:
    """The scores at which a map, or any map inside it, changes its formula."""
    if hasattr(fitted, "knots"):
        return (sigmoid(fitted.knots) if isinstance(fitted, LogOddsMap) else fitted.knots).tolist()
    inner = [fitted.map] if hasattr(fitted, "map") else getattr(fitted, "maps", [])
    return [knot for member in inner for knot in _knots(member)]

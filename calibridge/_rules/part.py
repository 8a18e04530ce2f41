"""One map with its policy, and what the two make of the raw scores."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from calibridge._cautions import caution
from calibridge._numerics.arrays import Floats
from calibridge._numerics.knot_maps import LogOddsMap
from calibridge._numerics.log_odds import sigmoid
from calibridge._numerics.score_map import ScoreMap
from calibridge._old_pickles import upgraded_part
from calibridge._rows.checks import END_ROUND_OFF, are_probabilities
from calibridge._rules.basis import Basis
from calibridge._rules.policy import Policy, Stretch

#: A map that falls by less than this falls by round-off alone.
_ROUND_OFF = 1e-9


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

    def doubts(self) -> dict[str, str]:
        """What whoever is handed the rule should know, by the warning's code."""
        doubts = {}
        if fall := self.fall():
            doubts["map_falls"] = (
                f"The map falls by {fall[2]:.3g} between the scores {fall[0]:.4g} and "
                f"{fall[1]:.4g}, so a higher score can get a lower probability."
            )
            if gaps := self.policy.gaps(self):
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

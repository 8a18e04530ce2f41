"""A rule's map."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes

from calibridge.plots import _style as style

if TYPE_CHECKING:
    from calibridge._rules.rule import Rule


def rule_maps(rule: "Rule", *, ax: Axes | None = None) -> Axes:
    ax, scores = style.prepare(ax), np.linspace(0, 1, 501)
    style.unit_square(ax, "Score (thick where the rule acts)", "Probability")
    for part in rule._parts.values():
        probabilities = part.map(scores)
        (line,) = ax.plot(scores, probabilities, linewidth=1)
        acted = np.where(part.policy.acts(probabilities), probabilities, np.nan)
        ax.plot(scores, acted, color=line.get_color(), linewidth=3)
    return ax

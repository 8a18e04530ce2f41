"""A rule's map."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes

from calibridge.plots import _style as style

if TYPE_CHECKING:
    from calibridge._rules.rule import Rule


def rule_maps(rule: "Rule", *, ax: Axes | None = None) -> Axes:
    ax, parts = style.prepare(ax), rule._own_parts.values()
    # Where costs vary, the score alone does not say whether the rule acts.
    by_score = all(part.policy.kind != "gain" for part in parts)
    label = "Score (thick where the rule acts)" if by_score else "Score"
    ends = [end for part in parts for end in part.span]
    scores = np.linspace(min(ends), max(ends), 501)
    if (min(ends), max(ends)) == (0, 1):
        style.unit_square(ax, label, "Probability")
    else:
        ax.set(xlabel=label, ylabel="Probability")
    for part in parts:
        probabilities = part.map(scores)
        (line,) = ax.plot(scores, probabilities, linewidth=1)
        if by_score:
            acted = np.where(part.policy.acts(scores, probabilities), probabilities, np.nan)
            ax.plot(scores, acted, color=line.get_color(), linewidth=3)
    return ax

"""A rule's map."""

from itertools import chain, repeat
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from calibridge._rules.record import RuleRecord
from calibridge.plots import _style as style

_COLOURS = style.BLUE, style.ORANGE, style.GREEN, style.RED, style.SKY, style.PURPLE, style.BLACK
_LOOKS = [(colour, dashes) for dashes in ("-", ":") for colour in _COLOURS]


def rule_maps(rule: RuleRecord, *, ax: Axes | None = None) -> Axes:
    ax, parts = style.prepare(ax), rule._own_parts.values()
    # Where costs vary or features count, the score alone does not say whether the rule acts.
    by_score = rule._decision_type is bool and not any(p.policy.needs_costs for p in parts)
    by_score &= not rule.feature
    label = "Score (thick where the rule acts)" if by_score else "Score"
    ends = [end for part in parts for end in part.span]
    scores = np.linspace(min(ends), max(ends), 501)
    height = "Probability, before any correction" if rule.feature else "Probability"
    if (min(ends), max(ends)) == (0, 1):
        style.unit_square(ax, label, height)
    else:
        ax.set(xlabel=label, ylabel=height)
    # Groups beyond those that can be told apart are grey, and share an entry of the legend.
    looks, lines = chain(_LOOKS, repeat((style.GREY, "-"))), []
    for part, (colour, dashes) in zip(parts, looks, strict=False):
        look: dict[str, Any] = {"color": colour, "linestyle": dashes}
        look["zorder"] = 1 if colour == style.GREY else 2
        probabilities = part.map(scores)
        lines += ax.plot(scores, probabilities, linewidth=1, **look)
        if by_score:
            acted = np.where(part.policy.acts(scores, probabilities), probabilities, np.nan)
            ax.plot(scores, acted, linewidth=3, **look)
    for action, (low, high) in next(iter(parts)).policy.ranges.items():
        ax.axhline(low, color=style.GREY, linewidth=0.6 * (low > 0))
        # The map runs from the bottom left to the top right.
        middle, at = (low + high) / 2, ax.get_yaxis_transform()
        x, side = (0.02, "left") if middle > 0.5 else (0.99, "right")
        ax.text(x, middle, style.as_text(action), transform=at, va="center", ha=side)
    if rule.group is not None:
        names = [str(name) for name in rule._own_parts]
        if len(names) > len(_LOOKS) + 1:
            names[len(_LOOKS) :] = [f"{len(names) - len(_LOOKS):,} others"]
        style.legend_beside(ax, lines[: len(names)], names, title=rule.group)
    return ax

"""How far Python is from R."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from calibridge.plots import _style as style

#: Gaps of zero and infinite ones are drawn at the ends of the axis.
_RANGE = 1e-17, 10.0


def gaps_to_r(checks: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    ax, y = style.prepare(ax), np.arange(len(checks))
    colours = np.where(checks["status"] == "pass", style.BLUE, style.RED)
    ax.scatter(checks["gap"].clip(*_RANGE), y, c=colours, s=14)
    ax.plot(checks["tolerance"].clip(*_RANGE), y, "|", color=style.BLACK)
    ax.set_yticks(y, [style.as_text(name[:60]) for name in checks["quantity"]], fontsize="small")
    ax.set(xscale="log", ylim=(len(y), -1), xlabel="Largest gap (dot) and tolerance (bar)")
    return ax

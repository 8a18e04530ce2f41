"""What a result has to say, in a form that both the terminal and the page can show."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Grid:
    """A table of text."""

    header: list[str]
    rows: list[list[str]]
    #: For each column, whether it holds words rather than numbers.
    is_words: list[bool]

    @classmethod
    def of(cls, table: "pd.DataFrame", words: Iterable[str] = ()) -> "Grid":
        """From a frame whose first column, and those in `words`, are not numbers."""
        header, named = [str(name) for name in table.columns], set(words)
        rows = [[number(cell) for cell in row] for row in table.to_numpy(dtype=object)]
        return cls(header, rows, [i == 0 or name in named for i, name in enumerate(header)])


@dataclass(frozen=True)
class Code:
    """Lines to paste, which are never folded."""

    lines: list[str]


@dataclass(frozen=True)
class Figure:
    """Panels side by side, each drawn by a call with ``ax=``. Only the page shows it."""

    description: str
    panels: list[Callable[..., Any]]
    inches: tuple[float, float]
    #: Left, right, bottom and top, in inches. Fixed margins spare a second drawing pass.
    margins: tuple[float, float, float, float] | None = None
    #: Whether one vertical axis and one legend serve all the panels.
    shares_axis: bool = True


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[str | Grid | Code | Figure]
    #: Whether the page shows only the title until it is opened.
    folded: bool = False


def number(value: Any) -> str:
    """Four decimals, or more digits where those would show too few."""
    if not isinstance(value, float):
        return f"{value:,}" if type(value) is int else str(value)
    if math.isnan(value):
        return "-"
    if abs(value) < 1e-14 or 1e-3 <= abs(value) < 1e6:  # the first is zero, but for round-off
        return f"{value:z.4f}"
    return f"{value:.6f}" if 1e-6 <= abs(value) < 1 else f"{value:.2e}"


def cost_text(value: float, beside: float) -> str:
    """With as many decimals as give the cost `beside` it four digits."""
    if math.isnan(value):
        return "-"
    decimals = 3 - math.floor(math.log10(abs(beside))) if 0 < abs(beside) < math.inf else 4
    return f"{value:z,.{min(max(decimals, 0), 16)}f}"


def interval(lower: float, upper: float) -> str:
    return "" if math.isnan(lower) else f"{number(lower)} to {number(upper)}"


def intervals(table: "pd.DataFrame", prefix: str = "") -> list[str]:
    return list(map(interval, table[f"{prefix}lower"], table[f"{prefix}upper"]))


def p_text(p_value: float) -> str:
    if math.isnan(p_value):
        return ""
    return f"{p_value:.3f}" if p_value >= 0.001 else "<0.001"


def percent(share: float, *, up: bool = False) -> str:
    """A share in hundredths, to two digits however small. An upper limit is rounded up."""
    if not 1e-12 < share < math.inf:
        return f"{100 * share:z.0f}"
    decimals = max(1 - math.floor(math.log10(100 * share)), 0)
    scaled = 100 * share * 10**decimals
    return f"{(math.ceil(scaled - 1e-9) if up else scaled) / 10**decimals:.{decimals}f}"


def listing(items: Iterable[str], joint: str = "and") -> str:
    *most, last = items
    return f"{', '.join(most)} {joint} {last}" if most else last

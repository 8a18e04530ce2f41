"""Figures that are named now and drawn later, so that printing a summary loads no matplotlib."""

from collections.abc import Callable
from typing import Any


def drawn(name: str, result: Any, **options: Any) -> Callable[..., Any]:
    """A panel for `Figure`, from the function of that name in `calibridge.plots`."""

    def draw(ax: Any) -> Any:
        from calibridge import plots

        return getattr(plots, name)(result, **options, ax=ax)

    return draw

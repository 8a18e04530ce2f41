"""Sections as one HTML page that needs no other file."""

import base64
import io
import warnings
from importlib.resources import files
from typing import Any

import jinja2

from calibridge._report.document import Code, Figure, Grid, Section
from calibridge._version import __version__

_LOOK: Any = {
    "font.size": 9.5,
    "svg.fonttype": "none",
    "svg.hashsalt": "calibridge",
    "text.usetex": False,
}


def as_html(sections: list[Section], title: str | None = None) -> str:
    """A whole page or, with no title, a fragment whose styles stay within it."""
    pages = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    pages.tests["grid"] = lambda block: isinstance(block, Grid)
    pages.tests["code"] = lambda block: isinstance(block, Code)
    pages.filters["drawn"] = _as_data_uri
    template = pages.from_string((files(__package__) / "page.html").read_text(encoding="utf-8"))
    return template.render(title=title, sections=sections, version=__version__)


def _as_data_uri(figure: Figure) -> str:
    import matplotlib
    import matplotlib.figure

    with matplotlib.rc_context(_LOOK), warnings.catch_warnings():
        # The browser sets the text, in fonts that have glyphs which matplotlib's lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing|.*does not support")
        canvas = matplotlib.figure.Figure(figure.inches, layout=None if figure.margins else "tight")
        axes = canvas.subplots(1, len(figure.panels), squeeze=False, sharey=figure.shares_axis)[0]
        for ax, draw in zip(axes, figure.panels, strict=True):
            draw(ax=ax)
            if not figure.shares_axis:
                continue
            ax.label_outer()
            if ax is not axes[-1] and (legend := ax.get_legend()):
                legend.remove()
        if figure.margins:
            (left, right, bottom, top), (width, height) = figure.margins, figure.inches
            canvas.subplots_adjust(
                left / width, bottom / height, 1 - right / width, 1 - top / height, 0.16
            )
        drawing = io.BytesIO()
        canvas.savefig(drawing, format="svg", dpi=130, metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(drawing.getvalue()).decode()

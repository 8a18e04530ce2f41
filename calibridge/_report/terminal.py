"""Sections as plain text."""

import textwrap
from collections.abc import Iterable

from calibridge._report.document import Code, Figure, Grid, Section

WIDTH = 100
#: Control characters in a user's names would otherwise steer the terminal.
_SHOWN = {code: repr(chr(code))[1:-1] for code in (*range(32), *range(127, 160))}


def printable(text: str) -> str:
    return text.translate(_SHOWN)


def as_text(sections: Iterable[Section]) -> str:
    paragraphs = []
    for section in sections:
        title = printable(section.title)
        blocks = [_text(block) for block in section.blocks if not isinstance(block, Figure)]
        paragraphs.append(f"{title}\n{'-' * min(len(title), WIDTH)}\n" + "\n\n".join(blocks))
    return "\n\n".join(paragraphs)


def _text(block: str | Grid | Code) -> str:
    if isinstance(block, str):
        return textwrap.fill(printable(block), WIDTH, break_on_hyphens=False)
    return _table(block) if isinstance(block, Grid) else "\n".join(map(printable, block.lines))


def _table(grid: Grid) -> str:
    rows = [[printable(cell) for cell in row] for row in (grid.header, *grid.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    pads = [str.ljust if is_words else str.rjust for is_words in grid.is_words]
    return "\n".join(
        "  ".join(pad(cell, n) for pad, cell, n in zip(pads, row, widths, strict=True)).rstrip()
        for row in rows
    )

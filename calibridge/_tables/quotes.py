"""Quotes that swallow rows, which Arrow reads without a word."""

import re
from collections.abc import Iterable

from calibridge._cautions import caution
from calibridge._errors import InputError

_QUOTED = '(?:[^"]++|"")*+'


def check_quotes(lines: Iterable[tuple[int, str]], separator: str, width: int) -> None:
    """Refuse a cell that never closes, and warn of the first whose lines look like rows."""
    mark = re.escape(separator)
    stays_open = re.compile(rf'(?:(?:"{_QUOTED}"|(?!"))[^{mark}]*+{mark})*+"{_QUOTED}\Z').match
    closes_midway = re.compile(rf'{_QUOTED}"[^{mark}\r\n]').match
    opened, like_rows, has_warned = 0, 0, False
    for number, line in lines:
        if not opened and '"' not in line:
            continue
        if opened and closes_midway(line):
            break
        like_rows += line.count(separator) == width - 1
        if stays_open('"' + line if opened else line):
            opened = opened or number
            continue
        if like_rows > 1 and not has_warned:
            has_warned = True
            caution(
                "rows_merged",
                f"Line {opened:,} opens a quote that closes on line {number:,}, so these lines "
                "are read as one row, though they look like several. If the quotes belong to the "
                'text, write such a cell as """Big Jim".',
            )
        opened = like_rows = 0
    if opened:
        raise InputError(f"Line {opened:,} has a quote that does not close its cell.")

"""Which of a table's first rows holds the column names."""

from collections.abc import Sequence
from statistics import median_high

from calibridge._cautions import caution
from calibridge._rows.checks import count
from calibridge._tables.numbers import is_data
from calibridge._tables.source import count_matches

#: The header is sought among this many rows that are not empty.
LEADING_ROWS = 100
Cells = Sequence[Sequence[str]]


def find_header(rows: Cells, wanted: Sequence[str]) -> int:
    """The row with most of the wanted names; failing that, the first that heads a table."""
    filled = [_filled(row) for row in rows]
    has_data = [any(map(is_data, row)) for row in rows]
    guess = start = _table_start(filled)
    words = max(range(len(rows)), key=lambda i: filled[i] * (not has_data[i]))
    if words > start:
        # Words may follow codes or settings, but not another header's data or a fuller row.
        is_cell = not has_data[start] and any(has_data[start:words])
        if filled[words] >= max(filled[:words]) and any(has_data[words:][1:2]) and not is_cell:
            guess = words
    elif filled[words] > 1 and not has_data[words]:
        guess = words
    return max(
        range(len(rows)), key=lambda i: (count_matches(wanted, rows[i]), i == guess, i >= start)
    )


def mention_header(rows: Cells, header: int, wanted: Sequence[str]) -> None:
    """Warn if the guess may have cost rows of data. Titles cost none."""
    names = [name for name in rows[header] if name.strip()]
    is_doubtful = header > _table_start([_filled(row) for row in rows])
    if count_matches(wanted, names):
        full = [row for row in rows[:header] if _filled(row) >= len(names)]
        is_doubtful = sum(any(map(is_data, row)) for row in full) > 1
    elif all(map(is_data, names)):
        is_doubtful = True
    if is_doubtful:
        skipped = f", which leaves out {count(header, 'row')} above it" if header else ""
        caution(
            "header_guessed",
            f"The row that starts {', '.join(repr(name[:40]) for name in names[:3])} is taken as "
            f"the header{skipped}. Say which row has the names with header_row (--header-row).",
        )


def _filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _table_start(filled: list[int]) -> int:
    """The first row about as full as most. A column of row names may have no name itself."""
    usual = median_high(filled)
    return next(i for i, cells in enumerate(filled) if cells >= max(usual - 1, min(usual, 2)))

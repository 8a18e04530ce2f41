"""Which of a table's first rows holds the column names."""

from collections.abc import Sequence

from calibridge._edges.tables.numbers import is_data
from calibridge._edges.tables.source import count_matches

#: The header is sought among this many rows that are not empty.
LEADING_ROWS = 100


def find_header(rows: Sequence[Sequence[str]], wanted: Sequence[str]) -> int:
    """The row with most of the wanted names; failing that, the fullest row of words."""

    def likeness(position: int) -> tuple[int, int]:
        cells = [cell for cell in rows[position] if cell.strip()]
        matches = count_matches(wanted, cells)
        return matches, len(cells) if matches or not any(map(is_data, cells)) else 0

    return max(range(len(rows)), key=likeness)

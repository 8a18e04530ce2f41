"""Which of a table's first rows holds the column names."""

from collections.abc import Sequence

from calibridge._tables.numbers import is_data
from calibridge._tables.source import count_matches

#: The header is sought among this many rows that are not empty.
LEADING_ROWS = 100


def find_header(rows: Sequence[Sequence[str]], wanted: Sequence[str]) -> int:
    """The row with most of the wanted names; failing that, the fullest row of words."""

    def likeness(position: int) -> tuple[int, bool, int]:
        cells = [cell for cell in rows[position] if cell.strip()]
        is_words = not any(map(is_data, cells))
        return count_matches(wanted, cells), is_words, len(cells) * is_words

    return max(range(len(rows)), key=likeness)

"""What every file format offers the reader."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from calibridge._cautions import caution
from calibridge._errors import InputError
from calibridge._rows.checks import count
from calibridge._tables.ids import FIRST_ROWS
from calibridge._tables.names import find_name, folded

#: How a note beside a table begins.
FOOTNOTE = r'(?i)^[\s"]*([*†‡©¹²³]+\s*\w+ |\(?\d\) |# |'
FOOTNOTE += r"((data )?source|(foot)?note|quelle|fuente|fonte)s?\s*:)"


class Reading(NamedTuple):
    """The options of `read_table` that say how to read a file."""

    table: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    header_row: int | None = None
    separator: str | None = None


class Source:
    """A table whose cells are as the file holds them: text stays text."""

    names: list[str]
    #: The decimal marks that the first rows' cells leave no doubt of.
    marks: frozenset[str] = frozenset()
    #: Whether a row with nothing in it is layout, as in text, rather than missing values.
    has_empty_rows = False
    #: Whether each column has a type, so that text which looks like a number is meant as text.
    is_typed = True
    #: Whether it has a mark for missing text, so that empty text is a label like any other.
    has_nulls = True

    def batches(self, positions: Sequence[int]) -> Iterator[pa.Table]:
        """These columns, a bounded number of rows at a time if the format can be read so."""
        yield self.read(positions)

    def first_cells(self, positions: list[int]) -> list[list[Any]]:
        """Of columns that nobody named, so one that cannot be read has none."""
        found: list[list[Any]] = [[] for _ in positions]
        for cells, position in zip(found, positions, strict=True):
            with suppress(InputError):
                cells += first_cells(next(self.batches([position]), None), 1)[0]
        return found

    def filled_batches(self, positions: Sequence[int]) -> Iterator[pa.Table]:
        """Without empty rows and footnotes. The other columns are read only if that is in doubt."""
        whole = enumerate(self.batches(range(len(self.names))))
        for number, batch in enumerate(self.batches(positions)):
            if self.has_empty_rows and pc.any(empty := empty_rows(batch)).as_py():
                cells = batch
                if len(positions) < len(self.names):
                    empty = empty_rows(cells := next(c for place, c in whole if place == number))
                mention_footnotes(cells[0].filter(empty).to_pylist())
                batch = batch.filter(pc.invert(empty))
            yield batch

    def read(self, positions: Sequence[int]) -> pa.Table:
        raise NotImplementedError


class LoadedSource(Source):
    """A format that has to be parsed whole."""

    is_typed = False

    def __init__(self, names: list[str], columns: list[pa.Array], *, has_nulls: bool) -> None:
        self.names, self.has_nulls = names, has_nulls
        self._table = pa.table(columns, names=[str(i) for i in range(len(names))])

    def read(self, positions: Sequence[int]) -> pa.Table:
        return self._table.select(positions)


def first_cells(cells: pa.Table | None, columns: int) -> list[list[Any]]:
    """A few of each column of numbers or text, and none of any other."""
    if cells is None:
        return [[]] * columns
    kinds = pa.types.is_integer, pa.types.is_floating, pa.types.is_dictionary
    return [
        own.to_pylist() if is_text(own) or any(is_kind(own.type) for is_kind in kinds) else []
        for own in cells.slice(0, FIRST_ROWS).columns
    ]


def is_text(column: pa.ChunkedArray) -> bool:
    return column.type in (pa.string(), pa.large_string())


def is_empty(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if not is_text(column):
        return column.is_null()
    return pc.or_(pc.equal(column, ""), pc.utf8_is_space(column)).fill_null(True)


def empty_rows(table: pa.Table) -> pa.ChunkedArray:
    """Those with nothing in them, or only a footnote in the first column."""
    first, *others = table.columns
    so_far = True
    for so_far in accumulate(map(is_empty, others), pc.and_):
        if not pc.any(so_far).as_py():
            return so_far  # one column usually settles it
    is_note = is_text(first) and pc.match_substring_regex(first, FOOTNOTE).fill_null(False)
    return pc.and_(so_far, pc.or_(is_empty(first), is_note))


def mention_footnotes(texts: Sequence[str | None]) -> None:
    if notes := [text.strip() for text in texts if text and text.strip()]:
        caution(
            "rows_dropped",
            f"Left out as footnotes: {count(len(notes), 'line')}, such as {notes[0][:80]!r}.",
        )


def count_matches(wanted: Sequence[str], names: Sequence[str]) -> int:
    return len(set(map(folded, wanted)).intersection(map(folded, names)))


def choose_table(matches: dict[str, int], table: str | None, kind: str) -> str:
    """The sheet or object named, or else the only one that best matches the wanted columns."""
    names = list(matches)
    if not names:
        raise InputError(f"It holds no {kind} with data.")
    if table is not None:
        return names[find_name(table, names, kind)]
    best = [name for name in names if matches[name] == max(matches.values())]
    if len(best) > 1:
        listed = ", ".join(map(repr, best))
        raise InputError(f"It holds several {kind}s: {listed}. Choose one with table (--table).")
    return best[0]

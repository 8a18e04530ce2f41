"""CSV, TSV and their kin."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from calibridge._cautions import caution
from calibridge._errors import InputError, parsing
from calibridge._rows.checks import count
from calibridge._tables.header import LEADING_ROWS, find_header, mention_header
from calibridge._tables.ids import FIRST_ROWS
from calibridge._tables.numbers import EITHER_MARK, is_data, marks_in
from calibridge._tables.source import FOOTNOTE, Reading, Source, count_matches, mention_footnotes
from calibridge._tables.unpacking import (
    check_unpacked_size,
    encoding_of,
    line_blocks,
    open_for_arrow,
    open_text,
)

_SEPARATORS = ",;\t| "
#: In bytes. Arrow reads blocks of this size, several ahead.
_LONGEST_ROW = 2**20
#: In characters, of the text that shows the layout, and so of any cell there.
_START = 4 * _LONGEST_ROW
_TOO_LONG = "Line {:,} is longer than the limit of 1 MiB."
_UNCLOSED = "Line {:,} has a quote that does not close its cell."


@dataclass(frozen=True)
class _Layout:
    """How the first rows look under one separator."""

    separator: str
    names: list[str]
    #: Lines up to the end of the header.
    skipped: int
    #: The first rows that are not empty, and the header's place among them.
    rows: list[list[str]]
    header: int
    #: Higher is likelier.
    merit: tuple[int, bool, bool, bool, float, int]


class DelimitedSource(Source):
    is_typed = has_nulls = False

    def __init__(self, path: Path, wanted: Sequence[str], reading: Reading) -> None:
        header_row = reading.header_row
        check_unpacked_size(path)
        # The csv module has one limit for the whole process, so it is never lowered.
        csv.field_size_limit(max(csv.field_size_limit(), _START))
        self.path, self.encoding = path, reading.encoding or encoding_of(path)
        with open_text(path, self.encoding) as text:
            above = sum(1 for _ in islice(text, (header_row or 1) - 1))
            start = text.read(_START)
        if "\0" in start:
            raise InputError(
                "It is not a text table. Other formats are known by their endings, such as .xlsx "
                "or .parquet; UTF-16 without a byte-order mark needs encoding (--encoding)."
            )
        lines = list(islice(io.StringIO(start.removeprefix("\ufeff"), newline=None), 10_000))
        declared = re.match(r'"?sep=(.)', start, re.IGNORECASE)  # Excel's own hint
        layouts = [
            _lay_out(lines, mark, wanted, above if header_row else None)
            for mark in reading.separator or (declared[1] if declared else _SEPARATORS)
        ]
        if header_row and not any(layouts):
            raise InputError(f"Line {header_row:,} (--header-row) has no names.")
        if not any(layouts):
            raise InputError("It has no rows.")
        self._layout = layout = max(filter(None, layouts), key=lambda layout: layout.merit)
        self.names, self.separator = layout.names, layout.separator
        self._body = layout.rows[layout.header + 1 :]
        if not self._body:
            self._check_rows(above)
        if not header_row:
            mention_header(layout.rows, layout.header, wanted)
        # In a single column, an empty cell can only be a missing value. Blank lines still go.
        self.has_empty_rows = len(self.names) > 1
        self.line_end = "\r\n" if "\r\n" in start else "\n"
        self.marks = marks_in(islice(chain.from_iterable(self._body), 20_000))
        if not self.marks and self.separator == ";":  # as where 1.000 is a thousand
            self.marks = EITHER_MARK

    def batches(self, positions: Sequence[int]) -> Iterator[pa.Table]:
        if not self._body:
            return
        rows, notes = 0, list[str]()
        with open_for_arrow(self.path, self.encoding) as stream:
            try:
                # Not `read_csv`, which a row that is too long can deadlock in pyarrow 18.
                for batch in arrow_csv.open_csv(stream, *self._options(positions, notes)):
                    rows += len(batch)
                    yield pa.table(batch)
            except (pa.ArrowInvalid, UnicodeError, OSError) as error:
                self._check_rows(self._layout.skipped, has_failed=True)
                raise InputError(f"It cannot be read: {error}") from None
        self._check_quotes(rows + len(notes))
        mention_footnotes(notes)

    def first_cells(self, positions: list[int]) -> list[list[Any]]:
        rows = [row for row in self._body[:FIRST_ROWS] if len(row) == len(self.names)]
        return [[row[i] for row in rows] for i in positions]

    def read(self, positions: Sequence[int]) -> pa.Table:
        if batches := list(self.filled_batches(positions)):
            return pa.concat_tables(batches)
        return pa.table({str(i): pa.array([], pa.string()) for i in positions})

    def _options(self, positions: Sequence[int], notes: list[str]) -> tuple[Any, ...]:
        """Arrow's, for reading these columns as text. Any footnotes are put in `notes`."""

        def on_odd_width(row: Any) -> str:
            if _is_footnote(row.text):
                notes.append(row.text)
                return "skip"
            return "skip" if _is_blank(row.text, self.separator) else "error"

        keys = [str(i) for i in range(len(self.names))]
        return (
            arrow_csv.ReadOptions(
                skip_rows=self._layout.skipped,
                column_names=keys,
                # Each block costs time for each column, so wide tables need larger ones.
                block_size=min(max(_LONGEST_ROW, 2**11 * len(keys)), 2**25),
            ),
            arrow_csv.ParseOptions(
                delimiter=self.separator,
                newlines_in_values=True,
                invalid_row_handler=on_odd_width,
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(keys, pa.string()),
                include_columns=[keys[i] for i in positions],
            ),
        )

    def _check_quotes(self, rows: int) -> None:
        """Arrow lets a quote that never closes swallow rows, so account for any lines left over."""
        lines, quoted = 0, False
        for block in line_blocks(self.path):
            codes = np.frombuffer(block, np.uint8)  # counts several times faster than bytes do
            lines += int(np.count_nonzero(codes == ord("\n"))) or block.count(b"\r")
            quoted = quoted or b'"' in block
        lines += not block.endswith((b"\n", b"\r"))
        if quoted and lines > self._layout.skipped + rows:
            self._check_rows(self._layout.skipped)

    def _check_rows(self, skipped: int, *, has_failed: bool = False) -> None:
        """Find the line behind a fault, since Arrow counts no lines."""
        width, has_warned = len(self.names), False
        with open_text(self.path, self.encoding) as text:
            # One more line, for a quote in the last one to run into.
            numbered = islice(enumerate(chain(text, ["\n"]), start=1), skipped, None)
            for number, lines, cells in _rows(numbered, self.separator, only_quoted=not has_failed):
                if not has_warned and len(lines) > 1:
                    has_warned = _mention_merging(number, lines, self.separator, width)
                if not has_failed:
                    continue
                if len((row := "".join(lines)).encode()) > _LONGEST_ROW:
                    raise InputError(_TOO_LONG.format(number))
                if cells != width and not (_is_blank(row, self.separator) or _is_footnote(row)):
                    shown = lines[0].rstrip("\r\n")[:80]
                    note = "If it is a footnote, delete it. " * (cells == 1)
                    raise InputError(
                        f"Line {number:,} has {count(cells, 'cell')}, and the header {width}: "
                        f"{shown!r}. {note}If the layout was misjudged, give separator "
                        "(--separator) or header_row (--header-row)."
                    )


def _rows(
    numbered: Iterable[tuple[int, str]], separator: str, *, only_quoted: bool
) -> Iterator[tuple[int, list[str], int]]:
    """The number of each row's first line, its lines, and how many cells it has."""
    first, lines = 0, list[str]()

    def noted() -> Iterator[str]:
        nonlocal first
        for number, line in numbered:
            if lines or '"' in line or not only_quoted:
                first = number - len(lines)
                lines.append(line)
                yield line

    try:
        for cells in csv.reader(noted(), delimiter=separator):
            if len(lines) > 1:  # within one line, a cell such as "Big" Jim costs no rows
                next(csv.reader(lines, delimiter=separator, strict=True))
            yield first, lines, len(cells)
            lines = []
    except csv.Error:
        raise InputError((_UNCLOSED if len(lines) > 1 else _TOO_LONG).format(first)) from None


def _mention_merging(first: int, lines: list[str], separator: str, width: int) -> bool:
    if are_rows := sum(line.count(separator) == width - 1 for line in lines) > 1:
        caution(
            "rows_merged",
            f"Line {first:,} opens a quote that closes on line {first + len(lines) - 1:,}, so "
            "these lines are read as one row, though they look like several. If the quotes belong "
            'to the text, write such a cell as """Big Jim".',
        )
    return are_rows


def _is_footnote(text: str) -> bool:
    return bool(re.match(FOOTNOTE, text)) and "\n" not in text.rstrip()


def _is_blank(text: str, separator: str) -> bool:
    return not text.replace(separator, "").strip()


def _lay_out(
    lines: list[str], separator: str, wanted: Sequence[str], above: int | None
) -> _Layout | None:
    """`above` counts the lines above the header, if the user gave it."""
    with parsing("a text table"):
        reader = csv.reader(lines, delimiter=separator)
        filled = (
            (reader.line_num, row) for row in reader if "".join(row).strip() and row != ["sep=", ""]
        )
        leading = list(islice(filled, LEADING_ROWS))
    if not leading or (above is not None and _is_blank(lines[0], separator)):
        return None
    ends, rows = [end for end, _ in leading], [row for _, row in leading]
    header = find_header(rows, wanted) if above is None else 0
    names = [re.sub(r'^ +(?:"(.*)"$)?', r"\1", name) for name in rows[header]]
    if body := [row for row in rows[header + 1 :] if not _is_footnote(row[0])]:
        names = _names_for_width(names, body, separator)
    agreeing = sum(len(row) == len(names) for row in body) / len(body) if body else 1
    is_words = not any(map(is_data, names))
    matches = count_matches(wanted, names)
    # The spaces in rows such as `send letter,1,0` may agree by chance.
    other_marks = set(_SEPARATORS.strip(" ")).intersection("".join(names))
    is_split = len(names) > 1 and not (separator == " " and other_marks)
    merit = matches, agreeing > 0.5, is_split, is_words, agreeing, -header
    return _Layout(separator, names, (above or 0) + ends[header], rows, header, merit)


def _names_for_width(names: list[str], body: list[list[str]], separator: str) -> list[str]:
    """Allow for separators that trail the header or the rows, and for R's unnamed row names."""
    width = Counter(map(len, body)).most_common(1)[0][0]
    if not any(cell.strip() for row in (names, *body) for cell in row[min(width, len(names)) :]):
        return (names + [""] * width)[:width]
    # With commas, one cell too many may as well be a decimal comma.
    fills_last = sum(bool(row[-1].strip()) for row in body) > len(body) / 2
    return ["", *names] if width == len(names) + 1 and separator != "," and fills_last else names

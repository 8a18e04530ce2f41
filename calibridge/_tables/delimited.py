"""CSV, TSV and their kin."""

import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from calibridge._errors import InputError, parsing
from calibridge._rows.checks import count
from calibridge._tables.header import LEADING_ROWS, find_header, mention_header
from calibridge._tables.numbers import EITHER_MARK, is_data, marks_in
from calibridge._tables.quotes import check_quotes
from calibridge._tables.source import Source, count_matches
from calibridge._tables.unpacking import (
    check_unpacked_size,
    encoding_of,
    line_blocks,
    open_text,
    open_unpacked,
)

_SEPARATORS = ",;\t| "
#: In bytes. Arrow reads blocks of this size, several ahead.
_LONGEST_ROW = 2**20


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

    def __init__(
        self,
        path: Path,
        wanted: Sequence[str],
        encoding: str | None,
        header_row: int | None,
        separator: str | None,
    ) -> None:
        check_unpacked_size(path)
        self.path, self.encoding = path, encoding or encoding_of(path)
        with open_text(path, self.encoding) as text:
            above = sum(1 for _ in islice(text, (header_row or 1) - 1))
            start = text.read(4 * _LONGEST_ROW)
        if "\0" in start:
            raise InputError(
                "It is not a text table. Other formats are known by their endings, such as .xlsx "
                "or .parquet; UTF-16 without a byte-order mark needs encoding (--encoding)."
            )
        lines = list(islice(io.StringIO(start.removeprefix("\ufeff"), newline=None), 10_000))
        declared = re.match(r'"?sep=(.)', start, re.IGNORECASE)  # Excel's own hint
        layouts = [
            _lay_out(lines, mark, wanted, above if header_row else None)
            for mark in separator or (declared[1] if declared else _SEPARATORS)
        ]
        if header_row and not any(layouts):
            raise InputError(f"Line {header_row:,} (--header-row) has no names.")
        if not any(layouts):
            raise InputError("It has no rows.")
        self._layout = layout = max(filter(None, layouts), key=lambda layout: layout.merit)
        self.names, self.separator = layout.names, layout.separator
        self._body = layout.rows[layout.header + 1 :]
        if not self._body:
            self._check_lines(above)
        if not header_row:
            mention_header(layout.rows, layout.header, wanted)
        # In a single column, an empty cell can only be a missing value. Blank lines still go.
        self.has_empty_rows = len(self.names) > 1
        self.line_end = "\r\n" if "\r\n" in start else "\n"
        self.marks = marks_in(islice(chain.from_iterable(self._body), 20_000))
        if not self.marks and self.separator == ";":  # as where 1.000 is a thousand
            self.marks = EITHER_MARK

    def batches(self, positions: Sequence[int]) -> Iterator[pa.Table]:
        rows = 0
        with self._parsing(positions) as arguments:
            for batch in arrow_csv.open_csv(*arguments) if self._body else ():
                rows += len(batch)
                yield pa.table(batch)
        self._check_quotes(rows)

    def read(self, positions: Sequence[int]) -> pa.Table:
        if not self._body:
            return pa.table({str(i): pa.array([], pa.string()) for i in positions})
        with self._parsing(positions) as arguments:
            # In pyarrow 18, a row that is too long can deadlock a thread of `read_csv` for good.
            table = arrow_csv.open_csv(*arguments).read_all()
        self._check_quotes(len(table))
        return table

    @contextmanager
    def _parsing(self, positions: Sequence[int]) -> Iterator[tuple[Any, ...]]:
        """Arrow's arguments for reading these columns as text."""
        keys = [str(i) for i in range(len(self.names))]
        ragged: dict[str, int] = {}

        def on_ragged(row: Any) -> str:
            if not row.text.replace(self.separator, "").strip():
                return "skip"
            ragged[re.split("[\r\n]", row.text)[0]] = row.actual_columns
            return "error"

        with open_unpacked(self.path) as file:
            try:
                yield (
                    # Arrow reads a plain file faster by itself.
                    pa.OSFile(str(self.path)) if isinstance(file, io.BufferedReader) else file,
                    arrow_csv.ReadOptions(
                        skip_rows=self._layout.skipped,
                        column_names=keys,
                        encoding=self.encoding,
                        # Each block costs time for each column, so wide tables need larger ones.
                        block_size=min(max(_LONGEST_ROW, 2**11 * len(keys)), 2**25),
                    ),
                    arrow_csv.ParseOptions(
                        delimiter=self.separator,
                        newlines_in_values=True,
                        invalid_row_handler=on_ragged,
                    ),
                    arrow_csv.ConvertOptions(
                        column_types=dict.fromkeys(keys, pa.string()),
                        include_columns=[keys[i] for i in positions],
                    ),
                )
            except (pa.ArrowInvalid, UnicodeError) as error:
                self._check_lines(self._layout.skipped, ragged)
                raise InputError(f"It cannot be read: {error}") from None

    def _check_quotes(self, rows: int) -> None:
        """Arrow lets a quote that never closes swallow rows, so account for any lines left over."""
        lines, quoted = 0, False
        for block in line_blocks(self.path):
            codes = np.frombuffer(block, np.uint8)  # counts several times faster than bytes do
            lines += int(np.count_nonzero(codes == ord("\n"))) or block.count(b"\r")
            quoted = quoted or b'"' in block
        lines += not block.endswith((b"\n", b"\r"))
        if quoted and lines > self._layout.skipped + rows:
            self._check_lines(self._layout.skipped)

    def _check_lines(self, skipped: int, ragged: dict[str, int] | None = None) -> None:
        """Find the line behind a fault, since Arrow counts no lines."""

        def numbered(text: Iterator[str]) -> Iterator[tuple[int, str]]:
            for number, line in islice(enumerate(text, start=1), skipped, None):
                if ragged is not None and len(line.encode()) > _LONGEST_ROW:
                    raise InputError(f"Line {number:,} is longer than the limit of 1 MiB.")
                yield number, line

        with open_text(self.path, self.encoding) as text:
            check_quotes(numbered(text), self.separator, len(self.names))
        if not ragged:
            return
        with open_text(self.path, self.encoding) as text:
            for number, line in numbered(text):
                if cells := ragged.get(line := line.rstrip("\r\n")):
                    raise InputError(
                        f"Line {number:,} has {count(cells, 'cell')}, and the header "
                        f"{len(self.names)}: {line[:80]!r}. If the layout was misjudged, give "
                        "separator (--separator) or header_row (--header-row)."
                    )


def _leading_rows(lines: list[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row with the number of its last line, whatever its width."""
    # Arrow wants rows of one width, so each cell becomes a row, and NUL marks the ends of lines.
    text = "".join(lines).removesuffix("\n") + "\n"
    column = text.replace("\n", "\n\0\n").replace(separator, "\n").encode()
    batches = arrow_csv.read_csv(
        pa.BufferReader(b"\n" + column),
        arrow_csv.ReadOptions(column_names=["cell"], block_size=len(column) + 2),
        arrow_csv.ParseOptions(delimiter="\x7f", newlines_in_values=True, ignore_empty_lines=False),
        arrow_csv.ConvertOptions(column_types={"cell": pa.string()}),
    )[1:].to_batches(1000)
    row: list[str] = []
    line = 0
    for cell in chain.from_iterable(batch[0].to_pylist() for batch in batches):
        line += cell.count("\0")
        if cell == "\0":
            yield line, row
            row = []
        else:
            row.append(cell.replace("\n\0\n", "\0").replace("\n", separator).replace("\0", "\n"))
    if row:  # its quote is still open
        yield line, row


def _lay_out(
    lines: list[str], separator: str, wanted: Sequence[str], above: int | None
) -> _Layout | None:
    """`above` counts the lines above the header, if the user gave it."""
    filled = (
        (end, row)
        for end, row in _leading_rows(lines, separator)
        if "".join(row).strip() and row != ["sep=", ""]
    )
    with parsing("a text table"):
        leading = list(islice(filled, LEADING_ROWS))
    if not leading or (above is not None and not lines[0].replace(separator, "").strip()):
        return None
    ends, rows = [end for end, _ in leading], [row for _, row in leading]
    header = find_header(rows, wanted) if above is None else 0
    names = [re.sub(r'^ +(?:"(.*)"$)?', r"\1", name) for name in rows[header]]
    if body := rows[header + 1 :]:
        names = _names_for_width(names, body, separator)
    agreeing = sum(len(row) == len(names) for row in body) / len(body) if body else 1
    is_words = not any(map(is_data, names))
    matches = count_matches(wanted, names)
    merit = matches, agreeing > 0.5, len(names) > 1, is_words, agreeing, -header
    return _Layout(separator, names, (above or 0) + ends[header], rows, header, merit)


def _names_for_width(names: list[str], body: list[list[str]], separator: str) -> list[str]:
    """Allow for separators that trail the header or the rows, and for R's unnamed row names."""
    width = Counter(map(len, body)).most_common(1)[0][0]
    if not any(cell.strip() for row in (names, *body) for cell in row[min(width, len(names)) :]):
        return (names + [""] * width)[:width]
    # With commas, one cell too many may as well be a decimal comma.
    fills_last = sum(bool(row[-1].strip()) for row in body) > len(body) / 2
    return ["", *names] if width == len(names) + 1 and separator != "," and fills_last else names

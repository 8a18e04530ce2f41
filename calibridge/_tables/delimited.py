"""CSV, TSV and their kin."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import charset_normalizer
import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from calibridge._errors import InputError
from calibridge._rows.checks import count
from calibridge._tables.header import LEADING_ROWS, find_header
from calibridge._tables.numbers import marks_in
from calibridge._tables.source import Source, count_matches
from calibridge._tables.unpacking import check_unpacked_size, line_blocks, open_unpacked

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
    body: list[list[str]]
    #: Higher is likelier.
    merit: tuple[int, bool, bool, float]


class DelimitedSource(Source):
    def __init__(self, path: Path, wanted: Sequence[str], encoding: str | None) -> None:
        check_unpacked_size(path)
        self.path, self.encoding = path, encoding or _encoding_of(path)
        with self._text() as text:
            start = text.read(4 * _LONGEST_ROW)
        if "\0" in start:
            raise InputError(
                "It is not a text table. Other formats are known by the endings .xlsx, .parquet, "
                ".rds and .rda; UTF-16 without a byte-order mark needs encoding (--encoding)."
            )
        lines = list(islice(io.StringIO(start.removeprefix("\ufeff"), newline=""), 10_000))
        declared = re.match(r'"?sep=(.)', start, re.IGNORECASE)  # Excel's own hint
        layouts = [
            _lay_out(lines, mark, wanted) for mark in (declared[1] if declared else _SEPARATORS)
        ]
        if not any(layouts):
            raise InputError("It has no rows, or a cell of the first rows never closes its quote.")
        self._layout = max(filter(None, layouts), key=lambda layout: layout.merit)
        self.names, self.separator = self._layout.names, self._layout.separator
        # In a single column, an empty cell can only be a missing value. Blank lines still go.
        self.has_empty_rows = len(self.names) > 1
        self.line_end = "\r\n" if "\r\n" in start else "\n"
        self.marks = marks_in(islice(chain.from_iterable(self._layout.body), 20_000))

    @contextmanager
    def _text(self) -> Iterator[IO[str]]:
        with open_unpacked(self.path) as file:
            try:
                yield io.TextIOWrapper(file, self.encoding, newline="")
            except (LookupError, UnicodeError) as error:
                raise InputError(
                    f"Its text is not {self.encoding} (--encoding): {error}."
                ) from None

    def batches(self, positions: Sequence[int]) -> Iterator[pa.Table]:
        rows = 0
        with self._parsing(positions) as arguments:
            for batch in arrow_csv.open_csv(*arguments) if self._layout.body else ():
                rows += len(batch)
                yield pa.table(batch)
        self._check_quotes(rows)

    def read(self, positions: Sequence[int]) -> pa.Table:
        if not self._layout.body:
            return pa.table({str(i): pa.array([], pa.string()) for i in positions})
        with self._parsing(positions) as arguments:
            table = arrow_csv.read_csv(*arguments)
        self._check_quotes(len(table))
        return table

    @contextmanager
    def _parsing(self, positions: Sequence[int]) -> Iterator[tuple[Any, ...]]:
        """Arrow's arguments for reading these columns as text."""
        keys = [str(i) for i in range(len(self.names))]

        def on_ragged(row: Any) -> str:
            return "error" if row.text.replace(self.separator, "").strip() else "skip"

        with open_unpacked(self.path) as file:
            try:
                yield (
                    # Arrow reads a plain file faster by itself.
                    pa.OSFile(str(self.path)) if isinstance(file, io.BufferedReader) else file,
                    arrow_csv.ReadOptions(
                        skip_rows=self._layout.skipped,
                        column_names=keys,
                        encoding=self.encoding,
                        block_size=_LONGEST_ROW,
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
                raise InputError(self._first_fault() or f"It cannot be read: {error}") from None

    def _check_quotes(self, rows: int) -> None:
        """Arrow lets a quote that never closes swallow rows, so account for any lines left over."""
        lines, quoted = 0, False
        for block in line_blocks(self.path):
            codes = np.frombuffer(block, np.uint8)  # counts several times faster than bytes do
            lines += int(np.count_nonzero(codes == ord("\n"))) or block.count(b"\r")
            quoted = quoted or b'"' in block
        lines += not block.endswith((b"\n", b"\r"))
        if quoted and lines > self._layout.skipped + rows and (fault := self._first_fault()):
            raise InputError(fault)

    def _first_fault(self) -> str | None:
        """A slow, strict pass that knows line numbers."""
        skipped = line = self._layout.skipped
        with self._text() as text:
            reader = csv.reader(islice(text, skipped, None), delimiter=self.separator, strict=True)
            try:
                for row in reader:
                    if len(row) != len(self.names) and "".join(row).strip():
                        return (
                            f"Line {line + 1:,} has {count(len(row), 'cell')}, and the header "
                            f"{len(self.names)}: {self.separator.join(row)[:80]!r}."
                        )
                    line = skipped + reader.line_num
            except csv.Error as error:
                return f"Line {line + 1:,} has a quote that does not close its cell ({error})."
        return None


def _encoding_of(path: Path) -> str:
    sample = next((block for block in line_blocks(path) if not block.isascii()), b"")
    whole = sample + b"\n" * (len(sample) % 2)  # a block may end halfway through a UTF-16 unit
    match = charset_normalizer.from_bytes(
        whole, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=100, preemptive_behaviour=False
    ).best()
    if match is None:
        raise InputError("It is not text in UTF-8, UTF-16 or Windows-1252; name its --encoding.")
    return "utf_8_sig" if match.bom and match.encoding == "utf_8" else match.encoding


def _lay_out(lines: list[str], separator: str, wanted: Sequence[str]) -> _Layout | None:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ")
    rows, ends = [], []
    try:
        for row in reader:
            if "".join(row).strip() and row != ["sep=", ""]:
                rows.append(row)
                ends.append(reader.line_num)
            if len(rows) == LEADING_ROWS:
                break
    except csv.Error:
        pass  # the rows so far may do, and reading the rest will name the line
    if not rows:
        return None
    header = find_header(rows, wanted)
    names, body = rows[header], rows[header + 1 :]
    if body:
        names = _names_for_width(names, body, separator)
    agreeing = sum(len(row) == len(names) for row in body) / len(body) if body else 1
    merit = count_matches(wanted, names), agreeing > 0.5, len(names) > 1, agreeing
    return _Layout(separator, names, ends[header], body, merit)


def _names_for_width(names: list[str], body: list[list[str]], separator: str) -> list[str]:
    """Allow for separators that trail the header or the rows, and for R's unnamed row names."""
    width = Counter(map(len, body)).most_common(1)[0][0]
    if not any(cell.strip() for row in (names, *body) for cell in row[min(width, len(names)) :]):
        return (names + [""] * width)[:width]
    # With commas, one cell too many may as well be a decimal comma.
    fills_last = sum(bool(row[-1].strip()) for row in body) > len(body) / 2
    return ["", *names] if width == len(names) + 1 and separator != "," and fills_last else names

"""Walk a file, a folder of Parquet files or a Dask DataFrame, and tally each part where it lies."""

import os
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow.parquet import ParquetFile

from calibridge._errors import InputError, errors_about, parsing
from calibridge._parallel import Progress, active_cluster, in_order, run_tasks
from calibridge._streaming.tally import BATCH_ROWS, Request, Tally, tally_frame, total
from calibridge._tables.cells import decoded, without_views
from calibridge._tables.formats import PARQUET_ENDINGS, open_source
from calibridge._tables.loading import Table, TableFile, is_dask_frame, load_table
from calibridge._tables.names import find_name
from calibridge._tables.numbers import is_data, without_missing
from calibridge._tables.reader import LABELS, interpret
from calibridge._tables.source import Source, is_text
from calibridge._tables.unpacking import located

#: A task takes row groups of one file until it has this many rows.
_TASK_ROWS = 2**22
_MERGED_AT_ONCE = 8


def tally_table(
    data: Table, request: Request, n_jobs: int | None, progress: Progress | None
) -> Tally:
    if is_dask_frame(data):
        return _tally_dask(data, request)
    if isinstance(data, str | os.PathLike):
        data = TableFile(data)
    if not isinstance(data, TableFile):
        labels = [] if request.group is None else [request.group]
        return tally_frame(load_table(data, request.names, labels, keep_others=False), request)
    with errors_about(data.path), located(data.path) as path:
        is_parquet = path.is_dir() or path.suffix.lower() in PARQUET_ENDINGS
        if active_cluster() is not None and (data.path == "-" or not is_parquet):
            raise InputError(
                "A cluster's workers (--scheduler) read only Parquet files. Save the table as "
                "Parquet, or stream it without a cluster."
            )
        source = open_source(path, request.names, data.reading, streamed=True)
        positions = sorted({find_name(name, source.names) for name in request.names})
        reader = _Reader(request, source, positions, data.reading.decimal)
        if not is_parquet:
            return reader.tally(_in_large_batches(source.filled_batches(positions)))
        tasks = [(reader, piece) for piece in _parquet_pieces(path, source)]
        done = run_tasks(_tally_piece, tasks, n_jobs=n_jobs, progress=progress, label="Parts")
        return total(in_order(done))  # so that sums round alike on any number of workers


def _tally_dask(frame: Any, request: Request) -> Tally:
    dask, names = sys.modules["dask"], list(frame.columns)
    wanted = [names[i] for i in sorted({find_name(name, names) for name in request.names})]
    shared = dask.delayed(request, traverse=False)
    parts = [dask.delayed(tally_frame)(part, shared) for part in frame[wanted].to_delayed()]
    while len(parts) > 1:
        starts = range(0, len(parts), _MERGED_AT_ONCE)
        parts = [dask.delayed(total)(parts[i : i + _MERGED_AT_ONCE]) for i in starts]
    return parts[0].compute()


class _Reader(Source):
    """Reads a file's cells as `read_table` does. It holds none, so it can go to a worker."""

    def __init__(
        self, request: Request, source: Source, positions: list[int], decimal: str | None
    ) -> None:
        self.request, self.names, self.positions = request, source.names, positions
        self.marks, self.has_nulls, self.decimal = source.marks, source.has_nulls, decimal

    def tally(self, batches: Iterable[pa.Table]) -> Tally:
        return total(tally_frame(self._frame(batch), self.request) for batch in batches)

    def _frame(self, batch: pa.Table) -> pd.DataFrame:
        columns = zip(self.positions, batch.columns, strict=True)
        parsed = {self.names[i].strip(): self._column(i, decoded(cells)) for i, cells in columns}
        return pd.DataFrame(parsed, copy=False)

    def _column(self, position: int, cells: pa.ChunkedArray) -> pd.Series:
        request = self.request
        is_outcome = position == find_name(request.outcome, self.names)
        has_words = request.pos_label is not None and not is_data(str(request.pos_label))
        if is_outcome and has_words and is_text(cells):
            # A batch that has only the label "none" would otherwise be read as missing numbers.
            return without_missing(cells).to_pandas()
        labels = [find_name(n, self.names) for n in (request.group, request.date) if n is not None]
        return interpret(
            self, position, cells, self.decimal, LABELS if position in labels else None
        )


def _in_large_batches(batches: Iterable[pa.Table]) -> Iterator[pa.Table]:
    held, rows = [], 0
    for batch in batches:
        held.append(batch)
        if (rows := rows + len(batch)) >= BATCH_ROWS // 2:
            yield pa.concat_tables(held)
            held, rows = [], 0
    if held:
        yield pa.concat_tables(held)


@dataclass(frozen=True)
class _Piece:
    path: Path
    row_groups: list[int]
    #: The columns that its folders' names give, as in ``site=north/``.
    keys: dict[str, Any]


def _parquet_pieces(path: Path, source: Any) -> Iterator[_Piece]:
    for name, keys in source.files() if path.is_dir() else [(path, {})]:
        with parsing("Parquet"), ParquetFile(name) as file:
            metadata = file.metadata
        groups, rows = [], 0
        for group in range(metadata.num_row_groups):
            groups.append(group)
            rows += metadata.row_group(group).num_rows
            if rows >= _TASK_ROWS or group == metadata.num_row_groups - 1:
                yield _Piece(Path(name).resolve(), groups, keys)
                groups, rows = [], 0


def _tally_piece(reader: _Reader, piece: _Piece) -> Tally:
    names = [reader.names[i] for i in reader.positions]
    return reader.tally(_piece_batches(piece, names))


def _piece_batches(piece: _Piece, names: list[str]) -> Iterator[pa.Table]:
    with parsing("Parquet"), ParquetFile(piece.path, pre_buffer=False, buffer_size=2**20) as file:
        stored = [name for name in names if name in file.schema_arrow.names]
        for batch in file.iter_batches(BATCH_ROWS, piece.row_groups, stored, use_threads=False):
            columns = [
                batch[name] if name in stored else pa.repeat(piece.keys.get(name), len(batch))
                for name in names
            ]
            yield without_views(pa.table(columns, names=names))

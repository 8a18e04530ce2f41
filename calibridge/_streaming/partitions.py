"""Walk a file, a folder of Parquet files or a Dask DataFrame, and tally each part where it lies."""

import os
import sys
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

import pandas as pd
import pyarrow as pa
from pyarrow.parquet import ParquetFile

from calibridge._errors import InputError, errors_about, parsing
from calibridge._parallel import Progress, active_cluster, in_order, run_tasks
from calibridge._streaming.request import Request
from calibridge._streaming.tally import Tally, Totals
from calibridge._tables.cells import decoded, without_views
from calibridge._tables.formats import PARQUET_ENDINGS, open_source
from calibridge._tables.ids import FirstCells, first_cells_of, names_person
from calibridge._tables.loading import Table, TableFile, is_dask_frame, load_table
from calibridge._tables.mixtures import mixing_places
from calibridge._tables.names import find_name, folded
from calibridge._tables.numbers import is_data, without_missing
from calibridge._tables.reader import FEATURES, column_kinds, feature_kind, interpret
from calibridge._tables.source import Source, is_text
from calibridge._tables.unpacking import located

#: Rows that are counted at once.
BATCH_ROWS = 2**19
#: A task takes row groups of one file until it has this many rows.
_TASK_ROWS = 2**22
_MERGED_AT_ONCE = 8
Kept = TypeVar("Kept", Tally, Totals)


@dataclass(frozen=True)
class Pass(Generic[Kept]):
    """One walk over a table, in which `count` keeps something of each batch of rows."""

    request: Request
    count: Callable[[pd.DataFrame], Kept]
    empty: type[Kept]

    def total(self, parts: Iterable[Kept]) -> Kept:
        whole = self.empty()
        for part in parts:
            whole.add(part)
        whole.pack()
        return whole

    def of_frame(self, table: pd.DataFrame) -> Kept:
        starts = range(0, len(table), BATCH_ROWS)
        return self.total(self.count(table.iloc[start : start + BATCH_ROWS]) for start in starts)


class Walker(Protocol):
    def __call__(self, work: Pass[Kept]) -> Kept: ...


@contextmanager
def opened(
    data: Table, request: Request, n_jobs: int | None, progress: Progress | None
) -> Iterator[tuple[Walker, Request]]:
    """What walks the table, as often as is needed, even if it comes from standard input; and the
    request, with the further columns that the table's first rows call for.
    """
    if is_dask_frame(data):
        yield partial(_walk_dask, data), _watching_dask(data, request)
        return
    if isinstance(data, str | os.PathLike):
        data = TableFile(data)
    if not isinstance(data, TableFile):
        table = load_table(data, request.names, request.labels, keep_others=False, also=_watched)
        yield lambda work: work.of_frame(table), request.watching([*table], first_cells_of(table))
        return
    name, run = data.path, partial(run_tasks, n_jobs=n_jobs, progress=progress, label="Parts")
    with ExitStack() as stack:
        with errors_about(name):
            path = stack.enter_context(located(name))
            is_parquet = path.is_dir() or path.suffix.lower() in PARQUET_ENDINGS
            if active_cluster() is not None and (name == "-" or not is_parquet):
                raise InputError(
                    "A cluster's workers (--scheduler) read only Parquet files. Save the table as "
                    "Parquet, or stream it without a cluster."
                )
            source = open_source(path, request.names, data.reading, streamed=True)
            request = request.watching(source.names, source.first_cells)
            reader = _Reader(request, source, data.reading.decimal)

        def walk(work: Pass[Kept]) -> Kept:
            with errors_about(name):
                if not is_parquet:
                    batches = source.filled_batches(reader.positions)
                    return reader.walk(work, _in_large_batches(batches))
                tasks = [(reader, work, piece) for piece in _parquet_pieces(path, source)]
                # In order, so that sums round alike on any number of workers.
                return work.total(in_order(run(_walk_piece, tasks)))

        yield walk, request


def _watched(names: Sequence[Hashable], first_cells: FirstCells) -> list[int]:
    return mixing_places(names, first_cells) + [i for i, n in enumerate(names) if names_person(n)]


def _watching_dask(frame: Any, request: Request) -> Request:
    """A part is computed only if the table has further columns of text."""
    named = {*map(folded, request.names)}
    texts = [n for n, kind in frame.dtypes.items() if kind.kind in "OU" and folded(n) not in named]
    head = frame[texts].partitions[0].compute() if texts else pd.DataFrame()
    return request.watching([*frame.columns], first_cells_of(head.reindex(columns=frame.columns)))


def _walk_dask(frame: Any, work: Pass[Kept]) -> Kept:
    dask, names = sys.modules["dask"], list(frame.columns)
    wanted = [names[i] for i in sorted({find_name(name, names) for name in work.request.names})]
    shared = dask.delayed(work, traverse=False, pure=False)
    parts = [dask.delayed(Pass.of_frame)(shared, part) for part in frame[wanted].to_delayed()]
    while len(parts) > 1:
        runs = (parts[i : i + _MERGED_AT_ONCE] for i in range(0, len(parts), _MERGED_AT_ONCE))
        parts = [dask.delayed(Pass.total)(shared, run) for run in runs]
    return parts[0].compute()


class _Reader(Source):
    """Reads a file's cells as `read_table` does. It holds none, so it can go to a worker."""

    def __init__(self, request: Request, source: Source, decimal: str | None) -> None:
        self._request, self.names = request, source.names
        self.positions = sorted({find_name(name, self.names) for name in request.names})
        self.marks, self.has_nulls, self.decimal = source.marks, source.has_nulls, decimal
        self.is_typed = source.is_typed
        features = [name for name in request.features if name not in request.complete]
        kinds = column_kinds(request.labels, request.cost_columns.values(), features)
        self._kinds = {find_name(name, self.names): kind for name, kind in kinds.items()}
        for i in [i for i, kind in self._kinds.items() if kind == FEATURES]:
            self._kinds[i] = feature_kind(source, (batch[0] for batch in source.batches([i])))

    def walk(self, work: Pass[Kept], batches: Iterable[pa.Table]) -> Kept:
        return work.total(work.of_frame(self._frame(batch)) for batch in batches)

    def _frame(self, batch: pa.Table) -> pd.DataFrame:
        columns = zip(self.positions, batch.columns, strict=True)
        parsed = {self.names[i].strip(): self._column(i, decoded(cells)) for i, cells in columns}
        return pd.DataFrame(parsed, copy=False)

    def _column(self, position: int, cells: pa.ChunkedArray) -> pd.Series:
        request = self._request
        is_outcome = position == find_name(request.outcome, self.names)
        has_words = request.pos_label is not None and not is_data(str(request.pos_label))
        if is_outcome and has_words and is_text(cells):
            # A batch that has only the label "none" would otherwise be read as missing numbers.
            return without_missing(cells).to_pandas()
        return interpret(self, position, cells, self.decimal, self._kinds.get(position))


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


def _walk_piece(reader: _Reader, work: Pass[Any], piece: _Piece) -> Any:
    names = [reader.names[i] for i in reader.positions]
    return reader.walk(work, _piece_batches(piece, names))


def _piece_batches(piece: _Piece, names: list[str]) -> Iterator[pa.Table]:
    with parsing("Parquet"), ParquetFile(piece.path, pre_buffer=False, buffer_size=2**20) as file:
        stored = [name for name in names if name in file.schema_arrow.names]
        for batch in file.iter_batches(BATCH_ROWS, piece.row_groups, stored, use_threads=False):
            columns = [
                batch[name] if name in stored else pa.repeat(piece.keys.get(name), len(batch))
                for name in names
            ]
            yield without_views(pa.table(columns, names=names))

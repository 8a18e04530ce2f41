"""Parquet files."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow.parquet import ParquetFile

from calibridge._errors import parsing
from calibridge._files import check_size
from calibridge._tables import limits
from calibridge._tables.cells import without_views
from calibridge._tables.ids import FIRST_ROWS
from calibridge._tables.source import Source, first_cells

#: Dask saves row numbers that have no name under this one.
DASK_INDEX = "__null_dask_index__"
_PEEKED = 8


class ParquetSource(Source):
    def __init__(self, path: Path) -> None:
        self._path = path
        with parsing("Parquet"), ParquetFile(path) as file:
            schema, self._metadata = file.schema_arrow, file.metadata
            self._stored, self._ranges = schema.names, named_ranges(schema, file.metadata.num_rows)
        self._floats = {field.name for field in schema if pa.types.is_floating(field.type)}
        self.names = [name for name in (*self._stored, *self._ranges) if name != DASK_INDEX]

    def first_cells(self, positions: list[int]) -> list[list[Any]]:
        """Each column costs a page, so only the first few whole numbers or labels are shown."""
        kept = [i for i in positions[3:] if self.names[i] not in self._floats]
        kept = [*positions[:3], *kept[:_PEEKED]]
        cells = first_cells(next(self.batches(kept, FIRST_ROWS), None), len(kept))
        found = dict(zip(kept, cells, strict=True))
        return [found.get(i, []) for i in positions]

    def batches(self, positions: Sequence[int], rows: int = 2**16) -> Iterator[pa.Table]:
        with (
            parsing("Parquet"),
            ParquetFile(
                self._path, metadata=self._metadata, pre_buffer=False, buffer_size=2**20
            ) as file,
        ):
            start = 0
            for batch in file.iter_batches(rows, columns=self._to_read(positions)):
                yield self._selected(pa.table(batch), positions, start)
                start += len(batch)

    def read(self, positions: Sequence[int]) -> pa.Table:
        names = {self.names[i] for i in positions}
        # Runs of equal values are stored once, so count the rows as well as the bytes.
        groups = map(self._metadata.row_group, range(self._metadata.num_row_groups))
        chunks = [group.column(i) for group in groups for i in range(group.num_columns)]
        stored = sum(c.total_uncompressed_size for c in chunks if c.path_in_schema in names)
        unpacked = max(stored, 8 * len(positions) * self._metadata.num_rows)
        check_size(unpacked, limits.FILE_BYTES, "Its unpacked size")
        with parsing("Parquet"), ParquetFile(self._path, metadata=self._metadata) as file:
            return self._selected(file.read(columns=self._to_read(positions)), positions, 0)

    def _to_read(self, positions: Sequence[int]) -> list[str] | None:
        """None for every column, which is the only way to reach two of one name."""
        names = [self.names[i] for i in positions if self.names[i] not in self._ranges]
        is_all = len(names) == len(self._stored) or len(set(self._stored)) < len(self._stored)
        return None if is_all else names or self._stored[:1]

    def _selected(self, cells: pa.Table, positions: Sequence[int], start: int) -> pa.Table:
        if DASK_INDEX in cells.column_names:
            cells = cells.drop_columns(DASK_INDEX)
        is_all = cells.column_names == self.names[: len(self.names) - len(self._ranges)]
        place = {} if is_all else {name: i for i, name in enumerate(cells.column_names)}
        for name, whole in self._ranges.items():
            rows, place[name] = whole[start : start + len(cells)], cells.num_columns
            cells = cells.append_column(name, pa.array(np.arange(rows.start, rows.stop, rows.step)))
        return without_views(cells.select([place.get(self.names[i], i) for i in positions]))


def named_ranges(schema: pa.Schema, rows: int) -> dict[str, range]:
    """pandas saves an index of evenly spaced whole numbers as a note, and not as a column."""
    ranges = {}
    for index in (schema.pandas_metadata or {}).get("index_columns", []):
        if isinstance(index, dict) and index["name"] is not None:
            name, values = str(index["name"]), range(index["start"], index["stop"], index["step"])
            # Other programs keep the note when they drop rows, and then it no longer holds.
            if len(values) == rows:
                ranges[f"{name} (index)" if name in schema.names else name] = values
    return ranges

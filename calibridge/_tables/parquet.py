"""Parquet files."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa
from pyarrow.parquet import ParquetFile

from calibridge._errors import parsing
from calibridge._files import check_size
from calibridge._tables import limits
from calibridge._tables.source import Source


class ParquetSource(Source):
    def __init__(self, path: Path) -> None:
        self._path = path
        with parsing("Parquet"), ParquetFile(path) as file:
            self.names, self._metadata = file.schema_arrow.names, file.metadata

    def batches(self, positions: Sequence[int]) -> Iterator[pa.Table]:
        with (
            parsing("Parquet"),
            ParquetFile(self._path, pre_buffer=False, buffer_size=2**20) as file,
        ):
            for batch in file.iter_batches(columns=[self.names[i] for i in positions]):
                yield pa.table(batch)

    def read(self, positions: Sequence[int]) -> pa.Table:
        names = [self.names[i] for i in positions]
        # Runs of equal values are stored once, so count the rows as well as the bytes.
        groups = map(self._metadata.row_group, range(self._metadata.num_row_groups))
        chunks = [group.column(i) for group in groups for i in range(group.num_columns)]
        stored = sum(c.total_uncompressed_size for c in chunks if c.path_in_schema in names)
        unpacked = max(stored, 8 * len(names) * self._metadata.num_rows)
        check_size(unpacked, limits.FILE_BYTES, "Its unpacked size")
        with parsing("Parquet"), ParquetFile(self._path) as file:
            return file.read(columns=names)

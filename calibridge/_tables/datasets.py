"""What Arrow opens as a data set: a folder of Parquet files, or a Feather file."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.dataset as ds

from calibridge._errors import InputError, parsing
from calibridge._files import check_size
from calibridge._tables import limits
from calibridge._tables.cells import without_views
from calibridge._tables.parquet import DASK_INDEX, named_ranges
from calibridge._tables.source import Source, first_cells


class DatasetSource(Source):
    def __init__(self, path: Path) -> None:
        self._kind = "a folder of Parquet files" if path.is_dir() else "Feather"
        with parsing(self._kind):
            self._dataset = _folder(path) if path.is_dir() else ds.dataset(path, format="feather")
            self._parts = list(self._dataset.get_fragments())
            self._ranges = [named_ranges(p.physical_schema, p.count_rows()) for p in self._parts]
        self._stored = [name for name in self._dataset.schema.names if name != DASK_INDEX]
        indexes = [name for name in self._ranges[0] if all(name in r for r in self._ranges)]
        self.names = list(dict.fromkeys([*self._stored, *indexes]))

    def files(self) -> list[tuple[str, dict[str, Any]]]:
        """Each file, and the columns that the names of its folders give."""
        return [(p.path, ds.get_partition_keys(p.partition_expression)) for p in self._parts]

    def first_cells(self, positions: list[int]) -> list[list[Any]]:
        return first_cells(next(self.batches(positions), None), len(positions))

    def batches(self, positions: Sequence[int]) -> Iterator[pa.Table]:
        names, start = [self.names[i] for i in positions], 0
        stored = [name for name in names if name in self._stored]
        with parsing(self._kind):
            for batch in self._dataset.to_batches(columns=stored, batch_readahead=1):
                yield self._with_indexes(pa.table(batch), names, slice(start, start + len(batch)))
                start += len(batch)

    def read(self, positions: Sequence[int]) -> pa.Table:
        names = [self.names[i] for i in positions]
        with parsing(self._kind):
            self._check_size(len(names))
            cells = self._dataset.to_table(columns=[n for n in names if n in self._stored])
            return self._with_indexes(cells, names, slice(None))

    def _check_size(self, columns: int) -> None:
        check_size(8 * columns * self._dataset.count_rows(), limits.FILE_BYTES, "Its unpacked size")

    @cached_property
    def _indexes(self) -> dict[str, Any]:
        self._check_size(1)
        return {
            name: np.concatenate(
                [np.arange(r[name].start, r[name].stop, r[name].step) for r in self._ranges]
            )
            for name in self.names[len(self._stored) :]
        }

    def _with_indexes(self, cells: pa.Table, names: list[str], rows: slice) -> pa.Table:
        columns = [cells[n] if n in self._stored else self._indexes[n][rows] for n in names]
        return without_views(pa.table(columns, names=names))


def _folder(path: Path) -> ds.Dataset:
    if (path / "_delta_log").exists():  # its folder also holds rows that were deleted
        raise InputError("Delta Lake tables are not read; export the table as Parquet.")
    # So that part 2 comes before part 10.
    parts = sorted(
        ds.dataset(path).get_fragments(),
        key=lambda part: re.sub(r"\d+(?=[-_./])", lambda digits: digits[0].zfill(20), part.path),
    )
    if not parts:
        raise InputError("It is a folder with no Parquet files.")
    # Left alone, Arrow keeps only the first file's columns, and reads site=007 as 7.
    stored = _unified([part.physical_schema for part in parts])
    keys: dict[str, pa.DataType] = {}
    for part in parts:
        for key, value in re.findall("([^/=]+)=([^/]*)/", part.path[len(str(path)) :]):
            if not re.fullmatch(r"0|-?[1-9]\d{0,17}|__HIVE_DEFAULT_PARTITION__", value):
                keys[unquote(key)] = pa.string()
            keys.setdefault(unquote(key), pa.int64())
    fields = [stored.field(k) if k in stored.names else (k, keys[k]) for k in keys]
    partitions = ds.partitioning(pa.schema(fields), flavor="hive")
    schema = pa.unify_schemas([stored, partitions.schema])
    files = [part.path for part in parts]
    return ds.dataset(files, schema, partitioning=partitions, partition_base_dir=str(path))


def _unified(schemas: list[pa.Schema]) -> pa.Schema:
    """A column is a dictionary only if every part that has it holds it as one."""
    plain = {f.name for schema in schemas for f in schema if not pa.types.is_dictionary(f.type)}

    def field(own: pa.Field) -> pa.Field:
        is_mixed = own.name in plain and pa.types.is_dictionary(own.type)
        return own.with_type(own.type.value_type) if is_mixed else own

    alike = [pa.schema(map(field, schema), schema.metadata) for schema in schemas]
    return pa.unify_schemas(alike, promote_options="permissive")

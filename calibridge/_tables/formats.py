"""Formats that one library call opens: Parquet folders, Feather and JSON Lines."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.dataset as ds

from calibridge._errors import InputError, parsing
from calibridge._files import check_size
from calibridge._tables import limits
from calibridge._tables.cells import without_views
from calibridge._tables.parquet import named_ranges
from calibridge._tables.source import LoadedSource, Source
from calibridge._tables.unpacking import check_unpacked_size, encoding_of, open_text

_FOLDER = "a folder of Parquet files"


class DatasetSource(Source):
    def __init__(self, dataset: ds.Dataset, kind: str) -> None:
        self._dataset, self._kind, self._stored = dataset, kind, dataset.schema.names
        ranges = [named_ranges(p.physical_schema, p.count_rows()) for p in dataset.get_fragments()]
        self._rows = dataset.count_rows()
        check_size(8 * self._rows, limits.FILE_BYTES, "Its unpacked size")
        self._indexes = {
            name: np.concatenate(
                [np.arange(r[name].start, r[name].stop, r[name].step) for r in ranges]
            )
            for name in ranges[0]
            if name not in self._stored and all(name in r for r in ranges)
        }
        self.names = [*self._stored, *self._indexes]

    def batches(self, positions: Sequence[int]) -> Iterator[pa.Table]:
        names, start = [self.names[i] for i in positions], 0
        stored = [name for name in names if name not in self._indexes]
        with parsing(self._kind):
            for batch in self._dataset.to_batches(columns=stored, batch_readahead=1):
                yield self._with_indexes(pa.table(batch), names, start, len(batch))
                start += len(batch)

    def read(self, positions: Sequence[int]) -> pa.Table:
        check_size(8 * len(positions) * self._rows, limits.FILE_BYTES, "Its unpacked size")
        names = [self.names[i] for i in positions]
        with parsing(self._kind):
            cells = self._dataset.to_table(columns=[n for n in names if n not in self._indexes])
            return self._with_indexes(cells, names, 0, self._rows)

    def _with_indexes(self, cells: pa.Table, names: list[str], start: int, rows: int) -> pa.Table:
        columns = [
            self._indexes[n][start : start + rows] if n in self._indexes else cells[n]
            for n in names
        ]
        return without_views(pa.table(columns, names=names))


def read_feather(path: Path) -> Source:
    with parsing("Feather"):
        return DatasetSource(ds.dataset(path, format="feather"), "Feather")


def read_parquet_folder(path: Path) -> Source:
    with parsing(_FOLDER):
        return DatasetSource(_parquet_dataset(path), _FOLDER)


def parquet_folder_names(path: Path) -> Source:
    """Only the names, for a folder whose files will be read one by one."""
    source = Source()
    source.names = _parquet_dataset(path).schema.names
    return source


def parquet_files(path: Path) -> list[tuple[str, dict[str, Any]]]:
    """Each file, and the columns that the names of its folders give."""
    parts = _parquet_dataset(path).get_fragments()
    return [(part.path, ds.get_partition_keys(part.partition_expression)) for part in parts]


def _parquet_dataset(path: Path) -> ds.Dataset:
    if (path / "_delta_log").exists():  # its folder also holds rows that were deleted
        raise InputError("Delta Lake tables are not read; export the table as Parquet.")
    with parsing(_FOLDER):
        parts = list(ds.dataset(path).get_fragments())
        if not parts:
            raise InputError("It is a folder with no Parquet files.")
        # Left alone, Arrow keeps only the first file's columns, and reads site=007 as 7.
        schemas = [part.physical_schema for part in parts]
        stored = pa.unify_schemas(schemas, promote_options="permissive")
        keys: dict[str, pa.DataType] = {}
        for part in parts:
            for key, value in re.findall("([^/=]+)=([^/]*)/", part.path[len(str(path)) :]):
                if not re.fullmatch(r"0|-?[1-9]\d{0,17}|__HIVE_DEFAULT_PARTITION__", value):
                    keys[key] = pa.string()
                keys.setdefault(key, pa.int64())
        fields = [stored.field(k) if k in stored.names else (k, keys[k]) for k in keys]
        partitions = ds.partitioning(pa.schema(fields), flavor="hive")
        schema = pa.unify_schemas([stored, partitions.schema])
        return ds.dataset(path, schema, partitioning=partitions)


def read_json_lines(path: Path, encoding: str | None) -> Source:
    """Not by Arrow's reader, which turns text into times and rounds long whole numbers."""
    check_unpacked_size(path)
    columns: dict[str, list[Any]] = {}
    rows = 0
    with open_text(path, encoding or encoding_of(path)) as text:
        for number, line in enumerate(text, start=1):
            if not line.strip():
                continue
            with parsing("JSON Lines", f"Line {number:,} must be one whole object."):
                record = _decode(line)
                if not isinstance(record, dict):
                    raise ValueError(f"it has {line.strip()[:40]!r}")
            rows += 1
            if rows * max(len(columns), len(record)) > limits.SHEET_CELLS:
                raise InputError(f"It is beyond the limit of {limits.SHEET_CELLS:,} cells.")
            columns |= {name: [None] * (rows - 1) for name in record if name not in columns}
            for name, cells in columns.items():
                cells.append(record.get(name))
    if not columns:
        raise InputError("It has no rows.")
    with parsing("JSON Lines"):
        return LoadedSource(list(columns), [_as_array(cells) for cells in columns.values()])


def _without_twins(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(record := dict(pairs)) < len(pairs):
        raise ValueError("an object repeats a name")
    return record


_decode = json.JSONDecoder(object_pairs_hook=_without_twins).decode


def _as_array(cells: list[Any]) -> pa.Array:
    """One type for the column: its cells' own, or text if they differ or nest."""
    kinds = set(map(type, cells)) - {type(None)}
    if kinds == {bool} or kinds <= {int, float}:
        try:
            return pa.array(cells)
        except (pa.ArrowInvalid, OverflowError):
            pass  # whole numbers too long for the type, which text keeps
    return pa.array(
        [c if c is None or isinstance(c, str) else json.dumps(c, ensure_ascii=False) for c in cells]
    )

"""Files that hold records or named arrays: JSON, JSON Lines and NumPy's .npz."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.lib import format as npy

from calibridge._errors import InputError, parsing
from calibridge._files import check_size
from calibridge._records import without_repeats
from calibridge._rows.class_checks import indicated_classes
from calibridge._tables import limits
from calibridge._tables.names import find_name, folded
from calibridge._tables.source import LoadedSource, Source, count_matches
from calibridge._tables.unpacking import check_unpacked_size, encoding_of, open_text

_NPZ = "NumPy's named arrays"
Columns = dict[str, list[Any]]
#: What pandas calls a frame's index in Parquet.
ROW_LABELS = "__index_level_0__"
_decode = json.JSONDecoder(object_pairs_hook=without_repeats).decode


def _of_one_length(shapes: dict[str, tuple[int, ...]], wanted: Sequence[str]) -> list[str]:
    """The arrays that are as long as the wanted ones, or else as most are."""
    names = list(shapes)
    deciding = {name: shapes[name] for name in (names[find_name(n, names)] for n in wanted)}
    times = Counter(deciding.values() or (shape for shape in shapes.values() if len(shape) == 1))
    rows = max(times, key=lambda shape: (times[shape], shape), default=())
    if len(rows) != 1 or len(set(deciding.values())) > 1:
        found = islice((deciding or shapes).items(), 12)
        raise InputError(
            "The arrays must have one value for each row, but their shapes are "
            f"{', '.join(f'{name!r} {shape}' for name, shape in found)}."
            + "".join(f" Name a column of it, as in {n}[1]." for n in deciding if shapes[n][1:])
        )
    return [name for name in names if shapes[name] == rows]


def npz_shapes(path: Path, wanted: Sequence[str]) -> dict[str, tuple[int, ...]]:
    """Without loading the arrays, which may be large or pickled."""
    shapes = {}
    with parsing(_NPZ), path.open("rb") as file, np.load(file) as arrays:
        for name in arrays.files:
            with arrays.zip.open(f"{name}.npy") as member:
                is_first = npy.read_magic(member) == (1, 0)
                header = npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0
                shape, _, kind = header(member)
            if kind.hasobject and count_matches(wanted, [name]):
                raise InputError(
                    f"The array {name!r} holds pickled objects, which are never loaded. Save it "
                    "with astype(str)."
                )
            if not kind.hasobject:
                shapes[name] = shape[:1] if shape[1:] == (1,) else shape
    return shapes


class NpzSource(Source):
    """An array is loaded when it is asked for."""

    def __init__(self, path: Path, wanted: Sequence[str]) -> None:
        self._path, shapes = path, npz_shapes(path, wanted)
        #: Each column's array, and its place there.
        self._places = matrix_places(shapes, wanted)
        shapes |= {name: shapes[array][:1] for name, (array, _) in self._places.items()}
        self.names = _of_one_length(shapes, wanted)

    def read(self, positions: Sequence[int]) -> pa.Table:
        names = [self.names[i] for i in positions]
        places = [self._places.get(name, (name, 0)) for name in names]
        used = {name for name, _ in places}
        with parsing(_NPZ), np.load(self._path) as arrays:
            size = sum(arrays.zip.getinfo(f"{name}.npy").file_size for name in used)
            check_size(size, limits.FILE_BYTES, "Its unpacked size")
            loaded = {name: arrays[name] for name in used}
            columns = [_plain(column_at(loaded[name], name, place)) for name, place in places]
            return pa.table(columns, names=names)


def matrix_places(
    shapes: Mapping[str, tuple[int, ...]], wanted: Sequence[str]
) -> dict[str, tuple[str, int | None]]:
    """The array and the column of each wanted name such as ``probs[1]``. Beside all the columns of
    one matrix, another that is as wide is taken as one-hot, and has the column None.
    """
    matrices = {folded(name): name for name, shape in shapes.items() if len(shape) == 2}
    places: dict[str, tuple[str, int | None]] = {}
    for found in filter(None, (re.fullmatch(r"(.+)\[(\d+)]", str(name)) for name in wanted)):
        if (array := matrices.get(folded(found[1]))) and int(found[2]) < shapes[array][1]:
            places[found[0]] = array, int(found[2])
    whole = (matrices[key] for key in map(folded, wanted) if key in matrices)
    return places | {name: (name, None) for name in whole if shapes[name][1] == len(places) > 1}


def column_at(array: Any, name: str, place: int | None) -> Any:
    if place is None:
        return indicated_classes(array, name)
    return array if array.ndim == 1 else array[:, place]


def _plain(values: Any) -> Any:
    """In a type that Arrow can work with."""
    if values.dtype.kind == "S":
        return np.strings.decode(values)
    return values.astype(
        np.float32 if values.dtype == np.float16 else values.dtype.newbyteorder("=")
    )


def read_json(path: Path, wanted: Sequence[str], encoding: str | None, *, is_lines: bool) -> Source:
    """Not by Arrow or pandas, which turn text into times and round long whole numbers."""
    check_unpacked_size(path)
    with open_text(path, encoding or encoding_of(path)) as text:
        lines = ((number, line) for number, line in enumerate(text, start=1) if line.strip())
        first = list(islice(lines, 2))
        if is_lines or [line.lstrip()[0] for _, line in first] == ["{", "{"]:
            columns = _from_records(_decoded(chain(first, lines)))
        else:
            check_size(path.stat().st_size, limits.UNPACKED_BYTES, "Its size")
            text.seek(0)
            whole = text.read()
            with parsing("JSON"):
                columns = _from_document(_decode(whole), wanted)
    if not columns:
        raise InputError("It has no rows.")
    with parsing("JSON"):
        return LoadedSource(
            list(columns), [_as_array(cells) for cells in columns.values()], has_nulls=True
        )


def _decoded(lines: Iterable[tuple[int, str]]) -> Iterator[dict[str, Any]]:
    for number, line in lines:
        with parsing("JSON Lines", f"Line {number:,} must be one whole object."):
            if not isinstance(record := _decode(line), dict):
                raise ValueError(f"it has {line.strip()[:40]!r}")
        yield record


def _from_records(records: Iterable[Any]) -> Columns:
    columns: Columns = {}
    for above, record in enumerate(records):
        if not isinstance(record, dict):
            raise InputError(f"Row {above + 1:,} must be an object, with a name for each value.")
        if (above + 1) * max(len(columns), len(record)) > limits.SHEET_CELLS:
            raise InputError(f"It is beyond the limit of {limits.SHEET_CELLS:,} cells.")
        columns |= {name: [None] * above for name in record if name not in columns}
        for name, cells in columns.items():
            cells.append(record.get(name))
    return columns


def _from_document(whole: Any, wanted: Sequence[str]) -> Columns:
    """A list of records, one record, named lists, or any layout of pandas' `to_json`."""
    if not isinstance(whole, dict):
        return _from_records(whole if isinstance(whole, list) else [whole])
    if whole.keys() == {"schema", "data"}:
        return _from_records(whole["data"])
    if whole.keys() - {"index"} == {"columns", "data"}:
        rows = (
            without_repeats([*zip(whole["columns"], row, strict=True)]) for row in whole["data"]
        )
        return {str(n): cells for n, cells in _from_records(rows).items()} | _index(
            whole.get("index", [])
        )
    named = [cell for name, cell in whole.items() if folded(name) in map(folded, wanted)]
    if any(isinstance(cell, list) for cell in named or whole.values()):
        shapes: Any = {n: (len(c),) if isinstance(c, list) else () for n, c in whole.items()}
        return {name: whole[name] for name in _of_one_length(shapes, wanted)}
    if not all(isinstance(cell, dict) for cell in whole.values()):
        return _from_records([whole])
    inner = _from_records(whole.values())
    if named or (not wanted and all(map(str.isdigit, inner)) >= all(map(str.isdigit, whole))):
        by_column = {name: list(map(cells.get, inner)) for name, cells in whole.items()}
        return by_column | _index(list(inner))
    return inner | _index(list(whole))


def _index(labels: list[Any]) -> Columns:
    """pandas' row labels, unless they only count the rows."""
    counts = list(map(str, labels)) == list(map(str, range(len(labels))))
    return {} if counts else {ROW_LABELS: labels}


def _as_array(cells: list[Any]) -> pa.Array:
    """One type for the column: its cells' own, or text if they differ or nest."""
    kinds = set(map(type, cells)) - {type(None)}
    if kinds == {bool} or kinds <= {int, float}:
        with suppress(pa.ArrowInvalid, OverflowError):  # whole numbers too long, which text keeps
            return pa.array(cells)
    return pa.array(
        [c if c is None or isinstance(c, str) else json.dumps(c, ensure_ascii=False) for c in cells]
    )

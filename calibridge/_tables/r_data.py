"""R's .rds and .rda files, read without R."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
import rdata
from rdata.parser import RObject, RObjectType

from calibridge._errors import InputError, errors_about, parsing
from calibridge._tables.r_columns import as_arrow, attribute, deferred_text, entries
from calibridge._tables.source import Source, choose_table, count_matches
from calibridge._tables.unpacking import check_unpacked_size, open_unpacked

_ADVICE = "Save one data frame of plain columns, with no models or functions, by saveRDS()."
_COMPACT_FORMS = {**rdata.parser.DEFAULT_ALTREP_MAP, b"deferred_string": deferred_text}
_VECTORS = (RObjectType.LGL, RObjectType.INT, RObjectType.REAL, RObjectType.STR)


class RSource(Source):
    """A column is converted when it is asked for, so that an odd one matters only if it is used."""

    def __init__(self, frame: RObject) -> None:
        self.names, self._vectors = _names(frame), list(frame.value)
        row_names = entries(frame.attributes).get("row.names")
        if row_names is not None and row_names.info.type is RObjectType.STR:
            self.names.insert(0, "")  # the name that write.csv gives them
            self._vectors.insert(0, row_names)

    def read(self, positions: Sequence[int]) -> pa.Table:
        columns = []
        for i in positions:
            with errors_about(f"Column {self.names[i]!r}"), parsing("a column", _ADVICE):
                columns.append(as_arrow(self._vectors[i]))
        with parsing("a table", _ADVICE):
            return pa.table(columns, names=[str(i) for i in positions])


def read_r_data(path: Path, wanted: Sequence[str], table: str | None) -> Source:
    check_unpacked_size(path)
    # rdata warns of an ending that does not fit the contents.
    with (
        parsing("R data", _ADVICE),
        open_unpacked(path) as file,
        warnings.catch_warnings(action="ignore"),
    ):
        content = rdata.parser.parse_data(
            file.read(), extension=path.suffix.lower(), altrep_constructor_dict=_COMPACT_FORMS
        ).object
        frames = {name: RSource(frame) for name, frame in _tables(content, path.stem).items()}
    if not frames:
        raise InputError("It holds no data frame with data, nor named vectors of equal length.")
    matches = {name: count_matches(wanted, frame.names) for name, frame in frames.items()}
    return frames[choose_table(matches, table, "data frame")]


def _tables(content: RObject, stem: str) -> dict[str, RObject]:
    """The data frames in a file or in its list, or else the lists that could be data frames."""
    objects = entries(content) or {stem: content}
    if content.info.type is RObjectType.VEC and not _is_frame(content):
        objects = dict(zip(_names(content), content.value, strict=False)) | (
            objects if _is_columns(content) else {}
        )
    frames = {name: item for name, item in objects.items() if _is_frame(item)}
    return frames or {name: item for name, item in objects.items() if _is_columns(item)}


def _is_frame(item: RObject) -> bool:
    is_list = item.info.type is RObjectType.VEC
    return is_list and "data.frame" in attribute(item, "class") and bool(_names(item))


def _is_columns(item: RObject) -> bool:
    return (
        item.info.type is RObjectType.VEC
        and bool(_names(item))
        and all(vector.info.type in _VECTORS for vector in item.value)
        and len({len(vector.value) for vector in item.value}) == 1
    )


def _names(item: RObject) -> list[str]:
    return [name or "" for name in attribute(item, "names")]

"""R's .rds and .rda files, read without R."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import rdata

from calibridge._errors import parsing
from calibridge._tables.source import LoadedSource, choose_table, count_matches
from calibridge._tables.unpacking import check_unpacked_size, open_unpacked


def _times(numbers: Any, unit: str) -> pd.DatetimeIndex:
    return pd.to_datetime(np.ma.filled(np.ma.asarray(numbers, dtype=float), np.nan), unit=unit)


def _data_frame(columns: dict[str, Any], attributes: Any) -> pd.DataFrame:
    # R's scale() leaves a matrix of one column.
    flat = {k: np.asarray(v)[:, 0] if np.shape(v)[1:] == (1,) else v for k, v in columns.items()}
    return rdata.conversion.DEFAULT_CLASS_MAP["data.frame"](flat, attributes)


_ADVICE = "Save one data frame of plain columns, with no models or functions, by saveRDS()."
_CLASSES = {
    **rdata.conversion.DEFAULT_CLASS_MAP,
    "data.frame": _data_frame,
    "Date": lambda days, _: pd.array(_times(days, "D").date, dtype=object),
    "POSIXct": lambda seconds, _: _times(seconds, "s").tz_localize("UTC").array,
}


def read_r_data(path: Path, wanted: Sequence[str], table: str | None) -> LoadedSource:
    check_unpacked_size(path)
    # rdata warns of each class, such as a tibble's, that it reads as the plain class beneath.
    with (
        parsing("R data", _ADVICE),
        open_unpacked(path) as file,
        warnings.catch_warnings(action="ignore"),
    ):
        parsed = rdata.parser.parse_data(file.read(), extension=path.suffix.lower())
        content = rdata.conversion.convert(parsed, _CLASSES, default_encoding="utf_8")
    objects = content if isinstance(content, dict) else {path.stem: content}
    frames = {str(name): item for name, item in objects.items() if isinstance(item, pd.DataFrame)}
    matches = {name: count_matches(wanted, list(frame)) for name, frame in frames.items()}
    frame = frames[choose_table(matches, table, "data frame")]
    if frame.index.dtype.kind not in "iu":
        frame = frame.reset_index(names="")  # row names, under the name that write.csv gives them
    with parsing("a table", _ADVICE):
        columns = [pa.array(column, from_pandas=True) for _, column in frame.items()]
    return LoadedSource([str(name) for name in frame.columns], columns)

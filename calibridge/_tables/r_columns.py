"""R's vectors as Arrow columns."""

from typing import Any

import numpy as np
import pyarrow as pa
import rdata
from rdata.parser import RObject, RObjectType

from calibridge._tables.cells import as_json

_NUMBERS = (RObjectType.LGL, RObjectType.INT, RObjectType.REAL)
#: The days from 1970 to the years 1 and 10000.
_FIRST_DAY, _END_DAY = -719_162, 2_932_897


def entries(pairs: RObject | None) -> dict[str, RObject]:
    """A pair list, such as an object's attributes or the objects in an .rda file."""
    found = {}
    while pairs is not None and pairs.info.type is RObjectType.LIST:
        tag: Any = pairs.tag
        found[_text((tag.referenced_object or tag).value)] = pairs.value[0]
        pairs = pairs.value[1]
    return found


def attribute(vector: RObject, name: str) -> list[Any]:
    found = entries(vector.attributes).get(name)
    return [] if found is None else _bare(found).to_pylist()


def as_arrow(vector: RObject) -> pa.Array:
    """A matrix or a data frame within a data frame has a list or a record for each row."""
    classes = attribute(vector, "class")
    if vector.info.type is RObjectType.VEC:
        if "POSIXlt" in classes:
            raise ValueError("it is POSIXlt, not POSIXct")
        if "data.frame" in classes:
            columns = [as_arrow(column) for column in vector.value]
            return pa.StructArray.from_arrays(columns, attribute(vector, "names"))
        cells = [_listed(cell) for cell in vector.value]
        # Arrow would find one type for lists of several, and could change values to do so.
        column = pa.array([None if cell is None else as_json(cell) for cell in cells], pa.string())
    else:
        column = _classed(vector, classes)
    rows, *others = attribute(vector, "dim") or [len(column)]
    if (width := int(np.prod(others))) == 1:  # R's scale() leaves a matrix of one column
        return column
    by_row = np.arange(len(column)).reshape(width, rows).T.ravel()
    return pa.ListArray.from_arrays(np.arange(rows + 1) * width, column.take(by_row))


def _listed(cell: RObject) -> Any:
    if cell.info.type is RObjectType.NILVALUE:
        return None
    is_list = cell.info.type is RObjectType.VEC
    values = list(map(_listed, cell.value)) if is_list else as_arrow(cell).to_pylist()
    names = attribute(cell, "names")
    if not names:
        return values
    pairs = list(zip(names, values, strict=True))
    return dict(pairs) if len(set(names)) == len(names) else pairs


def _classed(vector: RObject, classes: list[str]) -> pa.Array:
    if "integer64" in classes:  # whole numbers in the bytes of doubles, with the least for NA
        numbers = np.asarray(vector.value, dtype=np.float64).view(np.int64)
        return pa.array(numbers, mask=numbers == np.iinfo(np.int64).min)
    if "factor" in classes:
        levels = attribute(vector, "levels")
        codes = np.ma.filled(vector.value, 0) - 1
        # addNA() makes a level of NA, which is still missing.
        is_named = np.array([level is not None for level in levels] + [False])
        return pa.DictionaryArray.from_arrays(
            pa.array((is_named.cumsum() - 1)[codes], pa.int32(), mask=~is_named[codes]),
            pa.array([level for level in levels if level is not None], pa.string()),
            ordered="ordered" in classes,
        )
    if "Date" in classes:
        return _times(vector, pa.date32())
    if "POSIXct" in classes:
        return _times(vector, pa.timestamp("us", _zone(vector)))
    return _bare(vector)


def _zone(vector: RObject) -> str:
    """UTC for a time that names no known zone, since the clock of its author is unknown."""
    zone = (attribute(vector, "tzone") or [""])[0] or "UTC"
    try:
        pa.array([0], pa.timestamp("s", zone)).cast(pa.string())
    except pa.ArrowInvalid:
        return "UTC"
    return str(zone)


def _times(vector: RObject, kind: pa.DataType) -> pa.Array:
    """Text if any is beyond the calendar, as the infinite date that min() of nothing gives."""
    numbers = np.ma.filled(np.ma.asarray(vector.value, dtype=float), np.nan)
    day = 1 if kind == pa.date32() else 86_400  # dividing R's NA, a signalling NaN, would warn
    is_time = (numbers >= _FIRST_DAY * day) & (numbers < _END_DAY * day)
    usable = np.where(is_time, numbers, 0)
    whole = np.floor(usable).astype(np.int64)
    counts: Any
    if kind == pa.date32():
        counts = whole.astype(np.int32)
    else:
        counts = whole * 10**6 + np.rint((usable - whole) * 1e6).astype(np.int64)
    times = pa.array(counts, mask=~is_time).cast(kind)
    if not len(beyond := np.flatnonzero(~is_time & ~np.isnan(numbers))):
        return times
    texts = times.cast(pa.string()).to_pylist()
    for row in beyond:
        texts[row] = _number_text(numbers[row], 0)
    return pa.array(texts)


def _bare(vector: RObject) -> pa.Array:
    kind = vector.info.type
    if kind is RObjectType.STR:
        return pa.array([_text(cell) for cell in vector.value], pa.string())
    if kind is RObjectType.CPLX:
        return pa.array([None if z != z else f"{z.real}{z.imag:+}i" for z in vector.value.tolist()])
    if kind not in _NUMBERS:
        raise ValueError("it holds something other than data")
    values = np.ma.getdata(vector.value)
    values = values.astype(values.dtype.newbyteorder("="), copy=False)
    missing = np.isnan(values) if kind is RObjectType.REAL else np.ma.getmaskarray(vector.value)
    return pa.array(values, mask=missing)


def _text(cell: RObject) -> Any:
    text = rdata.conversion.convert_char(cell, default_encoding="utf_8")
    return text.decode() if isinstance(text, bytes) else text


def deferred_text(state: RObject) -> Any:
    """as.character() of numbers, which R saves as the numbers. rdata would spell NA as nan."""
    info, cells = rdata.parser.DEFAULT_ALTREP_MAP[b"deferred_string"](state)
    numbers, penalty = state.value[0], int(state.value[1].value[0])
    for cell, number in zip(cells, numbers.value.tolist(), strict=True):
        if isinstance(number, float):
            # NA is the NaN whose lower half is 1954.
            is_na = number != number and np.float64(number).view(np.int64) % 2**32 == 1954
            number = None if is_na else _number_text(number, penalty)
        cell.value = None if number is None else str(number).encode()
    return info, cells


def _number_text(number: float, penalty: int) -> str:
    """R keeps 15 digits, and takes an exponent if that saves more than `penalty` characters."""
    if not np.isfinite(number):
        return str(number).replace("inf", "Inf").replace("nan", "NaN")
    rounded = float(f"{number:.15g}") + 0.0
    fixed = np.format_float_positional(number + 0.0 if abs(number) >= 1e15 else rounded, trim="-")
    short = np.format_float_scientific(rounded, trim="-", exp_digits=2)
    return fixed if len(fixed) <= len(short) + penalty else short

"""Checked entries of the JSON objects that maps, costs and policies are stored as."""

import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calibridge._errors import InputError


def entry(record: Any, name: str, *kinds: type) -> Any:
    if not isinstance(record, dict) or name not in record:
        raise InputError(f"{name!r} is missing.")
    if type(record[name]) not in kinds or record[name] == []:
        raise InputError(f"{name!r} cannot be {json.dumps(record[name])[:40]}.")
    return record[name]


def number(record: Any, name: str) -> float:
    if not abs(value := entry(record, name, int, float)) <= 1e300:
        raise InputError(f"{name} must be a number within ±1e300.")
    return float(value)


def numbers(record: Any, name: str) -> NDArray[np.float64]:
    values = entry(record, name, list)
    if not all(type(value) in (int, float) and abs(value) <= 1e150 for value in values):
        raise InputError(f"{name!r} must hold numbers alone, within ±1e150.")
    return np.array(values, dtype=float)

"""Versioned JSON files, and checked entries of the objects in them."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calibridge._errors import InputError
from calibridge._files import FilePath, check_file


def read_versioned(
    path: FilePath, kind: str, format_name: str, version: int, *, most_bytes: int, most_nesting: int
) -> dict[str, Any]:
    """The object in a file of this format, of this version or an older one."""
    too_deep = InputError(f"Its nesting is beyond the limit of {most_nesting} levels.")
    check_file(Path(path), most_bytes)
    try:
        content = json.loads(Path(path).read_bytes(), object_pairs_hook=without_repeats)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise InputError(f"It is damaged, or no {kind}: {error}.") from None
    if _is_nested_beyond(content, most_nesting):
        raise too_deep
    if not isinstance(content, dict) or content.get("format") != format_name:
        raise InputError(f"It is not a calibridge {kind}.")
    found: Any = content.get("version")
    if type(found) in (int, float) and found > version:
        raise InputError(
            f"It has format version {found}, which is newer than the {version} that this "
            "release reads. Upgrade calibridge."
        )
    return content


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(entries := dict(pairs)) < len(pairs):
        raise ValueError("a name occurs twice in one object")
    return entries


def _is_nested_beyond(content: Any, most: int) -> bool:
    level = [content]
    for _ in range(most + 1):
        nested = [item for item in level if isinstance(item, dict | list)]
        level = [
            part for item in nested for part in (item.values() if isinstance(item, dict) else item)
        ]
    return bool(nested)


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

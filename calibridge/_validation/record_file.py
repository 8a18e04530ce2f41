"""The record of R's answers: versioned JSON. ``docs/formats.md`` gives the format."""

import json
import math
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from calibridge._cautions import caution
from calibridge._errors import InputError, errors_about
from calibridge._files import MIB, FilePath, check_size, write_text
from calibridge._records import read_versioned
from calibridge._report.document import listing
from calibridge._report.ownership import checksum
from calibridge._rows.checks import count
from calibridge._validation.inputs import Inputs
from calibridge._validation.r_side import RSide
from calibridge._validation.tasks import NO_INPUTS, Task

_FORMAT, _VERSION = "calibridge-r-answers", 1
_KIND, _MOST_BYTES = "record of R's answers", 256 * MIB


def save_record(
    path: FilePath, r: RSide, sources: Sequence[Path], packages: Sequence[str], cases: int
) -> None:
    assert r.replies is not None
    content = {
        "format": _FORMAT,
        "version": _VERSION,
        "calibridge": version("calibridge"),
        "versions": r.versions,
        "is_bundled": r.is_bundled,
        "r_source": [{"path": path.as_posix(), "sha256": _source_hash(path)} for path in sources],
        "r_library": list(packages),
        "functions": r.functions,
        "cases": cases,
        "answers": {
            topic: {
                key: {
                    part: _plain(said) for part, said in reply.items() if part == "values" or said
                }
                for key, reply in replies.items()
            }
            for topic, replies in r.replies.items()
        },
    }
    text = _laid_out(content | {"sha256": _seal(content)}) + "\n"
    check_size(len(text.encode()), _MOST_BYTES, "The record's size")
    write_text(path, text)


def load_record(
    path: FilePath, sources: Sequence[Path], packages: Sequence[str], cases: int
) -> tuple[RSide, int]:
    """R's side of a run with this R code, and the number of generated cases to replay."""
    with errors_about(path):
        content = read_versioned(
            path, _KIND, _FORMAT, _VERSION, most_bytes=_MOST_BYTES, most_nesting=200
        )
        if content.pop("sha256", None) != _seal(content):
            raise InputError(
                "The record is damaged or was edited: it does not match its own hash. "
                "Restore it, or record again."
            )
    facts = content["versions"], content["functions"], content["is_bundled"]
    objection = _objection(content, sources, packages, cases)
    r = RSide(*facts, replies=content["answers"], objection=objection)
    return r, cases or int(content["cases"])


def _objection(
    content: dict[str, Any], sources: Sequence[Path], packages: Sequence[str], cases: int
) -> str:
    def other(option: str, *both: Sequence[Any]) -> str:
        then, now = (", ".join(map(str, names)) or "none" for names in both)
        return f"The record's {option} is {then}, and this run's is {now}."

    if len(content["r_source"]) != len(sources):
        return other("r_source", [source["path"] for source in content["r_source"]], sources)
    if content["r_library"] != list(packages):
        return other("r_library", content["r_library"], packages)
    # A file may move, so only its content counts.
    for source, path in zip(content["r_source"], sources, strict=True):
        if source["sha256"] != _source_hash(path):
            return f"The R source {path} has changed since the record was made. Record again."
    if cases > (recorded := int(content["cases"])):
        return f"The record has {count(recorded, 'generated case')}, not {cases:,}."
    return ""


def _source_hash(path: Path) -> str:
    """A checkout on Windows may have other line endings."""
    return checksum(path.read_bytes().replace(b"\r\n", b"\n"))


def _seal(content: dict[str, Any]) -> str:
    """A hash of the content that no formatter of JSON changes."""
    as_floats = json.loads(json.dumps(content), parse_int=float)
    return checksum(json.dumps(as_floats, sort_keys=True).encode())


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list | np.ndarray):
        return [_plain(item) for item in value]
    if not isinstance(value, float):
        return value
    if not math.isfinite(value):
        return None if math.isnan(value) else "-Inf" if value < 0 else "Inf"
    return int(value) if value.is_integer() and abs(value) < 2**53 else float(value)


def _laid_out(value: Any, depth: int = 0) -> str:
    """One answer to a line, so that a change to a record reads well."""
    if not isinstance(value, dict) or not value or depth == 3:
        return json.dumps(value, ensure_ascii=False)
    indent = "\n" + " " * depth
    lines = (f"{_laid_out(name)}: {_laid_out(item, depth + 1)}" for name, item in value.items())
    return f"{{{indent} {f',{indent} '.join(lines)}{indent}}}"


def mention_rows(tasks: list[Task], r: RSide) -> None:
    """Warn of the recorded answers that may give the data away."""

    def longest(value: Any) -> int:
        if isinstance(value, dict):
            return max(map(longest, value.values()), default=0)
        if not isinstance(value, list | np.ndarray):
            return 0
        return max([len(value), *(longest(item) for item in value if isinstance(item, dict))])

    telling = []
    for task in (task for task in tasks if task.inputs is not NO_INPUTS):
        reply = (r.replies or {}).get(task.topic, {}).get(task.inputs.key, {})
        if longest(reply.get("values")) >= _many_rows(task.inputs):
            telling.append(task.quantity)
    if telling:
        caution(
            "rows_recorded",
            f"The record holds a value for each row, from {listing(dict.fromkeys(telling))}. "
            "Guard it as you do the data, or compare a summary instead.",
        )


def _many_rows(inputs: Inputs) -> float:
    """A model leaves out the rows with missing values."""
    complete = len(inputs) if inputs.data is None else inputs.data.notna().all(axis=1).sum()
    return max(complete, len(inputs) / 2, 2)

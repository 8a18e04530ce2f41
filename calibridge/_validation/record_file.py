"""The record of R's answers: versioned JSON. ``docs/files.md`` gives the format."""

import json
import math
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from calibridge._errors import InputError, errors_about
from calibridge._files import MIB, FilePath, check_size, write_text
from calibridge._records import read_versioned
from calibridge._report.ownership import checksum
from calibridge._rows.checks import count
from calibridge._validation.r_side import RSide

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
    objection = _objection(content, sources, packages)
    if cases > (recorded := int(content["cases"])):
        objection = (
            objection or f"The record has {count(recorded, 'generated case')}, not {cases:,}."
        )
    return RSide(*facts, replies=content["answers"], objection=objection), cases or recorded


def _objection(content: dict[str, Any], sources: Sequence[Path], packages: Sequence[str]) -> str:
    for option, then, now in [
        ("r_source", [source["path"] for source in content["r_source"]], sources),
        ("r_library", content["r_library"], packages),
    ]:
        # A file may move, but packages are known only by name.
        if len(then) != len(now) or (option == "r_library" and then != list(now)):
            named = [", ".join(map(str, names)) or "none" for names in (then, now)]
            return f"The record's {option} is {named[0]}, and this run's is {named[1]}."
    for source, path in zip(content["r_source"], sources, strict=True):
        if source["sha256"] != _source_hash(path):
            return f"The R source {path} has changed since the record was made. Record again."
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

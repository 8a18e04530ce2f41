"""The record of R's answers: versioned JSON. ``docs/formats.md`` gives the format."""

import json
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from calibridge._errors import InputError, errors_about
from calibridge._files import MIB, FilePath, check_size, write_text
from calibridge._records import read_versioned
from calibridge._report.ownership import checksum
from calibridge._rows.checks import count
from calibridge._validation.locking import locked, unlocked
from calibridge._validation.port_files import shown
from calibridge._validation.r_side import NAMES_USED, RSide
from calibridge._validation.tasks import Task

_FORMAT, _VERSION = "calibridge-r-answers", 2
_KIND, _MOST_BYTES = "record of R's answers", 256 * MIB
_LAST_DIGITS = (
    "The data differ from the record's only in their last digits, as when two versions of "
    "read_csv parse one file. Give validate the file itself, or read it with "
    'float_precision="round_trip", and record again.'
)


@dataclass(frozen=True)
class RCode:
    """What a run gives R before it asks anything."""

    sources: Sequence[Path]
    packages: Sequence[str]

    @property
    def folder(self) -> Path:
        """A record gives the files that R reads from here, so that a project can move."""
        return (self.sources[0].parent if self.sources else Path()).resolve()

    def stored(self, file: Path) -> str:
        is_near = file.is_relative_to(self.folder) or file.is_relative_to(Path.cwd().resolve())
        return Path(os.path.relpath(file, self.folder) if is_near else file).as_posix()


def save_record(
    path: FilePath, r: RSide, code: RCode, tasks: list[Task], cases: int, *, in_the_open: bool
) -> None:
    assert r.replies is not None
    # The user's own profile stays behind when the project moves.
    files = [file for file in r.files_read() if file != (Path.home() / ".Rprofile").resolve()]
    answers = {
        topic: {
            key: {part: _plain(said) for part, said in reply.items() if part == "values" or said}
            for key, reply in replies.items()
        }
        for topic, replies in r.replies.items()
    }
    content = {
        "format": _FORMAT,
        "version": _VERSION,
        "calibridge": version("calibridge"),
        "versions": r.versions,
        "installed": r.installed,
        "is_bundled": r.is_bundled,
        "r_source": [{"path": file.as_posix(), "sha256": _hash(file)} for file in code.sources],
        "r_files": [{"path": code.stored(file), "sha256": _hash(file)} for file in files],
        "r_library": list(code.packages),
        "functions": r.functions,
        "cases": cases,
        "rough_inputs": sorted({task.inputs.rough_key: task.inputs.key for task in tasks}.items()),
        "answers": answers if in_the_open else _locked(answers, tasks, [*code.sources, *files]),
    }
    text = _laid_out(content | {"sha256": _seal(content)}) + "\n"
    check_size(len(text.encode()), _MOST_BYTES, "The record's size")
    write_text(path, text)


def _locked(answers: dict[str, Any], tasks: list[Task], files: list[Path]) -> dict[str, Any]:
    """Under each of the user's inputs: R's answer to it, and to the cases generated from it.

    Even the hash of a case of one row could be guessed, so it is locked away too.
    """
    kept = {
        topic: {k: v for k, v in said.items() if k == NAMES_USED} for topic, said in answers.items()
    }
    given, of_files = {task.inputs.key for task in tasks} | {NAMES_USED}, _secret_of(files)
    for task in (task for task in tasks if task.topic in answers):
        key, replies = task.inputs.key, answers[task.topic].items()
        text = json.dumps({k: v for k, v in replies if k == key or k not in given})
        kept[task.topic][key] = {"locked": locked(text, task.inputs.secret + of_files)}
    return kept


def _secret_of(files: list[Path]) -> str:
    return checksum("".join(_hash(file, b"secret") for file in files).encode())


@dataclass(frozen=True)
class Record:
    """A record, as a run with this R code finds it."""

    r: RSide
    #: The number of generated cases to replay.
    cases: int
    code: RCode
    #: The key of each of the recorded inputs, by its rough key.
    rough_inputs: dict[str, str]

    @classmethod
    def load(cls, path: FilePath, code: RCode, cases: int) -> "Record":
        with errors_about(path):
            content = read_versioned(
                path, _KIND, _FORMAT, _VERSION, most_bytes=_MOST_BYTES, most_nesting=200
            )
            if content.pop("sha256", None) != _seal(content):
                raise InputError(
                    "The record is damaged or was edited: it does not match its own hash. "
                    "Restore it, or record again."
                )
        if content["version"] == 1:  # it gave the version of each installed package
            content |= {"installed": list(content["versions"]), "r_files": [], "rough_inputs": []}
        files = [(code.folder / file["path"]).resolve() for file in content["r_files"]]
        r = RSide(
            **{
                name: content[name] for name in ("versions", "installed", "functions", "is_bundled")
            },
            replies=content["answers"],
            objection=_objection(content, code, files, cases),
            format_version=content["version"],
            files=files,
        )
        return cls(r, cases or int(content["cases"]), code, dict(content["rough_inputs"]))

    def unlock(self, tasks: list[Task]) -> None:
        """Open the answers to these tasks' inputs."""
        if self.r.objection or self.r.replies is None:
            return
        of_files = _secret_of([*self.code.sources, *self.r.files])
        for task in (task for task in tasks if task.topic in self.r.replies):
            replies, inputs = self.r.replies[task.topic], task.inputs
            if "locked" in replies.get(inputs.key, ()):
                text = unlocked(replies.pop(inputs.key)["locked"], inputs.secret + of_files)
                replies |= json.loads(text or "{}")
            elif inputs.key not in replies and self.rough_inputs.get(inputs.rough_key) in replies:
                replies[inputs.key] = {"status": "not_recorded", "error": [_LAST_DIGITS]}


def _objection(content: dict[str, Any], code: RCode, files: list[Path], cases: int) -> str:
    def other(option: str, *both: Sequence[Any]) -> str:
        then, now = (", ".join(map(str, names)) or "none" for names in both)
        return f"The record's {option} is {then}, and this run's is {now}."

    if len(content["r_source"]) != len(code.sources):
        return other("r_source", [source["path"] for source in content["r_source"]], code.sources)
    if content["r_library"] != list(code.packages):
        return other("r_library", content["r_library"], code.packages)
    # A source may move, so only its content counts.
    for source, path in zip(content["r_source"], code.sources, strict=True):
        if source["sha256"] != _hash(path):
            return f"The R source {path} has changed since the record was made. Record again."
    for file, path in zip(content["r_files"], files, strict=True):
        if not (path.is_file() or path.name.startswith("*")):
            return (
                f"The R code read {shown(path)}, which is not there. Put it back, or record again."
            )
        if file["sha256"] != _hash(path):
            return f"The R code read {shown(path)}, which has changed since. Record again."
    if cases > (recorded := int(content["cases"])):
        return f"The record has {count(recorded, 'generated case')}, not {cases:,}."
    return ""


def _hash(path: Path, prefix: bytes = b"") -> str:
    """A checkout on Windows may have other line endings. A pattern stands for its files' names."""
    if path.name.startswith("*"):
        return checksum(prefix + repr(sorted(p.name for p in path.parent.glob(path.name))).encode())
    return checksum(prefix + path.read_bytes().replace(b"\r\n", b"\n"))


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

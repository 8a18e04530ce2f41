"""Results as files: CSV at full precision, their settings, and the report."""

import dataclasses
import json
import math
import os
import re
from collections.abc import Iterable
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd

from calibridge._cautions import caution
from calibridge._errors import InputError
from calibridge._files import FilePath, check_not_input, check_writable, replace_together
from calibridge._report.ownership import FORMAT, RECORD, checksum, earlier_files
from calibridge._report.result import as_result
from calibridge._version import __version__

_VERSION = 1
_LIKE_A_FORMULA = re.compile(r"(?![-+]?\d+(\.\d+)?$)\s*[-=+@]|[\t\r]")


def as_csv(table: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    guarded = {}
    for name, column in table.items():
        texts = [] if column.dtype.kind in "biuf" else column.dropna().unique()
        if risky := [text for text in texts if _LIKE_A_FORMULA.match(str(text))]:
            guarded[name] = column.replace({text: f"'{text}" for text in risky})
    return table.assign(**guarded).to_csv(index=False, lineterminator="\n")


def check_folder(
    folder: FilePath, tables: Iterable[str], source: FilePath | None, *, has_rule: bool = False
) -> None:
    """Before a run, refuse a folder that cannot take these tables without losing a file."""
    check_writable(folder, is_folder=True)
    names = [RECORD, "report.html", *(f"{table}.csv" for table in tables)]
    names += ["rule.json"] if has_rule else []
    earlier = earlier_files(Path(folder))
    for name in [*names, *earlier]:
        check_not_input(Path(folder) / name, source)
    _check_free(folder, [name for name in names if name not in earlier])


def _check_free(folder: FilePath, names: Iterable[str]) -> None:
    if taken := [name for name in names if os.path.lexists(Path(folder) / name)]:
        raise InputError(
            f"The results would replace {', '.join(taken)} in {folder}, which no earlier run "
            "there has recorded as its own. Move what is in the way, or choose another folder."
        )


def save_results(result: Any, folder: FilePath) -> None:
    """Write a result's tables, ``settings.json`` and ``report.html`` and any ``rule.json``.

    `result` comes from an analysis, such as `diagnose` or `run_contest`. ``docs/formats.md``
    lists the files. They replace all those of an earlier run, or on a failure none. A file that
    no run wrote is never replaced: a folder that has one in the way is refused.

    Examples
    --------
    >>> cb.save_results(contest, folder)
    >>> cb.load_rule(folder / "rule.json").score
    'p_u'
    """
    from calibridge._report.report_file import report_page

    tables = {f"{name}.csv": as_csv(table) for name, table in as_result(result).frames().items()}
    texts = tables | result._other_files() | {"report.html": report_page(result)}
    files = {name: text.encode() for name, text in texts.items()}
    given = dataclasses.asdict(result.settings).items()
    settings = {name: "inf" if value == math.inf else value for name, value in given}  # not in JSON
    record = {
        "format": FORMAT,
        "version": _VERSION,
        "kind": result._kind,
        "calibridge": __version__,
        "settings": settings,
        "notes": result.notes,
        **result._conclusions(),
        "files": {name: checksum(content) for name, content in files.items()},
    }
    # The record arrives first and leaves last, so that no file of a run is ever unlisted.
    text = json.dumps(record, indent=1, default=str) + "\n"
    _replace_run(Path(folder), {RECORD: text.encode()} | files)


def _replace_run(folder: Path, files: dict[str, bytes]) -> None:
    earlier = earlier_files(folder)
    # Such as a report that `write_report` has just put there.
    same = [n for n in files if (folder / n).is_file() and (folder / n).read_bytes() == files[n]]
    old = [*(name for name in same if name not in earlier), *earlier]
    _check_free(folder, [name for name in files if name not in old])
    copies = {
        name: _spare_name(folder / name)
        for name, recorded in earlier.items()
        if recorded and name not in same and checksum((folder / name).read_bytes()) != recorded
    }
    kept = {copy: (folder / name).read_bytes() for name, copy in copies.items()}
    replace_together(folder, files | kept, old)
    for name, copy in copies.items():
        caution("file_kept", f"{folder / name} was changed after its run, so it is kept as {copy}.")
    if "rule.json" not in files and (rule := folder / "rule.json").exists():
        caution("file_kept", f"{rule} is left as it was, and is not this run's rule.")


def _spare_name(path: Path) -> str:
    names = (f"{path.stem}.edited-{number}{path.suffix}" for number in count(1))
    return next(name for name in names if not os.path.lexists(path.with_name(name)))

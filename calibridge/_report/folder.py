"""Results as files: CSV at full precision, their settings, and the report."""

import dataclasses
import json
import re
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from calibridge._cautions import caution
from calibridge._files import FilePath, check_not_input, write_text
from calibridge._report.result import Result, as_result

_FORMAT, _VERSION = "calibridge-results", 1
_LIKE_A_FORMULA = re.compile(r"(?![-+]?\d+(\.\d+)?$)\s*[-=+@]|[\t\r]")


def as_csv(table: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    guarded = {}
    for name, column in table.items():
        texts = [] if column.dtype.kind in "biuf" else column.dropna().unique()
        if risky := [text for text in texts if _LIKE_A_FORMULA.match(str(text))]:
            guarded[name] = column.replace({text: f"'{text}" for text in risky})
    return table.assign(**guarded).to_csv(index=False, lineterminator="\n")


def check_folder(folder: FilePath, kind: type[Result], source: FilePath | None) -> None:
    """Refuse a folder in which a table of this kind of result would replace the input."""
    for name in kind._tables:
        check_not_input(Path(folder) / f"{name}.csv", source)


def save_results(result: Any, folder: FilePath) -> None:
    """Write a result's tables, ``settings.json`` and ``report.html`` and any ``rule.json``.

    `result` comes from `diagnose`, `run_contest`, `simulate` or `validate`. ``docs/files.md``
    lists the files. Each appears whole or not at all.

    Examples
    --------
    >>> cb.save_results(contest, folder)
    >>> cb.load_rule(folder / "rule.json").score
    'p_u'
    """
    from calibridge._report.page import report_page

    files = {f"{name}.csv": as_csv(table) for name, table in as_result(result).frames().items()}
    record = {
        "format": _FORMAT,
        "version": _VERSION,
        "kind": result._kind,
        "calibridge": version("calibridge"),
        "settings": dataclasses.asdict(result.settings),
        "notes": result.notes,
    }
    files["settings.json"] = (
        json.dumps(record | result._conclusions(), indent=1, default=str) + "\n"
    )
    files |= result._other_files() | {"report.html": report_page(result)}
    if "rule.json" not in files and (old := Path(folder) / "rule.json").exists():
        caution("not_stored", f"{old} is from an earlier run, and is not this one's rule.")
    for name, text in files.items():
        write_text(Path(folder) / name, text)

"""Results as files: CSV at full precision, their settings, and the report."""

import dataclasses
import json
import re
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from calibridge._edges.reports.kinds import kind_of
from calibridge._support.cautions import caution
from calibridge._support.files import FilePath, check_not_input, write_text

_FORMAT, _VERSION = "calibridge-results", 1
#: The frames that a folder holds. Those that serve only the figures stay out.
_FRAMES = {
    "diagnosis": ("metrics", "differences", "tests", "curves", "calibrators"),
    "contest": (
        "costs",
        "summary",
        "contrasts",
        "ratio_curve",
        "diagnostics",
        "baselines",
        "problems",
    ),
    "simulation": ("metrics", "tables", "auc", "curves"),
    "validation": ("checks",),
}
_LIKE_A_FORMULA = re.compile(r"(?![-+]?\d+(\.\d+)?$)\s*[-=+@]|[\t\r]")


def as_csv(table: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    guarded = {}
    for name, column in table.items():
        texts = [] if column.dtype.kind in "biuf" else column.dropna().unique()
        if risky := [text for text in texts if _LIKE_A_FORMULA.match(str(text))]:
            guarded[name] = column.replace({text: f"'{text}" for text in risky})
    return table.assign(**guarded).to_csv(index=False, lineterminator="\n")


def check_folder(folder: FilePath, kind: str, source: FilePath | None) -> None:
    """Refuse a folder in which a table of this kind of result would replace the input."""
    for name in _FRAMES[kind]:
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
    from calibridge._edges.reports.page import write_report

    kind, folder = kind_of(result), Path(folder)
    for name in _FRAMES[kind]:
        if (table := getattr(result, name)) is not None:
            write_text(folder / f"{name}.csv", as_csv(table))
    record = {
        "format": _FORMAT,
        "version": _VERSION,
        "kind": kind,
        "calibridge": version("calibridge"),
        "settings": dataclasses.asdict(result.settings),
        "notes": result.notes,
    }
    if kind == "contest":
        record["recommendation"] = dataclasses.asdict(result.recommendation)
        _save_recommended_rule(result, folder / "rule.json")
    write_text(folder / "settings.json", json.dumps(record, indent=1, default=str) + "\n")
    write_report(result, folder / "report.html")


def _save_recommended_rule(result: Any, path: Path) -> None:
    from calibridge._edges.rule_file import save_rule

    if result.rule is not None:
        try:
            save_rule(result.rule, path)
            return
        except ValueError as error:
            caution(f"The recommended rule was not written. {error}")
    if path.exists():
        caution(f"{path} is from an earlier run, and is not this contest's rule.")

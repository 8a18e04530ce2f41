"""Which files in a results folder an earlier run wrote. All others are the user's."""

import hashlib
import json
from pathlib import Path
from typing import Any

FORMAT, RECORD = "calibridge-results", "settings.json"
#: Version 0.1 did not list its files.
_FIRST_TABLES = {
    "contest": "costs summary contrasts ratio_curve diagnostics baselines problems",
    "diagnosis": "metrics differences tests curves calibrators",
    "simulation": "metrics tables auc curves",
    "validation": "checks",
}


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def earlier_files(folder: Path) -> dict[str, str | None]:
    """The earlier run's files that are still there, with any checksum. The record comes last."""
    record = _read(folder / RECORD)
    if record.get("format") != FORMAT:
        return {}
    listed = record.get("files")
    if not isinstance(listed, dict):
        listed = dict.fromkeys(_first_release_files(folder, record))
    # From the folder's own entries, so that no name in the record can lead outside it.
    present = sorted(path.name for path in folder.iterdir() if path.is_file())
    return {name: listed[name] for name in present if name in listed} | {RECORD: None}


def _first_release_files(folder: Path, record: dict[str, Any]) -> list[str]:
    tables = _FIRST_TABLES.get(str(record.get("kind")), "").split()
    names = ["report.html", *(f"{table}.csv" for table in tables)]
    # `fit` may have written a rule of the user's own here.
    rule, advice = _read(folder / "rule.json"), record.get("recommendation")
    if rule.get("version") == 1 and isinstance(advice, dict):
        costs = {"fp": advice.get("cost_ratio"), "fn": 1}
        expected = {"score": advice.get("family")} | {f"cost_{k}": v for k, v in costs.items()}
        if expected.items() <= rule.items():
            names.append("rule.json")
    return names


def _read(path: Path) -> dict[str, Any]:
    try:
        found = json.loads(path.read_bytes()) if path.is_file() else None
    except (ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}

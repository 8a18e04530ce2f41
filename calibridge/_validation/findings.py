"""The settings and tables of a cross-check, and the verdict that follows from them."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from calibridge._validation.outcome import FAILED, INCOMPLETE, STATUSES


@dataclass(frozen=True)
class ValidationSettings:
    outcome: str | None
    score: tuple[str, ...]
    rows: int
    #: Of the outcomes and then each score column, as little-endian doubles; or else of the table.
    data_sha256: str
    #: The hash of each of the user's files. Empty for the bundled reference.
    r_source: dict[str, str]
    density: str
    timeout: float
    versions: dict[str, str]
    r_library: tuple[str, ...] = ()
    #: The name of each R expression's Python side.
    pairs: dict[str, str] = field(default_factory=dict)
    cases: int = 0
    tolerance: float | None = None
    #: Of the whole table as R gets it, if a pair uses it.
    table_sha256: str | None = None
    #: The hash of the table's file, if it is one.
    data_file: dict[str, str] = field(default_factory=dict)
    #: The hash of each file of the user's Python code.
    python_source: dict[str, str] = field(default_factory=dict)
    #: By R expression: the pair's name, tolerance, is_relative and may_refuse.
    pair_terms: dict[str, dict[str, Any]] = field(default_factory=dict)
    record: str | None = None
    replay: str | None = None
    #: Of the record that was written or replayed. None if an earlier one was left as it was.
    record_sha256: str | None = None
    #: The R expressions of the pairs that a replayed record has, and this run does not.
    not_replayed: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Findings:
    settings: ValidationSettings
    notes: tuple[str, ...]
    checks: pd.DataFrame = field(repr=False)
    cases: pd.DataFrame | None = field(default=None, repr=False)
    #: The functions in the user's sources that no comparison called directly.
    unchecked: tuple[str, ...] = ()

    @property
    def counts(self) -> dict[str, int]:
        return {status: int((self.checks["status"] == status).sum()) for status in STATUSES}

    @property
    def verdict(self) -> str:
        """``"passed"``, ``"failed"``, or ``"incomplete"`` if a comparison could not be made."""
        counts = self.counts
        if any(counts[status] for status in FAILED):
            return "failed"
        is_whole = counts["pass"] and not any(counts[status] for status in INCOMPLETE)
        return "passed" if is_whole else "incomplete"

    @property
    def passed(self) -> bool:
        """Whether every intended comparison was made, and nothing disagreed."""
        return self.verdict == "passed"

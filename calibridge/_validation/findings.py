"""The settings and tables of a cross-check, and the verdict that follows from them."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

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
    #: The hash of each file that a table was read from.
    data_file: dict[str, str] = field(default_factory=dict)
    #: The hash of each file of the user's Python code.
    python_source: dict[str, str] = field(default_factory=dict)
    #: By R expression: the pair's name and options, and whether its gaps are relative.
    pair_terms: dict[str, dict[str, Any]] = field(default_factory=dict)
    record: str | None = None
    replay: str | None = None
    #: Of the record that was written or replayed. None if an earlier one was left as it was.
    record_sha256: str | None = None
    #: The R expressions of the pairs that a replayed record has, and this run does not.
    not_replayed: tuple[str, ...] = ()
    #: The hash of each further table and constant, as R gets it.
    inputs: dict[str, str] = field(default_factory=dict)
    #: The hash of each file that the R code sourced or read by itself.
    r_files: dict[str, str] = field(default_factory=dict)
    record_rows: bool = False


@dataclass(frozen=True, eq=False)
class Findings:
    settings: ValidationSettings
    notes: tuple[str, ...]
    checks: pd.DataFrame = field(repr=False)
    cases: pd.DataFrame | None = field(default=None, repr=False)
    #: The functions in the user's sources that no comparison called directly.
    unchecked: tuple[str, ...] = ()
    #: The two tables as they are printed and saved. None if they may show the user's rows.
    without_rows: tuple[pd.DataFrame, pd.DataFrame | None] | None = field(default=None, repr=False)

    def _shared(self) -> Self:
        checks, cases = self.without_rows or (self.checks, self.cases)
        return replace(self, checks=checks, cases=cases)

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

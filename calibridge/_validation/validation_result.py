"""What `validate` returns."""

import json
from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from calibridge._report.result import Result
from calibridge._report.tidy import as_records
from calibridge._validation import validation_report
from calibridge._validation.findings import Findings, ValidationSettings


@dataclass(frozen=True, eq=False, repr=False)
class ValidationResult(Findings, Result):
    """What `validate` describes.

    Examples
    --------
    >>> result = cb.validate(cb.chapter.sim_data(seed=1), outcome="d", score="p")
    >>> list(result.frames())
    ['checks']
    """

    _kind, _title = "validation", "Does Python agree with R?"
    _tables = ("checks", "cases")
    settings: ValidationSettings  # pickles look for its class in this module

    _summary = validation_report.brief
    _report = validation_report.full
    _main_figure = validation_report.main_figure

    def __repr__(self) -> str:
        return validation_report.in_one_line(self)

    def frames(self) -> dict[str, pd.DataFrame]:
        """The tables by name, as they are saved: without your rows, unless `record_rows`."""
        return Result.frames(self._shared())

    def to_json(self) -> str:
        """Settings, counts and checks, with null for what is not a finite number."""
        summary = self._conclusions() | {"counts": self.counts, "notes": self.notes}
        found = {name: as_records(table) for name, table in self.frames().items()}
        tables = {"checks": found["checks"], "case_counts": found.get("cases", [])}
        return json.dumps(summary | asdict(self.settings) | tables, indent=1)

    def _conclusions(self) -> dict[str, Any]:
        return {"passed": self.passed, "verdict": self.verdict, "unchecked": self.unchecked}

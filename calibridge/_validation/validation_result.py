"""What `validate` returns."""

import json
from dataclasses import asdict, dataclass, field

import pandas as pd

from calibridge._report.document import Figure, Section
from calibridge._report.result import Result
from calibridge._report.tidy import as_records
from calibridge._validation import validation_report
from calibridge._validation.judging import STATUSES


@dataclass(frozen=True)
class ValidationSettings:
    outcome: str
    score: tuple[str, ...]
    rows: int
    #: Of the outcomes and then each score column, as little-endian doubles.
    data_sha256: str
    #: The hash of each of the user's files. Empty for the bundled reference.
    r_source: dict[str, str]
    density: str
    timeout: float
    versions: dict[str, str]


@dataclass(frozen=True, eq=False)
class ValidationResult(Result):
    """What `validate` describes.

    Examples
    --------
    >>> result = cb.validate(cb.chapter.sim_data(seed=1), outcome="d", score="p")
    >>> list(result.frames())
    ['checks']
    """

    _kind, _title = "validation", "Does calibridge agree with R?"
    _tables = ("checks",)
    settings: ValidationSettings
    notes: tuple[str, ...]
    checks: pd.DataFrame = field(repr=False)

    @property
    def counts(self) -> dict[str, int]:
        return {status: int((self.checks["status"] == status).sum()) for status in STATUSES}

    @property
    def passed(self) -> bool:
        """Whether something was compared, and nothing disagreed."""
        return self.counts["pass"] > 0 and not self.counts["mismatch"]

    def to_json(self) -> str:
        """Settings, counts and checks, with null for what is not a finite number."""
        rows = as_records(self.checks)
        summary = {"passed": self.passed, "counts": self.counts, "notes": self.notes}
        return json.dumps(summary | asdict(self.settings) | {"checks": rows}, indent=1)

    def _summary(self) -> list[Section]:
        return validation_report.brief(self)

    def _report(self) -> list[Section]:
        return validation_report.full(self)

    def _main_figure(self) -> Figure:
        return validation_report.main_figure(self)

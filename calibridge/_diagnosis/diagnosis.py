"""What `diagnose` returns."""

from dataclasses import dataclass
from typing import Any

from calibridge._diagnosis.topics import TOPICS
from calibridge._findings.findings import Findings
from calibridge._report.document import Section
from calibridge._report.result import Result
from calibridge._words import report
from calibridge._words.gate import check_sentences


@dataclass(frozen=True, eq=False)
class Diagnosis(Findings, Result):
    """The frames that `diagnose` describes.

    ``passed`` says whether every model is ``equivalent`` on all rows, no group's or segment's gap
    is shown to be beyond the margin, no alarm of drift stands, and loss that follows the scores is
    not ignored. It is False if there is no margin.

    Examples
    --------
    >>> found = cb.diagnose(cb.chapter.sim_data(seed=1), outcome="d", score="p")
    >>> list(found.frames())[:3]
    ['metrics', 'differences', 'tests']
    """

    _kind, _title = "diagnosis", "Are the scores calibrated?"

    @property
    def _has_figure(self) -> bool:  # type: ignore[override]
        return not self.tests.empty

    def _drawn_tables(self) -> dict[str, Any]:
        """What R's figures need beside `frames`."""
        return self._drawn

    def _conclusions(self) -> dict[str, Any]:
        return {"passed": self.passed}

    def _check(self) -> str:
        return " ".join(check_sentences(self, TOPICS))

    def _summary(self) -> list[Section]:
        return report.sections(self, TOPICS, on_page=False)

    def _report(self) -> list[Section]:
        return report.sections(self, TOPICS, on_page=True)

    _main_figure = report.main_figure

"""What `diagnose` returns."""

from dataclasses import dataclass
from typing import Any

from calibridge._diagnosis.topics import TOPICS
from calibridge._findings.features import with_points
from calibridge._findings.findings import Findings
from calibridge._findings.gate import judged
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

    _title = "Are the scores calibrated?"

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Earlier releases' pickles were not judged, and kept the figures' tables apart."""
        if "_objections" not in state:
            points, benefit = state.pop("_feature_points", {}), state.pop("_all_benefit", None)
            found = with_points(Findings(**state), points)
            found = found if benefit is None else found._with_drawn(net_benefit=benefit)
            parts = found._parts or judged(found, [topic.analysis for topic in TOPICS])
            state = vars(found) | {"passed": parts.passed, "_objections": parts._objections}
        vars(self).update(state)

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

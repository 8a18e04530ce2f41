"""What `diagnose` returns."""

import math
from dataclasses import dataclass, replace
from typing import Any

from calibridge._diagnosis.topics import TOPICS
from calibridge._findings.features import with_points
from calibridge._findings.findings import Findings, Objection, Part
from calibridge._findings.gate import judged
from calibridge._findings.regret import regret_curves
from calibridge._findings.settings import ALL_ROWS, DiagnosisSettings
from calibridge._report.document import Section
from calibridge._report.result import Result
from calibridge._tables.design_columns import of_score
from calibridge._words import report
from calibridge._words.gate import check_sentences


@dataclass(frozen=True, eq=False)
class Diagnosis(Findings, Result):
    """The frames that `diagnose` describes.

    ``passed`` says whether there is a margin or a `max_regret`, and ``objections`` is empty: every
    model is within them on all rows, no part is shown to be beyond them, and nothing else is amiss.

    Examples
    --------
    >>> found = cb.diagnose(cb.chapter.sim_data(seed=1), outcome="d", score="p")
    >>> list(found.frames())[:3]
    ['metrics', 'differences', 'tests']
    """

    _title = "Are the scores calibrated?"

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Pickles of 0.2.0 have no objections, and keep the figures' tables apart."""
        if "_feature_points" in state:
            points, benefit = state.pop("_feature_points", {}), state.pop("_all_benefit", None)
            found = with_points(Findings(**state), points)
            found = found if benefit is None else found._with_drawn(net_benefit=benefit)
            state = vars(_as_it_was_judged(found))
        vars(self).update(state)

    @property
    def _has_figure(self) -> bool:  # type: ignore[override]
        return not self.tests.empty

    def _drawn_tables(self) -> dict[str, Any]:
        """What R's figures need beside `frames`."""
        return self._drawn | ({"regret": regret_curves(self)} if self._stakes else {})

    def _conclusions(self) -> dict[str, Any]:
        return {"passed": self.passed}

    def _check(self) -> str:
        return " ".join(check_sentences(self, TOPICS))

    def _summary(self) -> list[Section]:
        return report.sections(self, TOPICS, on_page=False)

    def _report(self) -> list[Section]:
        return report.sections(self, TOPICS, on_page=True)

    _main_figure = report.main_figure


def _as_it_was_judged(found: Findings) -> Findings:
    """That release held all parts to one margin, which the settings gave in probability."""
    if (parts := found._parts) is not None:
        tests = found.tests.assign(margin=math.nan)
        kept = {"passed": parts.passed, "objections": parts.objections}
        return replace(found, tests=tests, settings=_as_given(found.settings), **kept)
    margins = {s: of_score(found.settings.margin, s) or math.nan for s in found.settings.score}
    gaps = [
        (ALL_ROWS if t.group == ALL_ROWS else "group", t.score, t.group, t.gap_lower)
        for t in found.tests.itertuples()
    ]
    if found.features is not None:
        gaps += [
            ("segment", f.score, f.gap_segment or f.segment, f.gap_lower)
            for f in found.features.itertuples()
        ]
    listed = tuple(
        Part(Objection(reason, score, part), gap / (margins[score] + 1e-300), False)
        for reason, score, part, gap in gaps
    )
    found = found if found.grades is None else found._with(grades=found.grades.assign(name=""))
    tests = found.tests.assign(margin=found.tests["score"].map(margins))
    found = replace(found, tests=tests, settings=_as_given(found.settings), _judged=listed)
    return judged(found, [topic.analysis for topic in TOPICS])


def _as_given(settings: DiagnosisSettings) -> DiagnosisSettings:
    if settings.relative_margin is not None:
        return replace(settings, margin=None)
    return replace(settings, relative_margin=settings.margin and math.inf)

"""The section of calibration curves."""

from typing import Any

from calibridge._findings.findings import Findings
from calibridge._report.document import Figure, Section
from calibridge._words.figures import drawn
from calibridge._words.topic import Topic

_MOST_CURVES = 24


def curve_section(result: Findings) -> Section:
    scores = result.settings.score
    blocks: list[Any] = [
        "A calibrated model follows the dashed diagonal. Above it the scores are too low, and "
        "below it too high. The band and the bars are 95% intervals at each score, so a short "
        "stretch may miss the diagonal by chance. The histograms show the scores of rows with and "
        "without the event, each on its own scale. O/E is observed over expected events."
    ]
    for score in scores[:_MOST_CURVES]:
        draw = drawn("calibration", result, score=score)
        description = f"Calibration curve of {score}"
        blocks.append(Figure(description, [draw], (5.2, 5.7), (0.9, 0.2, 0.55, 0.45)))
    if len(scores) > _MOST_CURVES:
        blocks.append(f"These are the first {_MOST_CURVES} of {len(scores):,} models.")
    return Section(f"Calibration curve{'s' * (len(scores) > 1)}", blocks)


def _sections(result: Findings, on_page: bool) -> list[Section]:
    return [curve_section(result)] if on_page and len(result.curves) else []


TOPIC = Topic(sections=_sections)

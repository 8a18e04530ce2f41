"""A diagnosis as a summary or a page: the finding, and then each topic's sections."""

from calibridge._errors import InputError
from calibridge._findings.findings import Findings
from calibridge._findings.settings import TOP_LABEL
from calibridge._report.document import Figure, Section
from calibridge._words import classes
from calibridge._words.figures import drawn
from calibridge._words.finding import finding
from calibridge._words.methods import methods_section
from calibridge._words.topic import Topic

_RANKS = "Not all these scores are probabilities, so only their ranking is measured."


def sections(result: Findings, topics: list[Topic], *, on_page: bool) -> list[Section]:
    topics = [topic for topic in topics if topic.analysis.applies_to(result)]
    if result.settings.classes:
        told = classes.sections(result, topics, on_page)
    else:
        told = [Section("Ranking", [_RANKS]) if result.tests.empty else finding(result, topics)]
        told += [section for topic in topics for section in topic.sections(result, on_page)]
    return [*told, methods_section(result, topics)] if on_page and len(result.tests) else told


def main_figure(result: Findings) -> Figure:
    if result.tests.empty:
        raise InputError("These scores are not probabilities, so they have no calibration curve.")
    scores = [TOP_LABEL] if result.settings.classes else result.settings.score[:3]
    panels = [drawn("calibration", result, score=score) for score in scores]
    return Figure("Calibration curves", panels, (4.4 * len(panels), 4.9), shares_axis=False)

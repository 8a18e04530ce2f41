"""A model with few score values, value by value, in words."""

from typing import Any

from calibridge._findings.findings import Findings
from calibridge._findings.grades import ANALYSIS
from calibridge._inference.paired import ALPHA
from calibridge._metrics.rounding import MOST_COARSE
from calibridge._report.document import Grid, Section, intervals, p_text
from calibridge._words.phrases import some_of
from calibridge._words.topic import Topic

_MOST_UNFOLDED = 25
_NOTE = (
    "Each interval is for its own value, and p is adjusted for their number. With so few values, "
    "smallest_margin takes the gap at each."
)


def grade_faults(result: Findings, score: str) -> list[str]:
    """A clause that names the values which fail their own tests, if any do."""
    if result.grades is None:
        return []
    off = result.grades[(result.grades["score"] == score) & (result.grades["holm_p"] < ALPHA)]
    is_low = off["observed"] > off["value"]
    ways = [
        f"scores of {some_of(map(_named, rows.itertuples()), 'values')} are too {way}"
        for way, rows in [("low", off[is_low]), ("high", off[~is_low])]
        if len(rows)
    ]
    return [", and ".join(ways)] if ways else []


def width_sentences(result: Findings, test: Any) -> list[str]:
    """Why a limit is wider than the rows alone would suggest."""
    count = 0 if result.grades is None else int(result.grades["score"].eq(test.score).sum())
    cause = (
        f"Its {count:,} values look like cells of a table, so each is judged alone, which widens "
        "the limit."
    )
    return [cause] * (count > MOST_COARSE and test.verdict != "equivalent")


def _named(grade: Any) -> str:
    return f"{grade.value:.4g}" + f" (grade {grade.name})" * bool(grade.name)


def _sections(result: Findings, on_page: bool) -> list[Section]:
    sections = []
    for score, rows in result.grades.groupby("score", sort=False):
        counts = {name: rows[name].map("{:,.0f}".format) for name in ("rows", "events")}
        texts = {"95% interval": intervals(rows), "p": list(map(p_text, rows["holm_p"]))}
        texts["value"] = list(rows["value"].map("{:.6g}".format))
        shown = [*["name"] * any(rows["name"]), "value", "rows", "events", "observed"]
        table = rows[shown].assign(**counts, **texts)
        if on_page or len(rows) <= _MOST_UNFOLDED:
            is_folded = len(rows) > _MOST_UNFOLDED
            sections.append(Section(f"Each value of {score}", [Grid.of(table), _NOTE], is_folded))
    return sections


TOPIC = Topic(analysis=ANALYSIS, sections=_sections)

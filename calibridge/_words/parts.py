"""The parts of a model against their margins, in words."""

import math
from typing import Any

import pandas as pd

from calibridge._findings.findings import Findings
from calibridge._findings.parts import ANALYSIS
from calibridge._findings.settings import ALL_ROWS
from calibridge._report.document import Grid, Section, intervals, listing
from calibridge._words.phrases import exact_percent, in_groups, some_of
from calibridge._words.topic import Topic

_MOST_NAMED = 3


def _scores(result: Findings, names: list[str]) -> str:
    if len(names) <= _MOST_NAMED:
        return f"at {listing(names)}"
    kind = "values" if all(name.startswith("score ") for name in names) else "stretches"
    return f"in {len(names):,} {kind} of the scores"


def _sections(result: Findings, on_page: bool) -> list[Section]:
    parts = [
        part
        for part in result._judged
        if (one := part.objection).score in result.settings.score
        and one.reason != ALL_ROWS
        and one.rows > 0
    ]
    if not (on_page and parts):
        return []
    rows = pd.DataFrame([part.objection for part in parts])
    table = rows[["score", "part", "rows", "expected", "observed"]].assign(
        rows=rows["rows"].map("{:,.0f}".format),
        limits=intervals(rows),
        result=[
            "beyond" if p.excess > 1 else "within" if p.is_clear else "not shown" for p in parts
        ],
    )
    note = (
        "Expected is the mean score. The limits allow for the number of parts, so that a model "
        "which is within its margin in all of them has one marked beyond under 5% of the time. "
        "One row stands for each feature's segments, and one for each run of latest periods."
    )
    blocks: list[Any] = [Grid.of(table, ["part", "result"]), note]
    return [Section("Each part against its margin", blocks, folded=True)]


def _methods(result: Findings) -> list[str]:
    if not result.settings._has_margin:
        return []
    absolute, share = result.settings._margin
    bounds = [f"{absolute:g}"] * math.isfinite(absolute)
    if math.isfinite(share):
        bounds.append(f"{exact_percent(share)} of the observed risk or of its complement")
    return [
        "Predictions counted as calibrated enough if the one-sided 95% upper limit of the mean "
        "absolute difference between predicted and true risk was below "
        f"{' and below '.join(bounds)}, and if exact binomial tests with Bonferroni's adjustment "
        "showed no part of the data to exceed its own such margin."
    ]


TOPIC = Topic(
    analysis=ANALYSIS,
    places={
        "scores": _scores,
        "grade": lambda _, names: f"in grade{'s' * (len(names) > 1)} {some_of(names, 'grades')}",
        "class": lambda _, names: f"in class{'es' * (len(names) > 1)} {some_of(names, 'classes')}",
        "group": lambda result, names: in_groups(result.settings.group, names),
        "latest": lambda _, names: f"in {some_of(names, 'spans')}",
    },
    sections=_sections,
    methods=_methods,
    told_parts=lambda parts: list(parts.settings.score),
)

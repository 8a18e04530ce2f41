"""Whether the check is passed and, if not, why."""

from collections import defaultdict
from typing import Any

from calibridge._findings.findings import Findings
from calibridge._findings.settings import ALL_ROWS
from calibridge._words.phrases import capitalised, model_name, rates_text
from calibridge._words.topic import Place, Topic

_MOST_REASONS = 6


def check_sentences(result: Findings, topics: list[Topic]) -> list[str]:
    result = result._of_parts
    if not result.settings._has_margin:
        return []
    places = {code: place for topic in topics for code, place in topic.places.items()}
    if result.passed:
        return ["The check is passed.", *_left_open(result, places)]
    reasons = _reasons(result, topics, places)
    if len(reasons) > _MOST_REASONS + 1:
        reasons[_MOST_REASONS:] = [f"and {len(reasons) - _MOST_REASONS:,} more reasons"]
    return [f"The check fails: {'; '.join(reasons)}.", *_worst(result, places)]


def _reasons(result: Findings, topics: list[Topic], places: dict[str, Place]) -> list[str]:
    wordings = {code: wording for topic in topics for code, wording in topic.reasons.items()}
    clauses = []
    for (score, code), rows in result.objections.groupby(["score", "reason"], sort=False):
        own: list[Any] = list(rows.itertuples())
        if code in wordings:
            clauses.append(wordings[code](result, own))
        elif code in places:
            where = places[code](result, [one.part for one in own])
            clauses.append(f"{model_name(score)} is beyond the margin {where}")
        else:
            clauses.append(f"{model_name(score)} is {code}")
    return list(dict.fromkeys(clauses))


def _worst(result: Findings, places: dict[str, Place]) -> list[str]:
    parts = [part for part in result._judged if part.objection.reason in places and part.excess > 1]
    if not parts:
        return []
    one = max(parts, key=lambda part: part.excess).objection
    name, where = model_name(one.score), places[one.reason](result, [one.part])
    if one.lower <= one.expected <= one.upper:
        return [capitalised(f"{name} is worst {where}, where its curve is off, but not its mean.")]
    return [capitalised(f"{name} is worst {where} {rates_text(one)}.")] * (one.rows > 0)


def _left_open(result: Findings, places: dict[str, Place]) -> list[str]:
    names = defaultdict(dict[str, None])
    for one, _, is_clear in result._judged:
        if not is_clear and one.reason != ALL_ROWS:
            names[one.reason][one.part] = None
    if not names:
        return []
    where = "; ".join(places[code](result, list(own)) for code, own in names.items())
    return [f"No part is shown to be beyond its margin. Some are too small to judge: {where}."]

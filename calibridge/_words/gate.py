"""Whether the check is passed and, if not, why."""

from collections import defaultdict
from typing import Any

from calibridge._findings.findings import Findings
from calibridge._findings.settings import ALL_ROWS
from calibridge._words.phrases import model_name, rates_text
from calibridge._words.topic import Place, Topic

_MOST_REASONS = 6


def check_sentences(result: Findings, topics: list[Topic]) -> list[str]:
    result = result._of_parts
    if not result.settings._has_gate:
        return []
    places = {code: place for topic in topics for code, place in topic.places.items()}
    if result.passed:
        return ["The check is passed.", *_left_open(result, places)]
    reasons = _reasons(result, topics, places)
    if len(reasons) > _MOST_REASONS + 1:
        reasons[_MOST_REASONS:] = [f"and {len(reasons) - _MOST_REASONS:,} more reasons"]
    return [f"The check fails: {'; '.join(reasons)}.", *_worst(result, places)]


def _reasons(result: Findings, topics: list[Topic], places: dict[str, Place]) -> list[str]:
    """One clause holds all the kinds of part in which a model is beyond the margin."""
    wordings = {code: wording for topic in topics for code, wording in topic.reasons.items()}
    clauses: dict[tuple[Any, Any], list[str]] = defaultdict(list)
    for (score, code), rows in result.objections.groupby(["score", "reason"], sort=False):
        own: list[Any] = list(rows.itertuples())
        if code in wordings:
            clauses[score, code] = [wordings[code](result, own)]
        elif code in places:
            lead = f"{model_name(score)} is beyond the margin " * (not clauses[score, None])
            clauses[score, None].append(lead + places[code](result, list(rows["part"])))
        else:
            clauses[score, code] = [f"{model_name(score)} is {code}"]
    return list(dict.fromkeys(map(", and ".join, clauses.values())))


def _worst(result: Findings, places: dict[str, Place]) -> list[str]:
    beyond = (part for part in result._judged if part.excess > 1 and part.objection.rows > 0)
    if not (parts := [part for part in beyond if part.objection.reason in places]):
        return []
    one = max(parts, key=lambda part: part.excess).objection
    lead = "That part has"
    if len(parts) > 1:
        is_unclear = len(result.settings.score) > 1 and one.reason != "class"
        whose = f" of {model_name(one.score)}" * is_unclear
        lead = f"The worst part{whose} is {places[one.reason](result, [one.part])}. It has"
    curve = ["That is near enough on average, but not all along its curve."]
    is_near = one.lower <= one.expected <= one.upper
    return [f"{lead} {one.rows:,.0f} rows, where {rates_text(one)}.", *curve * is_near]


def _left_open(result: Findings, places: dict[str, Place]) -> list[str]:
    names: dict[str, dict[str, None]] = defaultdict(dict)
    for one, _, is_clear in result._judged:
        if not is_clear and one.reason != ALL_ROWS:
            names[one.reason][one.part] = None
    if not names:
        return []
    where = "; ".join(places[code](result, list(own)) for code, own in names.items())
    why = "too small to judge" + ", or too briefly followed" * (result.follow_up is not None)
    return [f"No part is shown to be beyond its margin. Some are {why}: {where}."]

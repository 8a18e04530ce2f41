"""Whether the check is passed and, if not, why."""

from collections import defaultdict

from calibridge._findings.findings import Findings, Objection, by_group
from calibridge._words.phrases import model_name
from calibridge._words.topic import Topic

_MOST_REASONS = 6


def check_sentences(result: Findings, topics: list[Topic]) -> list[str]:
    result = result._of_parts
    settings = result.settings
    if settings.margin is None:
        return []
    if not result.passed:
        reasons = _reasons(result, topics)
        if len(reasons) > _MOST_REASONS + 1:
            reasons[_MOST_REASONS:] = [f"and {len(reasons) - _MOST_REASONS:,} more reasons"]
        return [f"The check fails: {'; '.join(reasons)}."]
    verdicts = by_group(result.tests)["verdict"]
    unproven = ["group"] * bool(verdicts.ne("equivalent").any() or settings.groups_left_out)
    unproven += ["segment of a feature"] * bool(settings.feature)
    if not unproven:
        return ["The check is passed."]
    return [
        f"The check is passed, on all rows together. No {' or '.join(unproven)} is shown to be "
        "beyond the margin, but not all are shown to be within it."
    ]


def _reasons(result: Findings, topics: list[Topic]) -> list[str]:
    """Those about gaps come first, model by model."""
    wordings = {code: wording for topic in topics for code, wording in topic.reasons.items()}
    places = {score: place for place, score in enumerate(result.tests["score"].unique())}
    alike = defaultdict(list)
    for one in sorted(
        result._objections, key=lambda o: len(places) if o.part is None else places[o.score]
    ):
        alike[one.score, one.reason].append(one)
    return [wordings.get(code, _verdict)(result, own) for (_, code), own in alike.items()]


def _verdict(result: Findings, objections: list[Objection]) -> str:
    return f"{model_name(objections[0].score)} is {objections[0].reason}"

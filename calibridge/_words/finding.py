"""What a diagnosis shows, in sentences. Each rests on a test or an interval in its tables."""

import math
from typing import Any

from calibridge._findings.findings import Findings, of_model, overall
from calibridge._findings.rows_needed import rows_to_pass
from calibridge._findings.settings import ALL_ROWS, DiagnosisSettings
from calibridge._inference.paired import ALPHA
from calibridge._inference.power import POWER
from calibridge._numerics.margin import Margin
from calibridge._report.document import Code, Section, percent
from calibridge._words.basis import basis_sentences
from calibridge._words.differences import better_sentences
from calibridge._words.gate import check_sentences
from calibridge._words.grades import grade_faults, width_sentences
from calibridge._words.phrases import (
    estimate_text,
    model_name,
    p_phrase,
    points,
)
from calibridge._words.topic import Topic
from calibridge._words.training_rows import training_sentences

#: Below this event rate, a gap of few percentage points can still be a large one.
_RARE = 0.05
#: With no margin, a limit above this, or above half the rarer class's share, says little.
_WIDE = 0.05
UNCONFIRMED = "The test allows for seeking several faults at once, and does not confirm that."
_COMPARE = "To see whether recalibrating would help, set compare_calibrators (or use --report)."


def finding(result: Findings, topics: list[Topic]) -> Section:
    paragraphs: list[list[str] | Code] = [check_sentences(result, topics)]
    better = better_sentences(result)
    for test in overall(result.tests).itertuples():
        words = [verdict_sentence(result, test), *symptoms(result, test)]
        words += size_sentences(result, test) + width_sentences(result, test)
        words += training_sentences(result, test.score)
        paragraphs.append([*words, better[test.score]] if test.score in better else words)
        for topic in topics:
            lines = topic.commands(result, test.score)
            paragraphs += [topic.sentences(result, test.score), *[Code(lines)] * bool(lines)]
        if result.calibrators is None and result.regret is None and test.verdict == "miscalibrated":
            paragraphs.append([_COMPARE])
    paragraphs += [*(topic.remarks(result) for topic in topics), basis_sentences(result)]
    return Section("Finding", [p if isinstance(p, Code) else " ".join(p) for p in paragraphs if p])


def overall_metrics(result: Findings, score: str) -> dict[str, Any]:
    return {row.metric: row for row in of_model(overall(result.metrics), score).itertuples()}


def verdict_sentence(result: Findings, test: Any) -> str:
    name, p_value = model_name(test.score), p_phrase(test.holm_p)
    if math.isnan(test.holm_p):
        return f"{name} was not tested, since there are too few independent rows or clusters."
    if test.verdict == "miscalibrated":
        return f"{name} is not calibrated ({p_value})."
    if test.verdict == "inconclusive":
        return (
            f"{name} shows no clear miscalibration ({p_value}), which is no proof of calibration."
        )
    objected = result.objections["score"]
    if len(objected) if test.score == ALL_ROWS else objected.eq(test.score).any():
        return f"{name} does not pass, though it is within the margin on all rows together."
    inexact = f", though not exactly ({p_value})" * (test.holm_p < ALPHA)
    return f"{name} is calibrated enough{inexact}."


def symptoms(result: Findings, test: Any) -> list[str]:
    """The ways in which the scores are off, where an interval leaves out the ideal."""
    found, metrics = [], overall_metrics(result, test.score)
    level, ideal = metrics.get("observed_expected"), 1
    name = "the ratio of observed to expected events"
    if level is None:
        level, ideal, name = metrics.get("calibration_intercept"), 0, "the calibration intercept"
    if level is not None and (level.lower > ideal or level.upper < ideal):
        way = "low" if level.lower > ideal else "high"
        found.append((f"too {way} on average", f"{name} is {estimate_text(level, ideal)}"))
    slope = metrics.get("calibration_slope")
    if slope is not None and (slope.lower > 1 or slope.upper < 1):
        way = "not extreme enough (too close together)"
        if slope.upper < 0:
            way = "the wrong way round, falling as the event rate rises"
        elif slope.upper < 1:
            way = "too extreme (too far apart)"
        found.append((way, f"the calibration slope is {estimate_text(slope, 1)}"))
    by_value = grade_faults(result, test.score)
    if not test.holm_p < ALPHA:
        # Of several intervals, one leaves out its ideal by chance more often than the test fails.
        hints = [*(f"its scores are {way}: {why}" for way, why in found), *by_value]
        alone = [f"Taken alone, one interval suggests that {hint}." for hint in hints]
        return alone + [UNCONFIRMED] * bool(alone)
    if not (found or by_value) and all(
        row is not None and row.lower <= row.upper for row in (level, slope)
    ):
        return ["Neither a shift nor a wrong slope is clear, so see where its curve bends."]
    starts = "Its scores are", "They are also"
    ways = zip(starts, found, strict=False)
    words = [f"{start} {way}: {why}." for start, (way, why) in ways]
    if ideal == 1 and level is not None and level.lower < 0.02 and 0.005 < level.upper < 0.05:
        words.append("If the scores are per cent, divide them by 100.")
    return words + [f"Value by value, {faults}." for faults in by_value]


def size_sentences(result: Findings, test: Any) -> list[str]:
    limit, settings = test.smallest_margin, result.settings
    margin, rate = test.margin, settings._rate_of(test.score)
    if math.isnan(limit):
        return ["These rows cannot show whether it is within your margin."] * settings._has_margin
    is_narrowed = _is_narrowed(margin, settings._margin, rate)
    is_rare = 0 < rate < _RARE and not is_narrowed
    share = f", {percent(limit / rate, up=True)}% of the event rate" if is_rare else ""
    gap = (
        "With 95% confidence, the average gap between its scores and the event rate is at most "
        f"{percent(limit, up=True)} percentage points{share} (smallest_margin)."
    )
    least = f"It is at least {percent(test.gap_lower)}"
    if test.verdict == "inconclusive":  # as with five clusters, whose p is never below 1 in 16
        least = f"The test cannot confirm it, but the lower limit is {percent(test.gap_lower)}"
    if not settings._has_margin:
        aim = min(_WIDE, rate / 2, (1 - rate) / 2)
        if test.gap_lower > (0 if test.verdict == "miscalibrated" else aim):
            return [gap, f"{least}."]
        if test.verdict == "miscalibrated" or limit <= aim:
            return [gap]
        more = _more_rows(
            result, test, Margin(aim, math.inf), f"narrow it to {percent(aim)} points"
        )
        return [gap, "That limit is too wide to mean much.", *more]
    yours = _margin_text(settings, margin, rate)
    if test.verdict == "equivalent":
        return [gap, f"That is within {yours}."]
    if limit < margin:
        return [
            gap,
            f"That is below {yours}, but the true rate, and so the margin, may be smaller.",
        ]
    if test.gap_lower > margin and result._of_parts._wholes[test.score].excess > 1:
        return [gap, f"{least}, which is beyond {yours}."]
    if any(p.excess > 1 and p.objection.score == test.score for p in result._of_parts._judged):
        return [gap, f"That average is not shown to be within {yours}."]  # more rows are no cure
    bound = Margin(margin, math.inf) if is_narrowed else settings._margin
    if test.verdict == "inconclusive":
        more = _more_rows(result, test, bound, "show it")
        return [gap, f"That limit is too wide to show that it is within {yours}.", *more]
    middle, level = (test.gap_lower + limit) / 2, overall_metrics(result, test.score)
    is_high = "observed_expected" in level and level["observed_expected"].value < 1
    signed = -middle if is_high else middle
    more = _more_rows(result, test, bound, "show that it is within", signed)
    return [gap, f"So it is not shown to be within {yours}, nor beyond it.", *more]


def _is_narrowed(margin: float, bound: Margin, rate: float) -> bool:
    """Whether leaving out the scores of 0 or 1 made the margin less than all rows would."""
    return bool(margin < 0.999 * bound.at(rate))


def _margin_text(settings: DiagnosisSettings, margin: float, rate: float) -> str:
    size = f"margin of {points(margin)}"
    if margin == settings.margin:
        return f"your {size}"
    share = f"{100 * settings._margin.share:g}% of the {'non-' * (rate > 0.5)}event rate"
    share += ", without the scores of 0 or 1" * _is_narrowed(margin, settings._margin, rate)
    if settings.relative_margin is None:
        return f"the {size} ({share}, as relative_margin was not given)"
    return f"your {size} ({share})"


def _more_rows(result: Findings, test: Any, aim: Margin, effect: str, gap: float = 0) -> list[str]:
    population = (result._populations or {}).get(test.score)
    if population is None or (rows := rows_to_pass(result, population, test, aim, gap)) is None:
        return []
    truth = f"the true gap is {percent(abs(gap))} points" if gap else "it is calibrated"
    size, clusters = f"{rows:,} such rows", result.settings.clusters
    if clusters:
        size = (
            f"{float(f'{clusters * rows / test.rows:.3g}'):,.0f} such clusters, or {rows:,} rows,"
        )
    return [f"About {size} would {effect}, with {POWER:.0%} power, if {truth}."]

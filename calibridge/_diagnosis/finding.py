"""What a diagnosis shows, in sentences. Each rests on a test or an interval in its tables."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import ndtri

from calibridge._diagnosis.advice import advice_sentences
from calibridge._diagnosis.basis import basis_sentences
from calibridge._diagnosis.diagnosis_settings import ALL_ROWS
from calibridge._diagnosis.feature_report import feature_sentences, passed_over_sentences
from calibridge._diagnosis.gate import check_sentences
from calibridge._diagnosis.grades import grade_faults
from calibridge._diagnosis.group_finding import group_sentences
from calibridge._diagnosis.periods import drift_sentences
from calibridge._diagnosis.phrases import model_name, p_phrase, percent, some_of
from calibridge._diagnosis.training_rows import fitted_here
from calibridge._inference.paired import ALPHA
from calibridge._report.document import Section
from calibridge._report.tidy import where
from calibridge._tables.design_columns import of_score

if TYPE_CHECKING:
    from calibridge._diagnosis.diagnosis import Diagnosis

#: Below this event rate, a gap of few percentage points can still be a large one.
_RARE = 0.05
#: With no margin, a limit above this, or above half the rarer class's share, says little.
_WIDE = 0.05


def finding(result: Diagnosis) -> Section:
    paragraphs, better = [check_sentences(result)], dict[str, list[str]]()
    for rivals in result.settings._design.by_horizon(result.settings.score).values():
        better |= _better(result, rivals)
    fitted = fitted_here(result.metrics, of_classes=False)
    for test in result.tests[result.tests["group"] == ALL_ROWS].itertuples():
        metrics = overall_metrics(result, test.score)
        words = [
            verdict_sentence(test),
            *symptoms(result, metrics, test),
            *size_sentences(result, test),
        ]
        paragraphs += [
            [*words, *filter(None, [fitted.get(test.score)]), *better.get(test.score, [])],
            group_sentences(result, test.score),
            feature_sentences(result, test.score),
            drift_sentences(result, test.score),
            advice_sentences(result, test),
        ]
    paragraphs += [passed_over_sentences(result), basis_sentences(result)]
    return Section("Finding", [" ".join(sentences) for sentences in paragraphs if sentences])


def overall_metrics(result: Diagnosis, score: str) -> dict[str, Any]:
    table = result.metrics
    table = table[(table["score"] == score) & (table["group"] == ALL_ROWS)]
    return {row.metric: row for row in table.itertuples()}


def verdict_sentence(test: Any) -> str:
    name, p_value = model_name(test.score), p_phrase(test.holm_p)
    if math.isnan(test.holm_p):
        return f"{name} was not tested, since there are too few independent rows or clusters."
    if test.verdict == "miscalibrated":
        return f"{name} is not calibrated ({p_value})."
    if test.verdict == "inconclusive":
        return (
            f"{name} shows no clear miscalibration ({p_value}), which is no proof of calibration."
        )
    inexact = f", though not exactly ({p_value})" * (test.holm_p < ALPHA)
    return f"{name} is calibrated enough{inexact}."


def _estimate(row: Any, ideal: int) -> str:
    """With enough decimals to tell each limit from the ideal."""
    decimals = 2
    while decimals < 6 and ideal in (round(row.lower, decimals), round(row.upper, decimals)):
        decimals += 1
    value, lower, upper = (f"{x:z.{decimals}f}" for x in (row.value, row.lower, row.upper))
    return f"{value} (95% interval {lower} to {upper})"


def symptoms(result: Diagnosis, metrics: dict[str, Any], test: Any) -> list[str]:
    """The ways in which the scores are off, where an interval leaves out the ideal."""
    found = []
    level, ideal = metrics.get("observed_expected"), 1
    name = "the ratio of observed to expected events"
    if level is None:
        level, ideal, name = metrics.get("calibration_intercept"), 0, "the calibration intercept"
    if level is not None and (level.lower > ideal or level.upper < ideal):
        way = "low" if level.lower > ideal else "high"
        found.append((f"too {way} on average", f"{name} is {_estimate(level, ideal)}"))
    slope = metrics.get("calibration_slope")
    if slope is not None and (slope.lower > 1 or slope.upper < 1):
        way = "too cautious (too close together)"
        if slope.upper < 0:
            way = "the wrong way round, falling as the event rate rises"
        elif slope.upper < 1:
            way = "too extreme (too far apart)"
        found.append((way, f"the calibration slope is {_estimate(slope, 1)}"))
    by_value = grade_faults(result, test.score)
    if not test.holm_p < ALPHA:
        # Of several intervals, one leaves out its ideal by chance more often than the test fails.
        hints = [*(f"its scores are {way}: {why}" for way, why in found), *by_value]
        return [f"There is only a hint that {hint}." for hint in hints]
    if not (found or by_value) and all(
        row is not None and row.lower <= row.upper for row in (level, slope)
    ):
        return ["Neither a shift nor a wrong slope is clear, so see where its curve bends."]
    starts = "Its scores are", "They are also"
    ways = zip(starts, found, strict=False)
    words = [f"{start} {way}: {why}." for start, (way, why) in ways]
    return words + [f"Value by value, {faults}." for faults in by_value]


def size_sentences(result: Diagnosis, test: Any) -> list[str]:
    limit, settings, table = test.smallest_margin, result.settings, result.follow_up
    # More rows would not narrow this part of the limit.
    fixed = 0 if table is None else table["unreached"][table["score"] == test.score].item()
    margin, rate = of_score(settings.margin, test.score), settings._rate_of(test.score)
    if math.isnan(limit):
        return ["These rows cannot show whether it is within your margin."] * (margin is not None)
    share = f", {percent(limit / rate, up=True)}% of the event rate" if 0 < rate < _RARE else ""
    gap = (
        "With 95% confidence, the average gap between its scores and the event rate is at most "
        f"{percent(limit, up=True)} percentage points{share} (smallest_margin)."
    )
    least = f"It is at least {percent(test.gap_lower)}"
    if test.verdict == "inconclusive":  # as with five clusters, whose p is never below 1 in 16
        least = f"The test cannot confirm it, but the lower limit is {percent(test.gap_lower)}"
    if margin is None:
        aim = min(_WIDE, rate / 2, (1 - rate) / 2)
        if test.gap_lower > (0 if test.verdict == "miscalibrated" else aim):
            return [gap, f"{least}."]
        if test.verdict == "miscalibrated" or limit <= aim:
            return [gap]
        effect = f"would narrow it to {percent(aim)} points"
        more = _more_rows(test, (aim - fixed) / (limit - fixed or 1), effect)
        return [gap, "That limit is too wide to mean much.", *more]
    points = np.format_float_positional(100 * margin, 3, fractional=False, trim="-")
    yours = f"your margin of {points} percentage point{'s' * (points != '1')}"
    if settings.relative_margin is not None:
        yours += f" ({100 * settings.relative_margin:g}% of the event rate)"
    if test.verdict == "equivalent":
        return [gap, f"That is within {yours}."]
    if test.gap_lower > margin:
        return [gap, f"{least}, which is beyond {yours}."]
    if test.verdict == "inconclusive":
        effect = "would show it, if it is calibrated"
        more = _more_rows(test, (margin - fixed) / (limit - fixed or 1), effect)
        return [gap, f"That limit is too wide to show that it is within {yours}.", *more]
    middle = (test.gap_lower + limit) / 2
    narrowing = abs(margin - middle) / (limit - middle)
    # So near the margin, the answer would rest on noise.
    more = _more_rows(test, narrowing, "might settle it") * (narrowing > 0.3)
    return [gap, f"So it is not shown to be within {yours}, nor beyond it.", *more]


def _more_rows(test: Any, narrowing: float, effect: str) -> list[str]:
    """Noise falls with the root of the rows, if they come in clusters like these.

    That would leave an even chance. For a single mean, twice as many give nine chances in ten.
    """
    if not narrowing > 1e-6:
        return []
    rows = 2 * test.rows / narrowing**2
    unit = 10 ** math.floor(math.log10(rows) - 1)
    return [f"About {math.ceil(rows / unit) * unit:,.0f} such rows {effect}."]


def _better(result: Diagnosis, rivals: tuple[str, ...]) -> dict[str, list[str]]:
    """For the model of least Brier score, those that it beats, allowing for the number of pairs."""
    pairs, scores = (
        table[where(table, group=ALL_ROWS, metric="brier") & table["score"].isin(rivals)]
        for table in (result.differences, result.metrics)
    )
    if pairs["lower"].isna().all():
        return {}
    best = scores["score"].iloc[scores["value"].argmin()]
    half_width = (
        (pairs["upper"] - pairs["lower"]) / 2 * ndtri(ALPHA / 2 / len(pairs)) / ndtri(ALPHA / 2)
    )
    shown = pairs[pairs["value"].abs() > half_width]
    beaten = [*shown["less"][shown["score"] == best], *shown["score"][shown["less"] == best]]
    if not beaten:
        return {best: ["Its Brier score is the lowest, but not clearly so."]}
    others = some_of(map(model_name, beaten), "models")
    return {best: [f"By the Brier score, {model_name(best)} is better than {others}."]}

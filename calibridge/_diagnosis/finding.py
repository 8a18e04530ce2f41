"""What a diagnosis shows, in sentences. Each rests on a test or an interval in its tables."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from calibridge._diagnosis.diagnosis_settings import ALL_ROWS, DiagnosisSettings
from calibridge._diagnosis.periods import drift_sentences
from calibridge._inference.paired import ALPHA
from calibridge._report.document import Section, listing, p_text

if TYPE_CHECKING:
    from calibridge._diagnosis.diagnosis import Diagnosis

_MOST_NAMED = 10
#: Below this event rate, a gap of few percentage points can still be a large one.
_RARE = 0.05


def finding(result: Diagnosis) -> Section:
    paragraphs = []
    for test in result.tests[result.tests["group"] == ALL_ROWS].itertuples():
        metrics = _overall(result, test.score)
        paragraphs += [
            [_verdict(test), *_symptoms(metrics, test)],
            _size(metrics, test, result.settings),
            _groups(result, test.score),
            drift_sentences(result, test.score),
            _advice(result, test),
        ]
    paragraphs.append(_basis(result))
    return Section("Finding", [" ".join(sentences) for sentences in paragraphs if sentences])


def _overall(result: Diagnosis, score: str) -> dict[str, Any]:
    table = result.metrics
    table = table[(table["score"] == score) & (table["group"] == ALL_ROWS)]
    return {row.metric: row for row in table.itertuples()}


def _percent(share: float, *, up: bool = False) -> str:
    """A share in hundredths, to two digits however small. An upper limit is rounded up."""
    if not 1e-12 < share < math.inf:
        return f"{100 * share:z.0f}"
    decimals = max(1 - math.floor(math.log10(100 * share)), 0)
    scaled = 100 * share * 10**decimals
    return f"{(math.ceil(scaled - 1e-9) if up else scaled) / 10**decimals:.{decimals}f}"


def _verdict(test: Any) -> str:
    if math.isnan(test.holm_p):
        return f"{test.score} was not tested, since there are too few independent rows or clusters."
    p_value = "p < 0.001" if test.holm_p < 0.001 else f"p = {p_text(test.holm_p)}"
    if test.holm_p >= ALPHA:
        caveat = " That is no proof of calibration." * (test.verdict != "equivalent")
        return f"{test.score} shows no clear miscalibration ({p_value}).{caveat}"
    if test.verdict == "equivalent":
        return f"{test.score} is not exactly calibrated ({p_value}), but is within your margin."
    return f"{test.score} is not calibrated ({p_value})."


def _estimate(row: Any, ideal: int) -> str:
    """With enough decimals to tell each limit from the ideal."""
    decimals = 2
    while decimals < 6 and ideal in (round(row.lower, decimals), round(row.upper, decimals)):
        decimals += 1
    value, lower, upper = (f"{x:z.{decimals}f}" for x in (row.value, row.lower, row.upper))
    return f"{value} (95% interval {lower} to {upper})"


def _symptoms(metrics: dict[str, Any], test: Any) -> list[str]:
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
    if not test.holm_p < ALPHA:
        # Of several intervals, one leaves out its ideal by chance more often than the test fails.
        return [f"There is only a hint that its scores are {way}: {why}." for way, why in found]
    if not found and all(row is not None and row.lower <= row.upper for row in (level, slope)):
        return ["Neither a shift nor a wrong slope is clear, so see where its curve bends."]
    starts = "Its scores are", "They are also"
    return [f"{start} {way}: {why}." for start, (way, why) in zip(starts, found, strict=False)]


def _size(metrics: dict[str, Any], test: Any, settings: DiagnosisSettings) -> list[str]:
    ici, limit, margin = metrics.get("ici"), test.smallest_margin, settings.margin
    if math.isnan(limit):
        return ["These rows cannot show whether it is within your margin."] * (margin is not None)
    gap, words = "the average gap between its scores and the event rate (ici)", []
    # An estimate above its own upper limit is noise, or a loess that strays.
    if ici is not None and ici.value <= limit:
        words.append(f"In these rows, {gap} is {_percent(ici.value)} percentage points.")
        gap = "the true gap"
    words.append(
        f"With 95% confidence, {gap} is at most {_percent(limit, up=True)} percentage points "
        "(smallest_margin)."
    )
    if 0 < (rate := settings.event_rate) < _RARE:
        words.append(f"That is {_percent(limit / rate)}% of the event rate itself.")
    if margin is None and 0 < rate < limit:  # nobody would call such a gap small enough
        return words
    if margin is None:
        return [*words, "If a gap of that size would not matter to you, it is calibrated enough."]
    points = np.format_float_positional(100 * margin, 10, fractional=False, trim="-")
    yours = f"your margin of {points} percentage point{'s' * (points != '1')}"
    if test.verdict == "equivalent":
        return [*words, f"The limit is below {yours}, so {test.score} is calibrated enough."]
    if ici is not None and ici.lower > margin:
        return [*words, f"The gap's whole interval is above {yours}, so it is too large."]
    return [*words, f"So {test.score} is not shown to be within {yours}."]


def _named(tests: pd.DataFrame) -> str:
    names = list(tests.sort_values("p_value", kind="stable")["group"])
    if len(names) > _MOST_NAMED + 1:
        names[_MOST_NAMED:] = [f"{len(names) - _MOST_NAMED:,} other groups"]
    return listing(names)


def _groups(result: Diagnosis, score: str) -> list[str]:
    settings, tests = result.settings, result.tests
    tests = tests[(tests["score"] == score) & (tests["group"] != ALL_ROWS)]
    if tests.empty:
        return []
    by, tested = f"By {settings.group},", tests[tests["holm_p"].notna()]
    if tested.empty:
        curves = result.curves
        if curves["curve"][curves["group"] != ALL_ROWS].eq("smooth").any():
            return [f"{by} no group has enough independent rows or clusters for a test."]
        return [
            f"{by} the {len(tests):,} groups were not tested; to test so many, set n_resamples."
        ]
    off, within = tested["holm_p"] < ALPHA, tested["verdict"] == "equivalent"
    words = [f"{by} no group shows clear miscalibration of {score}."]
    if off.any():
        words = [f"{by} {score} is miscalibrated in {_named(tested[off])}."]
        words += _group_levels(result, score, tested[off])
        words.append("To recalibrate each group separately, fit with group (--group).")
    if settings.margin is not None:
        where = _named(tested[within]) if within.any() else "no group"
        where = "every group tested" if within.all() else where
        words.append(f"{score} is shown to be within your margin in {where}.")
    if len(tested) < len(tests):
        words.append(f"There is too little data to test {_named(tests[tests['holm_p'].isna()])}.")
    return words


def _group_levels(result: Diagnosis, score: str, off: pd.DataFrame) -> list[str]:
    table = result.metrics
    ratios = table[(table["score"] == score) & (table["metric"] == "observed_expected")]
    ways = [
        f"too {way} on average in {_named(groups)}"
        for way, shown in [("low", ratios["lower"] > 1), ("high", ratios["upper"] < 1)]
        if len(groups := off[off["group"].isin(ratios["group"][shown])])
    ]
    return [f"Its scores are {', and '.join(ways)}."] if ways else []


def _gain(after: float, change: float, lower: float, upper: float) -> str:
    """Also as a share of the loss before, since with rare events the loss itself is tiny."""
    decimals = max(1 - math.floor(math.log10(-change)), -math.floor(math.log10(-upper)), 2)
    gain, least, most = (f"{-x:.{decimals}f}" for x in (change, upper, lower))
    return f"{_percent(-change / (after - change))}% ({gain}; 95% interval {least} to {most})"


def _advice(result: Diagnosis, test: Any) -> list[str]:
    if result.calibrators is None:
        ask = "To see whether recalibrating would help, set compare_calibrators (or use --report)."
        return [ask] * (test.verdict == "miscalibrated")
    table = result.calibrators[result.calibrators["score"] == test.score]
    if not table["advised"].any():
        return ["No calibrator is advised, since the default could not be fitted to these rows."]
    fix = next(table[table["advised"]].itertuples())
    changes = {
        "Brier score": (fix.brier, fix.brier_change, fix.lower, fix.upper),
        "log loss": (fix.log_loss, fix.log_loss_change, fix.log_loss_lower, fix.log_loss_upper),
    }
    gains = [
        f"the {loss} by {_gain(*numbers)}" for loss, numbers in changes.items() if numbers[-1] < 0
    ]
    harms = [f"the {loss}" for loss, (*_, lower, _) in changes.items() if lower > 0]
    if gains and not harms:
        return [
            f"Recalibrating is shown to help. The advised calibrator is {fix.method}: in "
            f"cross-validation it lowered {listing(gains)}.",
            f"To use it, fit with that method (--method {fix.method}).",
        ]
    if harms:
        effect = f"raised {listing(harms)}" + (f", but lowered {listing(gains)}" if gains else "")
    elif math.isnan(fix.upper):
        effect = "could not be judged on so few cases"
    else:
        effect = "did not clearly lower the Brier score or the log loss"
    words = [
        f"Recalibrating is not shown to help. If you do it, {fix.method} is advised, but in "
        f"cross-validation it {effect}."
    ]
    rivals = table[~table["advised"] & ((table["upper"] < 0) | (table["log_loss_upper"] < 0))]
    if len(rivals):
        words.append(
            f"A gain is seen with {listing(rivals['method'])}, but among so many calibrators "
            "that can be chance."
        )
    return words


def _merging(result: Diagnosis) -> list[str]:
    table = result.metrics
    rough = [*table["metric"][table["pooled"]].unique(), "the curves", "tests", "intervals"]
    return [
        "The table was streamed, and scores within 0.004 of each other in log-odds were pooled. "
        f"So {listing(rough)} are close to those of the single rows, but not exact.",
        *["Differences between models have no intervals."] * (len(result.settings.score) > 1),
    ]


def _basis(result: Diagnosis) -> list[str]:
    """The rows, and how they were taken to be sampled."""
    settings, tests = result.settings, result.tests
    rows, events = tests[["rows", "events"]].iloc[0]
    rate = settings.event_rate
    share = f"{rate:.1%}" if 0.01 <= rate <= 0.99 else f"{_percent(rate)}%"
    if 0.99 < rate < 1:
        share = f"{100 - float(_percent(1 - rate)):.10g}%"
    is_plain = settings.sampling_weight is None and settings.follow_up is None
    counted = f", weighted by {settings.weight}" if settings.weight else ""
    by = "" if settings.horizon is None else f", by {settings.follow_up} = {settings.horizon:g}"
    words = [
        f"This rests on {rows:,.0f} rows{counted}, "
        f"of which {events:,.0f}{f' ({share})' * is_plain} {'has' if events == 1 else 'have'} "
        f"the event, {settings.outcome} = {settings.event}{by}."
    ]
    if settings.weight and settings.has_fractions:
        words.append(
            f"Since {settings.weight} holds fractions, tests and intervals take it as a sampling "
            "weight."
        )
    elif settings.weight:
        words.append(
            f"{settings.weight} is taken as a frequency: a row of weight 3 counts as three cases. "
            "If it is a survey or downsampling weight, the tests and intervals are too sure: name "
            "it as sampling_weight (--sampling-weight)."
        )
    if settings.sampling_weight:
        words.append(f"Rows are weighted by the sampling weight {settings.sampling_weight}.")
    if settings.follow_up:
        words.append(
            "Kaplan-Meier weights allow for rows censored before then, taking censoring as "
            "unrelated to risk, with no competing event."
        )
    if not is_plain:
        words.append(f"So weighted, the event rate is {share}.")
    if settings.cluster:
        words.append(
            f"Tests and intervals allow for dependence within the {settings.clusters:,} "
            f"cluster{'s' * (settings.clusters != 1)} of {listing(settings.cluster)}."
        )
    else:
        words.append(
            "Rows are taken as independent; if several come from one person or site, name that "
            "column as cluster (--cluster)."
        )
    if settings.stream:
        words += _merging(result)
    families = ["among the models"] * (len(settings.score) > 1)
    families += ["among all tests in groups"] * bool(
        tests["holm_p"][tests["group"] != ALL_ROWS].count() > 1
    )
    if families:
        words.append(f"The p-values are Holm-adjusted {listing(families)}.")
    return words

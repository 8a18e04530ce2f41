"""What a paper reports of follow-up: the table, its sentences, and its section."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import pandas as pd

from calibridge._diagnosis.phrases import model_name, p_phrase, share_text, some_of
from calibridge._inference.metric_intervals import MetricIntervals
from calibridge._inference.paired import ALPHA
from calibridge._metrics.sample import Sample
from calibridge._report.document import Grid, Section, intervals, listing
from calibridge._rows.checks import count
from calibridge._rows.sampling import DEPENDENT_CENSORING, Sampling

if TYPE_CHECKING:
    from calibridge._diagnosis.diagnosis import Diagnosis

_WORTH_SAYING = 0.01
_COUNTS = {
    "events": "events",
    "competing": "competing events",
    "lost": "lost",
    "at_risk": "still at risk",
}


def follow_up_table(
    rivals: dict[tuple[str, ...], Sampling], samples: dict[str, Sample], *, are_risks: bool
) -> pd.DataFrame:
    table = []
    for scores, sampling in rivals.items():
        first = samples[scores[0]]
        shared = {"horizon": sampling.horizon, **sampling.census(), "observed": first.cohort.risk}
        shared |= MetricIntervals(first).of_risk()._asdict()
        weights = {"censoring": sampling.censoring, "loss_p_value": sampling.loss_p_value}
        weights["unreached"] = first.cohort.follow_up.positivity_violation
        for score in scores:
            cohort = samples[score].cohort
            mean, spread = cohort.design.mean(cohort.scores * (1 if are_risks else math.nan))
            half_width = spread.half_width() if cohort.has_enough_units else math.nan
            limits = {
                "expected_lower": max(mean - half_width, 0),
                "expected_upper": min(mean + half_width, 1),
            }
            table.append({"score": score, **shared, "expected": mean, **limits, **weights})
    return pd.DataFrame(table)


def horizons(result: Diagnosis) -> list[tuple[Any, str]]:
    """A row of the table for each, and the words for it."""
    if (table := result.follow_up) is None:
        return []
    found, is_alone = [], table["horizon"].nunique() == 1
    for horizon, rows in table.groupby("horizon", sort=False):
        scores = "" if is_alone else f" ({some_of(map(model_name, rows['score']), 'models')})"
        found.append((next(rows.itertuples()), result.settings._when(horizon) + scores))
    return found


def competing_text(result: Diagnosis) -> str:
    return f"{result.settings.outcome} = {listing(map(str, result.settings.competing), 'or')}"


def loss_sentences(row: Any) -> list[str]:
    """Which weights were used at one horizon, and why."""
    if not row.lost:
        return ["No row was lost before then."]
    lost, p_value = f"the {count(row.lost, 'row')} lost before then", p_phrase(row.loss_p_value)
    if row.censoring == "score":
        unreached = (
            f"No known row stands for {row.unreached:.0%} of the rows, so smallest_margin counts "
            "those as wholly wrong."
        )
        shown = "follows" if row.loss_p_value < ALPHA else "is not shown to follow"
        return [
            f"Loss to follow-up {shown} the scores ({p_value}). Weights from a model of loss given "
            f"the scores allow for {lost}, though not for loss that depends on anything else.",
            *[unreached] * (row.unreached > _WORTH_SAYING),
        ]
    words = [f"Kaplan-Meier weights allow for {lost}, taking censoring as independent of risk."]
    if row.loss_p_value < ALPHA:
        follows = "follows" if row.loss_p_value < DEPENDENT_CENSORING else "may follow"
        words.append(
            f"But loss {follows} the scores ({p_value}), which would bias these results. To allow "
            "for that, set censoring (--censoring) to score."
        )
    return words


def follow_up_sentences(result: Diagnosis) -> list[str]:
    """They go on from the number of events by the first horizon."""
    settings, words = result.settings, list[str]()
    for row, when in horizons(result):
        words += [f"By {when}, there are {count(row.events, 'event')}."] * bool(words)
        words += [*loss_sentences(row), f"The observed risk is {share_text(row.observed)}."]
    if settings.competing:
        name = f"competing event, {competing_text(result)}"
        is_seen = any(row.competing for row, _ in horizons(result))
        return [*words, f"A {name}, is a known non-event." if is_seen else f"None had a {name}."]
    advice = (
        "If another event can rule this one out, as death from another cause does, name it as "
        "competing (--competing): taken as censoring, it inflates the observed risk."
    )
    return [*words, advice] if words else []


def follow_up_sections(result: Diagnosis) -> list[Section]:
    if (table := result.follow_up) is None:
        return []
    table = table.assign(horizon=table["horizon"].map("{:g}".format))
    each, median = table.drop_duplicates("horizon"), table["median_follow_up"].iloc[0]
    counts = {title: each[name].map("{:,.0f}".format) for name, title in _COUNTS.items()}
    risks = table[["score", "horizon", "observed"]].assign(observed_limits=intervals(table))
    risks = risks.assign(expected=table["expected"], limits=intervals(table, "expected_"))
    risks = risks.set_axis([*risks.columns[:3], "95% interval", "expected", "95% interval"], axis=1)
    unit = result.settings.time_unit or ""
    length = "is not reached" if math.isnan(median) else f"is {median:.4g} {unit}".rstrip()
    blocks: list[Any] = [
        f"The median follow-up ({result.settings.follow_up}), by the reverse Kaplan-Meier method, "
        f"{length}. At the horizon, each row is one of these:",
        Grid.of(each[["horizon"]].assign(**counts, censoring=each["censoring"]), ["censoring"]),
        Grid.of(risks),
    ]
    return [Section("Follow-up and risk", blocks)]

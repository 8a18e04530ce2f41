"""What a paper reports of follow-up, in words."""

import math
from typing import Any

from calibridge._findings.findings import Findings
from calibridge._findings.follow_up import ANALYSIS
from calibridge._inference.paired import ALPHA
from calibridge._report.document import Grid, Section, intervals, listing
from calibridge._rows.censoring_bias import DEPENDENT_OUTCOMES, HARMLESS_BIAS
from calibridge._rows.censoring_strata import FEW_CASES, SMALL_SHARE
from calibridge._rows.checks import count
from calibridge._rows.sampling import CLEAR_DEPENDENCE, DEPENDENT_CENSORING
from calibridge._words.phrases import model_name, p_phrase, share_text, some_of
from calibridge._words.topic import Topic

_WORTH_SAYING = 0.01
_COUNTS = {
    "events": "events",
    "competing": "competing events",
    "lost": "lost",
    "at_risk": "still at risk",
}


def horizons(result: Findings) -> list[tuple[Any, str]]:
    """A row of the table for each, and the words for it."""
    if (table := result.follow_up) is None:
        return []
    found, is_alone = [], table["horizon"].nunique() == 1
    for horizon, rows in table.groupby("horizon", sort=False):
        scores = "" if is_alone else f" ({some_of(map(model_name, rows['score']), 'models')})"
        found.append((next(rows.itertuples()), result.settings._when(horizon) + scores))
    return found


def _competing_text(result: Findings) -> str:
    return f"{result.settings.outcome} = {listing(map(str, result.settings.competing), 'or')}"


def _within(result: Findings) -> str:
    settings = result.settings
    strata = ["group"] * (settings.group is not None)
    strata += [f"stratum of {name}" for name in settings.censored_within]
    return f" within each {listing(strata)}" if strata else ""


def _unreached_sentences(row: Any, within: str) -> list[str]:
    others = (
        "The test leaves out any group that stops short, and other estimates may be biased. An "
        "earlier horizon would reach more."
    )
    words = [
        f"No known row stands for {row.unreached:.0%} of the rows, so smallest_margin counts those "
        "as wholly wrong.",
        *[others] * bool(within),
    ]
    return words * (row.unreached > _WORTH_SAYING)


def _censoring_sentences(row: Any, within: str) -> list[str]:
    """Which weights were used at one horizon, and why."""
    if not row.lost:
        return ["No row was lost before then."]
    lost, p_value = f"the {count(row.lost, 'row')} lost before then", p_phrase(row.loss_p_value)
    if row.censoring == "score":
        shown = "follows" if row.loss_p_value < ALPHA else "is not shown to follow"
        return [
            f"Loss to follow-up {shown} the scores ({p_value}). Weights from a model of loss given "
            f"the scores{within} allow for {lost}, though not for loss that depends on anything "
            "else."
        ]
    words = [
        f"Kaplan-Meier weights{within} allow for {lost}, taking censoring as independent of risk."
    ]
    if row.loss_p_value < DEPENDENT_CENSORING:  # the user has overruled it
        words.append(
            f"But loss follows the scores ({p_value}), which would bias these results. To allow "
            "for that, set censoring (--censoring) to score."
        )
    return words


def follow_up_sentences(result: Findings) -> list[str]:
    """They go on from the number of events by the first horizon."""
    settings, within, words = result.settings, _within(result), list[str]()
    for row, when in horizons(result):
        words += [f"By {when}, there are {count(row.events, 'event')}."] * bool(words)
        words += [*_censoring_sentences(row, within), *_unreached_sentences(row, within)]
        words.append(f"The observed risk is {share_text(row.observed)}.")
    if settings.censored_within:
        words.append(
            f"Loss differs by {listing(settings.censored_within)}, so one curve of loss for all "
            "rows could be biased."
        )
    if settings.competing:
        name = f"competing event, {_competing_text(result)}"
        is_seen = any(row.competing for row, _ in horizons(result))
        return [*words, f"A {name}, is a known non-event." if is_seen else f"None had a {name}."]
    advice = (
        "If another event can rule this one out, as death from another cause does, name it as "
        "competing (--competing): taken as censoring, it inflates the observed risk."
    )
    return [*words, advice] if words else []


def _sections(result: Findings, on_page: bool) -> list[Section]:
    table = result.follow_up.assign(horizon=result.follow_up["horizon"].map("{:g}".format))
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


def _methods(result: Findings) -> list[str]:
    settings, each = result.settings, horizons(result)
    words = [f"Risks were assessed at {listing(when for _, when in each)}."]
    has_competing = any(row.competing for row, _ in each)
    if has_competing:
        words.append(f"Competing events ({_competing_text(result)}) counted as non-events.")
    risk = "Aalen-Johansen" if has_competing else "Kaplan-Meier"
    within = _within(result)
    sources = {
        "independent": f"a Kaplan-Meier curve{within}, so the observed risk is the "
        f"{'stratified ' * bool(within)}{risk} estimate",
        "score": f"a proportional hazards model (Prentice-Gloeckler){within} on a natural spline "
        "of the predictions' log-odds, with one degree of freedom for every 15 censored, from one "
        "to six, and with any change points that met Schwarz's criterion",
    }
    censored = [row for row, _ in each if row.lost]
    for kind, source in sources.items():
        if times := [f"{row.horizon:g}" for row in censored if row.censoring == kind]:
            when = f"For censoring before {listing(times, 'or')}"
            words.append(
                f"{when}, observations were weighted by the inverse probability of remaining "
                f"uncensored, from {source}."
            )
    if settings.censored_within:
        words.append(
            "Those strata, of labels or fifths of a number, were chosen since log-rank tests "
            f"showed that censoring differed between them (p < {CLEAR_DEPENDENCE}), and "
            f"either outcomes followed it (p < {DEPENDENT_OUTCOMES}) or the strata moved observed "
            f"less expected risk by over {HARMLESS_BIAS} standard errors, or follow-up in a "
            "centre stopped short of the horizon."
        )
    if censored and within:
        words.append(
            f"Groups with under {FEW_CASES} observations and under {SMALL_SHARE:.0%} of all were "
            "pooled with those censored at a similar rate."
        )
    if censored:
        p_values = listing(p_phrase(row.loss_p_value) for row in censored)
        rule = f"; it was modelled only if p < {DEPENDENT_CENSORING}"
        tested = "Dependence of censoring on the predictions was tested by log-rank tests"
        words.append(f"{tested}{within} ({p_values}){rule * (settings.censoring == 'auto')}.")
    return [*words, "Median follow-up was estimated by the reverse Kaplan-Meier method."]


TOPIC = Topic(
    analysis=ANALYSIS,
    reasons={
        "dependent_censoring": lambda *_: "loss follows the scores, but was taken as independent"
    },
    sections=_sections,
    methods=_methods,
)

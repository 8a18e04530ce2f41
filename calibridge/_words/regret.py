"""What the miscalibration costs, in words."""

import math
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd

from calibridge._decisions.regret import beats_cutoffs
from calibridge._findings.findings import Findings, Objection, of_model, overall
from calibridge._findings.regret import ANALYSIS, CURVES
from calibridge._findings.settings import ALL_ROWS
from calibridge._report.document import Figure, Grid, Section, cost_text, listing, percent
from calibridge._words.commands import fit_command
from calibridge._words.figures import drawn
from calibridge._words.phrases import (
    exact_percent,
    in_groups,
    model_name,
    some_of,
)
from calibridge._words.rule import costs_text
from calibridge._words.topic import Topic

_MOST_IN_SUMMARY = 20


def _sentences(result: Findings, score: str) -> list[str]:
    row: Any = next(of_model(overall(result.regret), score).itertuples())
    amount = partial(_amount, row)
    when = "the score says that it pays"
    if not math.isnan(row.threshold):
        when = f"the score is at least {row.threshold:.{4 - int(math.log10(1 - row.threshold))}g}"
    words = [
        f"Taking {model_name(score)} at face value, and acting when {when}, costs "
        f"{amount(row.cost)} per row. Never acting costs {amount(row.never)}, and always acting "
        f"{amount(row.always)}."
    ]
    if math.isnan(row.upper):
        return [*words, "There are too few independent rows or clusters to bound what that loses."]
    cost = "the cost, with earnings forgone" if result.settings.has_earnings else "the cost"
    if row.lower > 0:
        words.append(
            f"The best other cut-off would save about {amount(row.regret)} per row "
            f"(one-sided 95% limits {amount(row.lower)} to {amount(row.upper)}), which is "
            f"{percent(row.share)}% of {cost} ({_shares(row.share_lower, row.share_upper)})."
        )
    else:
        most = f", or {percent(row.share_upper, up=True)}% of {cost}" * (row.share_upper < 1)
        words.append(
            f"No other cut-off is shown to be cheaper. The best might save {amount(row.regret)} "
            f"per row, and with 95% confidence at most {amount(row.upper)}{most}."
        )
    if beats_cutoffs(row.recalibrating_upper, row.upper):
        limits = f"{amount(row.recalibrating_lower)} to {amount(row.recalibrating_upper)}"
        words.append(
            "Recalibrating can do what no one cut-off can, and would save about "
            f"{amount(row.recalibrating)} per row ({limits})."
        )
    return words + _of_parts(result, score)


def _amount(row: Any, value: float) -> str:
    """With four digits of the cost, and two of the most that could be saved."""
    return cost_text(value, np.fmin(abs(row.cost) or math.inf, 100 * row.upper))


def _shares(lower: float, upper: float) -> str:
    return f"{percent(lower)}% to {percent(upper, up=True)}%"


def _of_parts(result: Findings, score: str) -> list[str]:
    words, worst = [], _worst(result, score)
    if worst is not None:
        shares = f"{percent(worst.observed)}% of the cost ({_shares(worst.lower, worst.upper)})"
        words.append(f"It loses about {shares} {_where(result, [worst.part])}.")
    elif result.passed and (allowed := result.settings.max_regret):
        parts = of_model(result._drawn["regret_parts"], score)
        if small := list(parts["part"][~(parts["upper"] < allowed)]):
            words.append(f"Some parts are too small to judge by cost: {_where(result, small)}.")
    if _commands(result, score):
        is_recent = worst is not None and _by_kind(result, [worst.part])[1]
        rows = "the latest rows" if is_recent else "your table"
        words.append(f"To collect any saving, fit a rule, with {rows} as FILE:")
    return words


def _worst(result: Findings, score: str) -> Any:
    """The part that is shown to lose most, unless that is all the rows."""
    beyond = of_model(result.objections, score).query("reason == 'regret' and lower > expected")
    worst = max(beyond.itertuples(), key=attrgetter("lower"), default=None)
    return None if worst is None or worst.part == ALL_ROWS else worst


def _by_kind(result: Findings, names: list[str]) -> tuple[list[str], list[str]]:
    """The groups, and the spans of periods."""
    labels = {*result.regret["group"], *result.settings.groups_left_out}
    parts = [name for name in names if name != ALL_ROWS]
    return [name for name in parts if name in labels], [n for n in parts if n not in labels]


def _where(result: Findings, names: list[str]) -> str:
    groups, spans = _by_kind(result, names)
    places = ["in all rows together"] * (ALL_ROWS in names)
    places += [in_groups(result.settings.group, groups)] if groups else []
    return ", and ".join(places + ([f"in {some_of(spans, 'spans')}"] if spans else []))


def _reason(result: Findings, objections: list[Objection]) -> str:
    name, allowed = model_name(objections[0].score), objections[0].expected
    if not (beyond := [one.part for one in objections if one.lower > allowed]):
        return f"{name} is not shown to lose under {exact_percent(allowed)} of its cost"
    where = f" {_where(result, beyond)}" * (beyond != [ALL_ROWS])
    return f"{name} loses more than {exact_percent(allowed)} of its cost{where}"


def _commands(result: Findings, score: str) -> list[str]:
    worst, settings = _worst(result, score), result.settings
    whole = of_model(overall(result.regret), score).iloc[0]
    objected = of_model(result.objections, score).query(
        "reason == 'regret' and observed > expected"
    )
    is_shown = whole["lower"] > 0 or whole["recalibrating_lower"] > 0
    if math.isnan(whole["upper"]) or not (is_shown or len(objected)):
        return []
    by = () if worst is None else settings.group_columns  # a rule takes one group
    options: dict[str, Any] = {"group" if len(by) == 1 else "feature": by}
    if math.isnan(whole["threshold"]):
        # A map of the score cannot mend errors that go with the size of the costs.
        options["cutoff"] = "empirical"
    elif whole["recalibrating_lower"] > whole["upper"]:
        options["method"] = "locfit_1"  # only a map that falls can beat every cut-off
    return [fit_command(result, score, options)]


def _sections(result: Findings, on_page: bool) -> list[Section]:
    table, title = result.regret, "What the miscalibration costs"
    assert result.settings._costs is not None
    if len(table) == 1 and not on_page:
        return []
    if not on_page and len(table) > _MOST_IN_SUMMARY:
        ranked = table.assign(is_all=table["group"] == ALL_ROWS)
        table = table.loc[ranked.nlargest(_MOST_IN_SUMMARY, ["is_all", "share_lower"]).index]
        title += f": the clearest {_MOST_IN_SUMMARY}"
    note = (
        f"Costs are per row, where {costs_text(result.settings._costs)}. Regret is what the best "
        "other cut-off would save. Each limit is one-sided at 95%, and for its own line."
    )
    return [Section(title, [_grid(table), note])]


def _grid(table: pd.DataFrame) -> Grid:
    header = ["score", "group", "never act", "always act", "cost", "regret", "its limits", "share"]
    lines = list(map(_line, table.itertuples()))
    return Grid([*header, "its limits"], lines, [True, True] + [False] * 7)


def _line(row: Any) -> list[str]:
    amounts = row.never, row.always, row.cost, row.regret, row.lower, row.upper
    *costs, lower, upper = (_amount(row, amount) for amount in amounts)
    limits = f"{lower} to {upper}", _shares(row.share_lower, row.share_upper)
    of_regret, of_share = ("", "") if math.isnan(row.upper) else limits
    return [row.score, row.group, *costs, of_regret, f"{row.share:.1%}", of_share]


def _methods(result: Findings) -> list[str]:
    words = [
        "Regret was the expected cost that the best cut-off would save on acting at the break-even "
        "probability. It was estimated from a smooth calibration curve, with an "
        "intersection-union upper limit and a Bonferroni lower limit."
    ]
    if (allowed := result.settings.max_regret) is not None:
        parts = ["group"] * bool(result.settings.group)
        parts += ["run of latest periods"] * bool(result.settings.date)
        nor = f", and no {listing(parts, 'or')} was shown to lose more" if parts else ""
        words.append(
            "Predictions counted as fit to act on if its one-sided 95% upper limit was below "
            f"{exact_percent(allowed)} of the cost, as was that of the saving from recalibrating"
            f"{nor}."
        )
    return words


def _curves(result: Findings, on_page: bool) -> list[Section]:
    if not (on_page and result._stakes):
        return []
    words = (
        "Your costs set a break-even probability: if a miss costs as much as nine false alarms, it "
        "is 10%. The line is the share of the cost of errors that the best other cut-off would "
        "save on acting there. The scores are fit for a decision where the whole band is low. Its "
        "edges are one-sided 95% limits, each for one ratio of costs."
    )
    figures = [
        Figure("Regret by the ratio of costs", [drawn("regret", result, horizon=at)], (6.6, 3.6))
        for at in result.settings.by_horizon(result.settings.score)
    ]
    return [Section("For which decisions are the scores fit?", [words, *figures])]


TOPIC = Topic(
    analysis=ANALYSIS,
    reasons={"regret": _reason},
    sentences=_sentences,
    commands=_commands,
    sections=_sections,
    methods=_methods,
)
CURVES_TOPIC = Topic(analysis=CURVES, sections=_curves)

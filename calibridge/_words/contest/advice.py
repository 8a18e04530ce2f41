"""The recommendation, and each planned question, in words."""

import math

from calibridge._findings.contest.recommendation import fitting_answer, tuning_answer
from calibridge._findings.contest.record import Recommendation, Saving
from calibridge._findings.contest.settings import RAW_RULE, TUNED_RULE, ContestSettings
from calibridge._report.document import Section, cost_text, listing
from calibridge._tables.where import where_words
from calibridge._words.rule import costs_text

_HOW = {
    "fixed_half": "act when the raw score is at least 0.5",
    "raw_tstar": "act when the raw score is at least {cut}",
    "empirical_raw": "tune the cut-off on the raw scores",
    "empirical_crossfit": "average the cut-offs tuned with each fold left out",
    "isotonic_empirical": "calibrate with isotonic regression, then tune the cut-off",
    "corrected_tstar": "calibrate with shrinkage, correct by the features, then act from {cut}",
}
_UNFITTED = {
    "never": "never acting",
    "always": "always acting",
    "fixed_half": "raw scores at 0.5",
    "raw_tstar": "raw scores at t*",
}
_UNCALIBRATED = ("fixed_half", "raw_tstar", "empirical_raw", "empirical_crossfit")
_ONLY_LOOKS = "cheaper, but not once the search among rules is allowed for"
_ANSWERS = {"as_good": "Not by enough to matter: {as_good}.", "not_shown": "That is not shown."}
_FITTING = _ANSWERS | {
    "yes": "Yes, from {rows:,} held-out rows{fewest}{little}.",
    "no": "No.",
    "looks_cheaper": f"That is not shown. Using {{rival}} looks {_ONLY_LOOKS}.",
}
_TUNING = _ANSWERS | {
    "yes": "Yes{little}.",
    "no": "No, tuning is cheaper.",
    "looks_cheaper": f"No. Tuning looks {_ONLY_LOOKS}.",
}


def advice(chosen: Recommendation, settings: ContestSettings) -> Section:
    paragraphs = [
        _headline(chosen, settings),
        *(f"Warning: {text}" for text in chosen.warnings),
        f"Does fitting pay? {_fitting(chosen, settings)}",
        f"Is calibrating cheaper than tuning the cut-off? {_tuning(chosen, settings)}",
        f"Is any rule cheaper than the default? {_search(chosen)}",
        _basis(settings),
    ]
    return Section("Recommendation", [*paragraphs])


def _headline(chosen: Recommendation, settings: ContestSettings) -> str:
    ratio, blind = chosen.cost_ratio, _UNFITTED[chosen.blind_rule]
    cut = f"t* = {ratio / (ratio + 1):.{4 + max(0, int(math.log10(ratio)))}g}"
    costs, prices = settings._costs, f"a false positive costs {ratio:g} and a miss costs 1"
    if costs is not None:
        cut, prices = "each row's own t*" if costs.varying else cut, costs_text(costs)
    calibrated = f"calibrate with {chosen.rule.removesuffix('_tstar')}, then act at {cut} or above"
    how = _HOW[chosen.rule].format(cut=cut) if chosen.rule in _HOW else calibrated
    opening = "Use"
    if chosen.rule not in chosen.beat_blind:
        subject = "The advised rule is not" if chosen.beat_blind else "No rule is"
        opening = (
            f"{subject} shown to beat ignoring the scores and {blind}, which costs "
            f"{cost_text(chosen.cost + chosen.saving_on_blind.mean, chosen.cost)} per row. "
            "If you do act on the scores, use"
        )
    column = f" on {chosen.family}"
    if not settings.score and len(settings.families) > 1:
        column += f", the cheapest of {len(settings.families)} learners on average"
    caveat = ""
    if chosen.rule in _UNCALIBRATED:
        caveat = " It leaves the scores as they are, so do not read them as calibrated risks."
    elif chosen.rule.startswith("locfit") and not settings.score:
        caveat = " Its map can fall, so it may act on a score and not on a higher one."
    return (
        f"{opening} {chosen.rule}{column}: {how}. When {prices}, it costs "
        f"{cost_text(chosen.cost, chosen.cost)} per row, with {chosen.size:,} "
        f"held-out rows.{caveat}"
    )


def _compared(rule: str, saving: Saving, rival: str, beside: float) -> str:
    if saving.lower == saving.upper == 0:
        return f"{rule} costs the same on every split as {rival}."
    mean, lower, upper = saving.mean, saving.lower, saving.upper
    if mean < 0:
        mean, lower, upper = -mean, -upper, -lower
    amount, least, most = (cost_text(value, beside) for value in (mean, lower, upper))
    direction = "more" if saving.mean < 0 else "less"
    return f"{rule} costs {amount} ({least} to {most}) {direction} per row than {rival}."


def _within(settings: ContestSettings) -> str:
    return f"shown to be as good, to within {100 * settings.relative_margin:.3g}% of the cost"


def _fitting(chosen: Recommendation, settings: ContestSettings) -> str:
    rival = _UNFITTED[chosen.unfitted_rule]
    as_good = f"raw scores at t* are {_within(settings)}"
    answer = _FITTING[fitting_answer(chosen)].format(
        rows=chosen.surely_pays_from,
        fewest=", the fewest tried" * (chosen.surely_pays_from == settings.size[0] < chosen.size),
        little=f", but by little: {as_good}" * chosen.raw_is_as_good,
        as_good=as_good,
        rival=rival,
    )
    best = f"{rival}, the cheapest rule that needs no data"
    compared = _compared(chosen.fitted_rule, chosen.saving_by_fitting, best, chosen.cost)
    return f"{answer} With {chosen.size:,} rows, {compared}"


def _tuning(chosen: Recommendation, settings: ContestSettings) -> str:
    if chosen.default == RAW_RULE:
        return "That is not known, since the default calibrator failed."
    as_good = f"tuning is {_within(settings)}"
    little = f", but by little: {as_good}" * chosen.tuning_is_as_good
    answer = _TUNING[tuning_answer(chosen)].format(as_good=as_good, little=little)
    return f"{answer} {_compared(chosen.default, chosen.saving_on_tuning, TUNED_RULE, chosen.cost)}"


def _search(chosen: Recommendation) -> str:
    if chosen.shown_cheaper:
        verb = "is" if len(chosen.shown_cheaper) == 1 else "are"
        return f"Yes: {listing(chosen.shown_cheaper)} {verb} shown to beat {chosen.default}."
    if chosen.cheapest == chosen.default:
        return f"No: {chosen.default} also has the least mean cost."
    return (
        f"None is shown to beat {chosen.default}. The least mean cost is that of "
        f"{chosen.cheapest}, but any lead may be luck."
    )


def _basis(settings: ContestSettings) -> str:
    whole = settings.cluster or ([] if settings.group is None else [settings.group])
    splits = "splits" if settings.date is None else f"test windows by {settings.date}"
    design = [
        f"Only rows with {where_words(settings.where)} are used. " if settings.where else "",
        "Every rule is fitted on earlier rows than it is costed on. " * (settings.date is not None),
        f"Rows that share {listing(map(str, whole))} stay together. " if whole else "",
        f"Fits and costs are weighted by {settings.sampling_weight}. "
        * (settings.sampling_weight is not None),
    ]
    return (
        f"From {settings.seeds} {splits} of {settings.rows:,} rows, {settings.events:,} of them "
        f"with {settings.outcome} = {settings.event}. {''.join(design)}Intervals are 95%, and "
        "allow for splits sharing rows and for any search that picked the rule."
    )

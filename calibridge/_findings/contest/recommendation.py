"""Which rule to use, and the answers to the planned questions."""

from collections.abc import Callable
from itertools import compress
from typing import Literal

from calibridge._findings.contest.evidence import Evidence
from calibridge._findings.contest.record import Recommendation, Saving
from calibridge._findings.contest.settings import BLIND, RAW_RULE, TUNED_RULE, UNFITTED
from calibridge._inference.paired import ALPHA, holm

DEFAULT_RULE = "shrinkage_tstar"
#: To a planned question. A rival that only looks cheaper is not so once the search is allowed for.
Answer = Literal["yes", "no", "as_good", "looks_cheaper", "not_shown"]


def recommend(evidence: Evidence) -> Recommendation:
    settings, size = evidence.settings, evidence.settings.size[-1]
    scopes = list(compress(settings.families, evidence.standings.complete))
    all_means = {
        scope: {rule: float(costs.mean()) for rule, costs in evidence.costs(scope, size).items()}
        for scope in scopes
    }
    scope = min(scopes, key=lambda s: all_means[s][_default(all_means[s])])
    searched = len(scopes) * (len(settings.rules) - 1)
    shown = _shown_cheaper(evidence, all_means, scope, searched)
    if shown:
        scope = min(shown, key=lambda entry: all_means[entry[0]][entry[1]])[0]
    means = all_means[scope]
    # Of equally cheap rules, the one that needs least comes first, and then the earlier.
    simplest = {"never": 0, "always": 0, RAW_RULE: 1}
    by_cost = sorted(means, key=lambda rule: (float(f"{means[rule]:.12g}"), simplest.get(rule, 2)))
    ranked, default = [rule for rule in by_cost if rule not in BLIND], _default(means)
    shown_cheaper = tuple(rule for rule in ranked if (scope, rule) in shown)
    advised = shown_cheaper[0] if shown_cheaper else default
    fitted = next(rule for rule in (advised, default, *ranked) if rule not in UNFITTED)
    unfitted = [rule for rule in by_cost if rule in (*UNFITTED, *BLIND)]
    blind = min(BLIND, key=means.__getitem__)

    def saving(rule: str, rival: str, rows: int = size) -> Saving:
        picked_from = len(scopes) if rule == default else searched
        return evidence.gap(scope, rows, rule, rival).saving(picked_from)

    def is_as_good(rival: str, rule: str) -> bool:
        return saving(rule, rival).upper < settings._margin(means[rule])

    def first_lasting(pays: Callable[[Saving], bool]) -> int | None:
        found = None
        for rows in reversed(settings.size):
            if fitted not in evidence.costs(scope, rows):
                break
            if not all(pays(saving(fitted, rival, rows)) for rival in unfitted):
                break
            found = rows
        return found

    others = [rule for rule in ranked if rule != advised]
    adjusted = holm([evidence.gap(scope, size, advised, rule).p_value for rule in others])
    return Recommendation(
        rule=advised,
        family=scope,
        cost_ratio=evidence.ratio,
        size=size,
        cost=means[advised],
        saving_on_half=saving(advised, UNFITTED[0]),
        saving_on_raw=saving(advised, RAW_RULE),
        blind_rule=blind,
        saving_on_blind=saving(advised, blind),
        indistinguishable=tuple(r for r, p in zip(others, adjusted, strict=True) if p >= ALPHA),
        fitted_rule=fitted,
        pays_from=first_lasting(lambda saved: saved.mean > 0),
        surely_pays_from=first_lasting(lambda saved: saved.lower > 0),
        cheapest=ranked[0],
        default=default,
        shown_cheaper=shown_cheaper,
        beat_blind=tuple(r for r in ranked if all(saving(r, b).lower > 0 for b in BLIND)),
        unfitted_rule=unfitted[0],
        saving_by_fitting=saving(fitted, unfitted[0]),
        raw_is_as_good=is_as_good(RAW_RULE, fitted),
        saving_on_tuning=saving(default, TUNED_RULE),
        tuning_is_as_good=is_as_good(TUNED_RULE, default),
    )


def fitting_answer(chosen: Recommendation) -> Answer:
    """Does fitting beat every rule that needs no data?"""
    if chosen.surely_pays_from is not None:
        return "yes"
    most = chosen.saving_by_fitting.upper
    rival = chosen.unfitted_rule
    if rival in chosen.shown_cheaper or (most <= 0 and rival in BLIND):
        return "no"
    return "as_good" if chosen.raw_is_as_good else "looks_cheaper" if most < 0 else "not_shown"


def tuning_answer(chosen: Recommendation) -> Answer:
    """Is calibrating cheaper than tuning the cut-off?"""
    if TUNED_RULE in chosen.shown_cheaper:
        return "no"
    if chosen.saving_on_tuning.lower > 0:
        return "yes"
    if chosen.saving_on_tuning.upper < 0:
        return "looks_cheaper"
    return "as_good" if chosen.tuning_is_as_good else "not_shown"


def _default(means: dict[str, float]) -> str:
    return DEFAULT_RULE if DEFAULT_RULE in means else RAW_RULE


def _shown_cheaper(
    evidence: Evidence, means: dict[str, dict[str, float]], leader: str, searched: int
) -> list[tuple[str, str]]:
    """The families and rules that beat their own default, and undercut the best default."""
    size, to_beat = evidence.settings.size[-1], means[leader][_default(means[leader])]
    return [
        (scope, rule)
        for scope, costs in means.items()
        for rule, cost in costs.items()
        if rule not in BLIND
        and cost < to_beat
        and evidence.gap(scope, size, rule, _default(costs)).saving(searched).lower > 0
    ]

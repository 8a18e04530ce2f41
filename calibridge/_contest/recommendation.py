"""Which rule to use, and the answers to the planned questions."""

from collections.abc import Callable
from dataclasses import dataclass

from calibridge._contest.arms import DEFAULT_RULE, RAW_RULE, TUNED_RULE, UNFITTED
from calibridge._contest.evidence import BLIND, Evidence, Saving
from calibridge._contest.settings import POOLED
from calibridge._inference.paired import ALPHA, holm


@dataclass(frozen=True)
class Recommendation:
    """The advice at the first cost ratio and the largest size."""

    #: The default, unless others are shown to be cheaper; then the cheapest of those.
    rule: str
    #: The score column to use, or ``"(pooled)"`` when models were trained.
    family: str
    cost_ratio: float
    size: int
    cost: float
    saving_on_half: Saving
    saving_on_raw: Saving
    #: The cheaper of acting ``"never"`` and ``"always"``, and the saving on that.
    blind_rule: str
    saving_on_blind: Saving
    #: Rules whose difference from it the Holm-adjusted test does not detect.
    indistinguishable: tuple[str, ...]
    #: The advised rule, or the default if that needs no rows; the size from which its mean cost
    #: stays under that of every rule that needs none; and from which that is shown. None for never.
    fitted_rule: str
    pays_from: int | None
    surely_pays_from: int | None
    #: The rule with the least mean cost, which may owe that to luck.
    cheapest: str
    #: ``shrinkage_tstar``, unless that failed; and the rules shown to beat it, cheapest first.
    default: str
    shown_cheaper: tuple[str, ...]
    #: The rules shown to be cheaper than both never and always acting.
    beat_blind: tuple[str, ...]
    #: The cheapest rule that needs no data, and what `fitted_rule` saves on it.
    unfitted_rule: str
    saving_by_fitting: Saving
    #: Whether ``raw_tstar`` is shown to cost less than the margin more than `fitted_rule`.
    raw_is_as_good: bool
    #: What the default saves on ``empirical_raw``, and whether that is shown to be within margin.
    saving_on_tuning: Saving
    tuning_is_as_good: bool
    #: What fitting the advised rule to all rows warned of.
    warnings: tuple[str, ...] = ()


def recommend(evidence: Evidence) -> Recommendation:
    settings, size = evidence.settings, evidence.settings.size[-1]
    scopes = settings.score or (POOLED,)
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
    by_cost = sorted(means, key=lambda rule: (round(means[rule], 12), simplest.get(rule, 2)))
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
        return saving(rule, rival).upper < settings.relative_margin * means[rule]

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


def _default(means: dict[str, float]) -> str:
    return DEFAULT_RULE if DEFAULT_RULE in means else RAW_RULE


def _shown_cheaper(
    evidence: Evidence, means: dict[str, dict[str, float]], leader: str, searched: int
) -> list[tuple[str, str]]:
    """The score columns and rules that beat their own default, and undercut the best default."""
    size, to_beat = evidence.settings.size[-1], means[leader][_default(means[leader])]
    return [
        (scope, rule)
        for scope, costs in means.items()
        for rule, cost in costs.items()
        if rule not in BLIND
        and cost < to_beat
        and evidence.gap(scope, size, rule, _default(costs)).saving(searched).lower > 0
    ]

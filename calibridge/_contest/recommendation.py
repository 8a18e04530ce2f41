"""Which rule to use, what it saves, and how sure that is."""

from collections.abc import Callable
from dataclasses import dataclass

from calibridge._contest.arms import UNFITTED
from calibridge._contest.settings import POOLED
from calibridge._contest.standings import Standings
from calibridge._inference.paired import ALPHA, PairedComparison, compare, holm
from calibridge._numerics.arrays import Floats


@dataclass(frozen=True)
class Saving:
    """Cost per row saved, with the 95% interval corrected for overlapping splits."""

    mean: float
    lower: float
    upper: float


@dataclass(frozen=True)
class Recommendation:
    """The cheapest rule on average, at the first cost ratio and the largest size."""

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
    #: Rules whose difference from it the corrected, Holm-adjusted test does not detect.
    indistinguishable: tuple[str, ...]
    #: The cheapest rule that needs held-out rows; the size from which its mean cost stays under
    #: that of ``raw_tstar``; and the size from which the whole interval does. None for never.
    fitted_rule: str
    pays_from: int | None
    surely_pays_from: int | None


def recommend(standings: Standings) -> Recommendation:
    settings = standings.settings
    size, ratio = settings.size[-1], settings.cost_ratio[0]
    half, raw = UNFITTED

    def paired(a: Floats, b: Floats) -> PairedComparison:
        return compare(a, b, 0, settings.test_share)

    def least(scope: str) -> float:
        return min(costs.mean() for costs in standings.seed_costs(scope, size, ratio).values())

    scope = min(settings.score, key=least, default=POOLED)
    costs = standings.seed_costs(scope, size, ratio)
    # Of equally cheap rules, the one that needs no data wins, and then the earlier.
    ranked = sorted(costs, key=lambda rule: (round(costs[rule].mean(), 12), rule != raw))
    best, others = ranked[0], ranked[1:]
    adjusted = holm([paired(costs[rule], costs[best]).p_value for rule in others])
    fitted = next(rule for rule in ranked if rule not in UNFITTED)

    blind = standings.blind_costs(ratio)
    blind_rule = min(blind, key=lambda name: blind[name].mean())

    def saving_on(rival: Floats) -> Saving:
        gap = paired(rival, costs[best])
        return Saving(gap.mean_diff, gap.lower, gap.upper)

    def first_lasting(pays: Callable[[PairedComparison], bool]) -> int | None:
        found = None
        for smaller in reversed(settings.size):
            cell = standings.seed_costs(scope, smaller, ratio)
            if fitted not in cell or not pays(paired(cell[raw], cell[fitted])):
                break
            found = smaller
        return found

    return Recommendation(
        rule=best,
        family=scope,
        cost_ratio=ratio,
        size=size,
        cost=float(costs[best].mean()),
        saving_on_half=saving_on(costs[half]),
        saving_on_raw=saving_on(costs[raw]),
        blind_rule=blind_rule,
        saving_on_blind=saving_on(blind[blind_rule]),
        indistinguishable=tuple(r for r, p in zip(others, adjusted, strict=True) if p >= ALPHA),
        fitted_rule=fitted,
        pays_from=first_lasting(lambda saving: saving.mean_diff > 0),
        surely_pays_from=first_lasting(lambda saving: saving.lower > 0),
    )

"""All that a contest has found."""

from dataclasses import dataclass, field

import pandas as pd

from calibridge._findings.contest.settings import RAW_RULE, ContestSettings
from calibridge._report.tidy import where
from calibridge._rules.record import RuleRecord


@dataclass(frozen=True)
class Saving:
    """Cost per row saved, with its 95% interval."""

    mean: float
    lower: float
    upper: float


@dataclass(frozen=True)
class Recommendation:
    """The advice at the first cost ratio and the largest size."""

    #: The default, unless others are shown to be cheaper; then the cheapest of those.
    rule: str
    #: The score column to use, or the cheapest learner.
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


@dataclass(frozen=True, eq=False)
class ContestFindings:
    _kind = "contest"

    settings: ContestSettings
    recommendation: Recommendation
    rule: RuleRecord | None
    trend_rho: float
    trend_p: float
    notes: tuple[str, ...]
    costs: pd.DataFrame = field(repr=False)
    summary: pd.DataFrame = field(repr=False)
    contrasts: pd.DataFrame = field(repr=False)
    ratio_curve: pd.DataFrame = field(repr=False)
    diagnostics: pd.DataFrame = field(repr=False)
    baselines: pd.DataFrame = field(repr=False)
    problems: pd.DataFrame = field(repr=False)

    def _shown_contrasts(self) -> pd.DataFrame:
        """Without a second verdict on any pair that the advice has judged."""
        chosen, table = self.recommendation, self.contrasts
        judged = where(table, family=chosen.family, size=chosen.size, cost_ratio=chosen.cost_ratio)
        judged &= table["rule_a"].isin([chosen.rule, chosen.default])
        judged &= (table["rule_a"] == chosen.default) | (table["rule_b"] == RAW_RULE)
        return table.assign(
            verdict=table["verdict"].mask(judged, "see the advice"),
            holm_p=table["holm_p"].mask(judged),
        )

    def _mean_diagnostics(self) -> pd.DataFrame:
        return self.diagnostics.drop(columns="seed").groupby("family", sort=False).mean()

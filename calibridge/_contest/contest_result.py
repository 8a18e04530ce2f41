"""What `run_contest` returns."""

from dataclasses import asdict, dataclass, field
from typing import Any

import pandas as pd

from calibridge._cautions import caution
from calibridge._contest import contest_report
from calibridge._contest.arms import RAW_RULE
from calibridge._contest.recommendation import Recommendation
from calibridge._contest.settings import ContestSettings
from calibridge._deploy.rule import Rule
from calibridge._deploy.rule_file import rule_text
from calibridge._errors import InputError
from calibridge._report.result import Result
from calibridge._report.tidy import where


@dataclass(frozen=True, eq=False)
class ContestResult(Result):
    """What `run_contest` describes.

    Examples
    --------
    >>> str(contest).splitlines()[0]
    'Recommendation'
    """

    _kind, _title = "contest", "Which decision rule should you use?"
    _tables = (
        *("costs", "summary", "contrasts", "ratio_curve"),
        *("diagnostics", "baselines", "problems"),
    )
    settings: ContestSettings
    recommendation: Recommendation
    rule: Rule | None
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

    _summary = contest_report.brief
    _report = contest_report.full
    _main_figure = contest_report.main_figure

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

    def _conclusions(self) -> dict[str, Any]:
        return {"recommendation": asdict(self.recommendation)}

    def _other_files(self) -> dict[str, str]:
        try:
            return {} if self.rule is None else {"rule.json": rule_text(self.rule)}
        except InputError as error:
            caution("not_stored", f"The recommended rule was not written. {error}")
            return {}

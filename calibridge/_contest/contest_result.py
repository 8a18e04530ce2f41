"""What `run_contest` returns."""

from dataclasses import asdict, dataclass
from typing import Any

from calibridge._cautions import caution
from calibridge._deploy.rule import Rule
from calibridge._deploy.rule_file import rule_text
from calibridge._errors import InputError
from calibridge._findings.contest.contrasts import OF_THE_STUDY
from calibridge._findings.contest.record import ContestFindings
from calibridge._report.result import Result
from calibridge._words.contest import report


@dataclass(frozen=True, eq=False)
class ContestResult(ContestFindings, Result):
    """What `run_contest` describes.

    Examples
    --------
    >>> str(contest).splitlines()[0]
    'Recommendation'
    """

    rule: Rule | None

    _title = "Which decision rule should you use?"
    _tables = (
        *("costs", "summary", "contrasts", "ratio_curve"),
        *("diagnostics", "baselines", "problems"),
    )
    _summary = report.brief
    _report = report.full
    _main_figure = report.main_figure

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Before 0.3.0, the plain names in `contrasts` were those of the study's tests."""
        if "corrected_lower" in (table := state["contrasts"]):
            table = table.rename(columns={name: f"study_{name}" for name in OF_THE_STUDY})
            state["contrasts"] = table.rename(columns=lambda name: name.removeprefix("corrected_"))
        vars(self).update(state)

    def _conclusions(self) -> dict[str, Any]:
        return {"recommendation": asdict(self.recommendation)}

    def _other_files(self) -> dict[str, str]:
        try:
            return {} if self.rule is None else {"rule.json": rule_text(self.rule)}
        except InputError as error:
            caution("not_stored", f"The recommended rule was not written. {error}")
            return {}

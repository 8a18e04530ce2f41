"""The numbers of one topic of a diagnosis."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from calibridge._findings.findings import Findings, Objection
from calibridge._findings.settings import DiagnosisSettings
from calibridge._findings.study import Study


@dataclass(frozen=True, kw_only=True)
class Analysis:
    #: The names under which they stand in the result, the folder and R. Each has a ``score``.
    tables: tuple[str, ...] = ()
    #: From the options alone, since the command asks before it reads any rows.
    is_asked: Callable[[DiagnosisSettings], bool] = lambda asked: True
    #: Whether the rows may leave it without tables although it is asked for.
    may_not_apply: bool = False
    #: Whether it means anything for scores that are not probabilities.
    takes_ranks: bool = False
    #: Adds its tables to what has been found so far.
    measure: Callable[[Study, Findings], Findings] = lambda study, found: found
    #: Reads the tables alone, and only if there is a margin or a bound on regret.
    objections: Callable[[Findings], Iterable[Objection]] = lambda found: ()

    def applies_to(self, found: Findings) -> bool:
        return all(getattr(found, name) is not None for name in self.tables)


def measured(study: Study, found: Findings, analyses: Iterable[Analysis]) -> Findings:
    for analysis in analyses:
        found = found._with(**dict.fromkeys(analysis.tables))
        if analysis.is_asked(study.settings) and (analysis.takes_ranks or not study.ranks_only):
            found = analysis.measure(study, found)
    return found

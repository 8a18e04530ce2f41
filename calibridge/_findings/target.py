"""What the scores predict. A target splits into two-class parts, and combines their findings."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import pandas as pd

from calibridge._findings.findings import Findings
from calibridge._findings.settings import DiagnosisSettings
from calibridge._metrics.sample import Sample

#: By score.
Samples = dict[str, Sample]
#: By group, with all rows first.
Groups = dict[str, Samples]


@dataclass(frozen=True)
class Target:
    """One event, of which each score is a rival model and its own only part.

    A count of events, or an event by one horizon, differs only in how its rows are made.
    """

    asked: DiagnosisSettings

    @property
    def metrics(self) -> Iterable[str] | None:
        """Those of each part, or None for all."""
        return self.asked.metrics

    @property
    def parts(self) -> tuple[str, ...]:
        return self.asked.score

    @property
    def parts_of_a_model(self) -> int:
        return 1

    def split(self, groups: Groups) -> tuple[Groups, pd.DataFrame | None]:
        """Each group's parts, and any metrics that no part has."""
        return groups, None

    def rivals(self, samples: Samples) -> list[Samples]:
        """The sets of parts that predict the same thing, and so can be compared."""
        return [samples] if samples else []

    def event_rate(self, samples: Samples) -> float | dict[str, float]:
        return samples[self.parts[0]].cohort.risk

    def combined(self, found: Findings, whole_metrics: pd.DataFrame | None) -> Findings:
        return found

    def settings(self, samples: Samples) -> DiagnosisSettings:
        """Those of the parts, given their samples of all rows."""
        return replace(self.asked, score=self.parts, event_rate=self.event_rate(samples))


class Horizons(Target):
    """An event by several times, each with its own scores."""

    def rivals(self, samples: Samples) -> list[Samples]:
        by_horizon = self.asked.by_horizon(samples)
        return [{score: samples[score] for score in scores} for scores in by_horizon.values()]

    def event_rate(self, samples: Samples) -> dict[str, float]:
        return {score: samples[score].cohort.risk for score in self.parts}

"""What `diagnose` returns."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from calibridge._diagnosis import class_report, diagnosis_report
from calibridge._diagnosis.diagnosis_settings import DiagnosisSettings
from calibridge._diagnosis.gate import objections
from calibridge._report.document import Section
from calibridge._report.result import Result


@dataclass(frozen=True, eq=False)
class Diagnosis(Result):
    """The frames that `diagnose` describes.

    Examples
    --------
    >>> found = cb.diagnose(cb.chapter.sim_data(seed=1), outcome="d", score="p")
    >>> list(found.frames())[:3]
    ['metrics', 'differences', 'tests']
    """

    _kind, _title = "diagnosis", "Are the scores calibrated?"
    _tables = (
        *("metrics", "differences", "tests", "curves"),
        *("calibrators", "coefficients", "net_benefit", "periods", "grades", "heterogeneity"),
        *("follow_up", "features", "top_label"),
    )
    settings: DiagnosisSettings
    notes: tuple[str, ...]
    metrics: pd.DataFrame = field(repr=False)
    differences: pd.DataFrame = field(repr=False)
    tests: pd.DataFrame = field(repr=False)
    curves: pd.DataFrame = field(repr=False)
    net_benefit: pd.DataFrame = field(repr=False)
    calibrators: pd.DataFrame | None = field(default=None, repr=False)
    coefficients: pd.DataFrame | None = field(default=None, repr=False)
    periods: pd.DataFrame | None = field(default=None, repr=False)
    grades: pd.DataFrame | None = field(default=None, repr=False)
    heterogeneity: pd.DataFrame | None = field(default=None, repr=False)
    follow_up: pd.DataFrame | None = field(default=None, repr=False)
    features: pd.DataFrame | None = field(default=None, repr=False)
    top_label: pd.DataFrame | None = field(default=None, repr=False)
    #: By score and feature, the points of its figure.
    _feature_points: dict[tuple[str, str], pd.DataFrame] = field(default_factory=dict, repr=False)
    #: If `net_benefit` has the user's thresholds alone, the same over the whole range.
    _all_benefit: pd.DataFrame | None = field(default=None, repr=False)
    #: With classes, the diagnosis of the top label and of each class, as so many scores.
    _parts: "Diagnosis | None" = field(default=None, repr=False)

    @property
    def _of_parts(self) -> "Diagnosis":
        return self._parts or self

    @property
    def _decision_curves(self) -> pd.DataFrame:
        return self.net_benefit if self._all_benefit is None else self._all_benefit

    def _drawn_tables(self) -> dict[str, pd.DataFrame]:
        """What R's figures need beside `frames`."""
        parts, tables = self._of_parts, {}
        if parts._feature_points:
            points = pd.concat(parts._feature_points, names=["score", "feature"])
            tables["features"] = points.reset_index(["score", "feature"])
        if parts._all_benefit is not None:
            tables["net_benefit"] = parts._all_benefit
        return tables

    @property
    def passed(self) -> bool:
        """Whether every model is ``equivalent`` on all rows, no group's or segment's gap is shown
        to be beyond the margin, no alarm of drift stands, and loss that follows the scores is not
        ignored. False if there is no margin.
        """
        return not objections(self)

    def _conclusions(self) -> dict[str, Any]:
        return {"passed": self.passed}

    def _summary(self) -> list[Section]:
        if self._parts is None:
            return diagnosis_report.brief(self)
        return class_report.sections(self, on_page=False)

    def _report(self) -> list[Section]:
        if self._parts is None:
            return diagnosis_report.full(self)
        return class_report.sections(self, on_page=True)

    _main_figure = diagnosis_report.main_figure

    def _repr_html_(self) -> str:
        if self.tests.empty:  # scores that are not probabilities have no curve to show
            from calibridge._report.page import as_html

            return as_html(self._summary())
        return super()._repr_html_()

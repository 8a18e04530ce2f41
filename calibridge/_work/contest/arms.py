"""The rules that compete: each is a way to calibrate and a way to cut."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np

from calibridge._numerics.arrays import Floats
from calibridge._numerics.confusion import Cutoffs
from calibridge._numerics.maps import ScoreMap
from calibridge._numerics.sorted_scores import sort_scores
from calibridge._stats import checks
from calibridge._stats.fitting import (
    as_calibrator,
    crossfit_map,
    fit_map,
    leave_fold_out,
    stratified_folds,
)
from calibridge._stats.methods import METHODS
from calibridge._stats.outcomes import Rows
from calibridge._stats.thresholds import bayes_threshold

#: Arms that use no held-out rows.
UNFITTED = ("fixed_half", "raw_tstar")
_CROSSFITTED = ("isotonic", "platt")


@dataclass(frozen=True)
class Arm:
    #: Arms with the same method share one fit.
    method: str
    calibrator: Any
    cutoff: Literal["half", "bayes", "empirical", "crossfit"]
    averages_folds: bool = False


def choose_arms(extra: Any) -> dict[str, Arm]:
    """The study's six rules, every method that is not a chapter variant, and any `extra`."""

    def arm(method: str, cutoff: Any) -> Arm:
        return Arm(method, as_calibrator(method), cutoff)

    arms = {
        "fixed_half": arm("none", "half"),
        "raw_tstar": arm("none", "bayes"),
        "empirical_raw": arm("none", "empirical"),
        "isotonic_empirical": arm("isotonic", "empirical"),
    }
    for method in METHODS:
        if method != "none" and not method.endswith("_chapter"):
            arms[f"{method}_tstar"] = arm(method, "bayes")
    for method in _CROSSFITTED:
        name = f"{method}_crossfit"
        arms[f"{name}_tstar"] = Arm(name, as_calibrator(method), "bayes", averages_folds=True)
    arms["empirical_crossfit"] = arm("none", "crossfit")
    for name, calibrator in named(extra, "calibrators").items():
        is_standard = f"{name}_tstar" in arms or name == "none"
        if is_standard and calibrator != name:
            raise ValueError(f"The name {name!r} belongs to a standard rule; choose another.")
        if not is_standard:
            arms[f"{name}_tstar"] = Arm(name, as_calibrator(calibrator), "bayes")
    return arms


def named(given: Any, argument: str) -> dict[str, Any]:
    """A mapping as it is; otherwise each text under itself and each object under its class."""
    if isinstance(given, Mapping):
        return {str(name): item for name, item in given.items()}
    items = [given] if hasattr(given, "fit") else checks.as_list(given, argument, may_be_empty=True)
    names = [item if isinstance(item, str) else type(item).__name__ for item in items]
    if len(set(names)) < len(names):
        raise ValueError(f"Two of the {argument} share a class; name them in a dict.")
    return dict(zip(names, items, strict=True))


class HeldOut:
    """One decision sample, which every arm gets whole and nothing more."""

    def __init__(self, rows: Rows, seed: int) -> None:
        self.rows, self.seed = rows, seed
        self._maps: dict[str, ScoreMap] = {}

    @cached_property
    def _remainders(self) -> list[Rows]:
        generator = np.random.default_rng([self.seed, len(self.rows)])
        return leave_fold_out(self.rows, stratified_folds(self.rows, generator))

    def map(self, arm: Arm) -> ScoreMap:
        if arm.method not in self._maps:
            fit = partial(fit_map, arm.calibrator)
            fitted = crossfit_map(fit, self._remainders) if arm.averages_folds else fit(self.rows)
            self._maps[arm.method] = fitted
        return self._maps[arm.method]

    def thresholds(self, arm: Arm, ratios: Floats) -> Floats:
        if arm.cutoff == "half":
            return np.full(len(ratios), 0.5)
        if arm.cutoff == "bayes":
            return np.array([bayes_threshold(cost_fp=r, cost_fn=1) for r in ratios.tolist()])
        samples = self._remainders if arm.cutoff == "crossfit" else [self.rows]
        calibrate = self.map(arm)
        searches = [Cutoffs(sort_scores(calibrate(rows.scores), rows.events)) for rows in samples]
        return np.mean([search.study_medians(ratios) for search in searches], axis=0)

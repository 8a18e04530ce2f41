"""The rules that compete: each is a way to calibrate and a way to cut."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from calibridge._calibrators.fitting import as_calibrator, fit_map, fit_own_map
from calibridge._errors import InputError
from calibridge._findings.contest.settings import CORRECTED_RULE
from calibridge._numerics.arrays import Floats, Indices
from calibridge._numerics.confusion import Cutoffs
from calibridge._numerics.maps import AverageMap
from calibridge._numerics.score_map import ScoreMap
from calibridge._rows import checks
from calibridge._rows.rows import Rows
from calibridge._rules.coded_features import CodedFeatures
from calibridge._rules.costed_rows import CostedRows
from calibridge._rules.fit_correction import fit_correction
from calibridge._rules.part import RulePart
from calibridge._rules.policy import MapAlone
from calibridge._rules.pricing import Pricing

#: The Holm adjustment counts these, so a new method joins only when it is asked for.
_CALIBRATED = ("platt", "isotonic", "beta", "locfit_0", "locfit_1", "locfit_2", "shrinkage")
_CROSSFITTED = ("isotonic", "platt")


@dataclass(frozen=True)
class Arm:
    #: Arms with the same method share one fit.
    method: str
    calibrator: Any
    cutoff: Literal["half", "bayes", "empirical", "crossfit"]
    averages_folds: bool = False
    #: Whether it is the user's own, and so must be fitted through its public methods.
    is_users: bool = False
    is_corrected: bool = False


def choose_arms(extra: Any, *, has_features: bool = False) -> dict[str, Arm]:
    """The standard rules, the default corrected by any features, and any `extra` calibrators."""

    def arm(method: str, cutoff: Any) -> Arm:
        return Arm(method, as_calibrator(method), cutoff)

    arms = {
        "fixed_half": arm("none", "half"),
        "raw_tstar": arm("none", "bayes"),
        "empirical_raw": arm("none", "empirical"),
        "isotonic_empirical": arm("isotonic", "empirical"),
    }
    arms |= {f"{method}_tstar": arm(method, "bayes") for method in _CALIBRATED}
    for method in _CROSSFITTED:
        name = f"{method}_crossfit"
        arms[f"{name}_tstar"] = Arm(name, as_calibrator(method), "bayes", averages_folds=True)
    arms["empirical_crossfit"] = arm("none", "crossfit")
    if has_features:
        arms[CORRECTED_RULE] = replace(arms["shrinkage_tstar"], is_corrected=True)
    for name, calibrator in named(extra, "calibrators").items():
        is_standard = f"{name}_tstar" in arms or name == "none"
        if is_standard and calibrator != name:
            raise InputError(f"The name {name!r} belongs to a standard rule; choose another.")
        if not is_standard:
            arms[f"{name}_tstar"] = Arm(
                name, as_calibrator(calibrator), "bayes", is_users=not isinstance(calibrator, str)
            )
    return arms


def named(given: Any, argument: str) -> dict[str, Any]:
    """A mapping as it is; otherwise each text under itself and each object under its class."""
    if isinstance(given, Mapping):
        return {str(name): item for name, item in given.items()}
    items = [given] if hasattr(given, "fit") else checks.as_list(given, argument, may_be_empty=True)
    names = [item if isinstance(item, str) else type(item).__name__ for item in items]
    if len(set(names)) < len(names):
        raise InputError(f"Two of the {argument} share a class; name them in a dict.")
    return dict(zip(names, items, strict=True))


class HeldOut:
    """One decision sample, which every arm gets whole and nothing more."""

    def __init__(
        self, rows: Rows, pricing: Pricing, seed: int, features: CodedFeatures | None = None
    ) -> None:
        self.rows, self.pricing, self.seed, self.features = rows, pricing, seed, features
        self._whole = rows, pricing
        self._maps: dict[str, ScoreMap] = {}

    def take(self, which: Indices) -> "HeldOut":
        features = self.features and self.features.take(which)
        return HeldOut(self.rows.take(which), self.pricing.take(which), self.seed, features)

    @cached_property
    def _remainders(self) -> list[tuple[Rows, Pricing]]:
        generator = np.random.default_rng([self.seed, len(self.rows)])
        rows, folds, source = self.rows.in_folds(generator)
        kept = (np.flatnonzero(folds != fold) for fold in np.unique(folds))
        remainders = [(rows.take(which), self.pricing.take(source[which])) for which in kept]
        # A fold that holds all of one class is never left out.
        return [rest for rest in remainders if rest[0].has_both_classes] or [self._whole]

    def map(self, arm: Arm) -> ScoreMap:
        if arm.method not in self._maps:
            samples = self._remainders if arm.averages_folds else [self._whole]
            fit = fit_map if arm.is_users else fit_own_map
            maps = tuple(fit(arm.calibrator, rows) for rows, _ in samples)
            self._maps[arm.method] = AverageMap(maps) if arm.averages_folds else maps[0]
        return self._maps[arm.method]

    def part(self, arm: Arm) -> RulePart:
        """With no policy yet."""
        part = RulePart(self.map(arm), MapAlone())
        if not arm.is_corrected:
            return part
        given = CostedRows(self.rows, None, features=self.features)
        correction = fit_correction(given, lambda pieces: part.map(pieces.rows.scores))
        return replace(part, correction=replace(correction, twins=()))

    def thresholds(self, arm: Arm, ratios: Floats) -> Floats:
        if arm.cutoff == "half":
            return np.full(len(ratios), 0.5)
        if arm.cutoff == "bayes":
            return self.pricing.break_even(ratios)
        found = []
        for rows, pricing in self._remainders if arm.cutoff == "crossfit" else [self._whole]:
            if arm.method != "none" or pricing.costs.varying:
                scores = pricing.shifted(self.map(arm)(rows.scores))
                rows = pricing.weighted(rows).rescored(scores)
            found.append(Cutoffs(rows.view).study_medians(ratios))
        return np.mean(found, axis=0)

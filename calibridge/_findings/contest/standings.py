"""All scorecards together, and their tidy frames."""

import numpy as np
import pandas as pd

from calibridge._errors import InputError
from calibridge._findings.contest.bill import blind_costs
from calibridge._findings.contest.scoring import Scorecard
from calibridge._findings.contest.settings import BLIND, POOLED, ContestSettings
from calibridge._numerics.arrays import Floats
from calibridge._report.tidy import Axes, tidy
from calibridge._rows.rows import Rows
from calibridge._rules.pricing import Pricing

#: The seed and the family of each model that could not be trained, and the cause.
Failures = list[tuple[int, str, str]]


class Standings:
    def __init__(
        self, cards: dict[tuple[int, str], Scorecard], failures: Failures, settings: ContestSettings
    ) -> None:
        """`cards` are by seed and family. A model that could not be trained has none."""
        self.settings, self._failures = settings, failures
        blank = Scorecard.blank(settings)
        self.cards = [
            [cards.get((seed, family), blank) for family in settings.families]
            for seed in range(settings.seeds)
        ]
        #: The families that were trained on every seed. Only they are pooled.
        self.complete = np.isfinite(self._stack("oracle")).all(axis=(0, 2))
        if not self.complete.any():
            raise InputError(f"No model could be trained on every split. {failures[0][2]}")
        self._costs = self._by_scope("costs")
        self._mean_misses = self._by_scope("misses").mean(axis=0)
        self._blind = self._by_scope("blind")[:, 0]
        self._all_misses = float(self._by_scope("all_misses")[:, 0].mean())
        self.scopes = (POOLED, *settings.families)
        self._splits: Axes = {"seed": range(settings.seeds), "family": settings.families}
        self._cost_axes: Axes = {
            "size": settings.size,
            "cost_ratio": settings.ratios,
            "rule": settings.rules,
        }

    def _stack(self, name: str) -> Floats:
        """By seed and family, and then as in the scorecard."""
        return np.array([[getattr(card, name) for card in row] for row in self.cards])

    def _by_scope(self, name: str) -> Floats:
        """As `_stack`, with the pooled values before the families'."""
        values = self._stack(name)
        pooled = values[:, self.complete].mean(axis=1, keepdims=True)
        return np.concatenate([pooled, values], axis=1)

    def _place(self, scope: str, size: int, ratio: float) -> tuple[int, int, int]:
        at_ratio = int(self.settings.ratios.searchsorted(ratio))
        return self.scopes.index(scope), self.settings.size.index(size), at_ratio

    def mean_misses(self, scope: str, size: int, ratio: float) -> dict[str, float]:
        """The cost per row of missed events, by rule and for never and always acting."""
        misses = self._mean_misses[self._place(scope, size, ratio)]
        blind = {"never": self._all_misses, "always": 0.0}
        return dict(zip(self.settings.rules, misses.tolist(), strict=True)) | blind

    def seed_costs(self, scope: str, size: int, ratio: float) -> dict[str, Floats]:
        """Each seed's cost, by rule unless it ever failed here, and for never and always acting."""
        place = self._place(scope, size, ratio)
        by_rule = zip(self.settings.rules, self._costs[:, *place].T, strict=True)
        blind = dict(zip(BLIND, self._blind[:, place[-1]].T, strict=True))
        return {rule: costs for rule, costs in by_rule if np.isfinite(costs).all()} | blind

    def costs(self) -> pd.DataFrame:
        costs, oracle = self._stack("costs"), self._stack("oracle")[:, :, None, :, None]
        axes = self._splits | self._cost_axes
        return tidy(axes, cost=costs, regret=costs - oracle, threshold=self._stack("thresholds"))

    def summary(self) -> pd.DataFrame:
        oracle = self._by_scope("oracle")[:, :, None, :, None]
        regret, thresholds = self._costs - oracle, self._by_scope("thresholds")
        least = oracle.mean(axis=0)
        outlay = least + self.settings.earnings
        return tidy(
            {"family": self.scopes} | self._cost_axes,
            cost=self._costs.mean(axis=0),
            cost_sd=self._costs.std(axis=0, ddof=1),
            regret=regret.mean(axis=0),
            regret_sd=regret.std(axis=0, ddof=1),
            oracle=least,
            regret_ratio=regret.mean(axis=0) / np.where(outlay > 0, outlay, np.nan),
            threshold=thresholds.mean(axis=0),
            threshold_sd=thresholds.std(axis=0, ddof=1),
        )

    def ratio_curve(self) -> pd.DataFrame:
        settings = self.settings
        return tidy(
            {"family": self.scopes, "cost_ratio": settings.curve_ratios, "rule": settings.rules},
            cost=self._by_scope("curve").mean(axis=0),
            oracle=self._by_scope("curve_oracle").mean(axis=0)[..., None],
        )

    def diagnostics(self) -> pd.DataFrame:
        values = pd.DataFrame([card.diagnostics for row in self.cards for card in row])
        return tidy(self._splits).join(values)

    def baselines(self, rows: Rows, pricing: Pricing) -> pd.DataFrame:
        """On all rows; with dates, on the test windows, since the event rate can drift."""
        ratios, is_dated = self.settings.ratios, self.settings.date is not None
        costs = self._blind.mean(axis=0) if is_dated else blind_costs(rows, pricing, ratios)[0]
        return tidy({"cost_ratio": ratios}, never_act=costs[:, 0], always_act=costs[:, 1])

    def problems(self) -> pd.DataFrame:
        rows: list[tuple[object, ...]] = [
            (seed, family, None, "(model)", "failed", why) for seed, family, why in self._failures
        ]
        rows += [
            (seed, family, *problem)
            for seed, row in enumerate(self.cards)
            for family, card in zip(self.settings.families, row, strict=True)
            for problem in card.problems
        ]
        table = pd.DataFrame(rows, columns=["seed", "family", "size", "rule", "status", "message"])
        return table.astype({"size": "Int64"})

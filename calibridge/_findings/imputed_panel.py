"""The metrics of imputed data: each is measured in every copy, and pooled by Rubin's rules."""

import math
from collections.abc import Sequence
from typing import cast

import numpy as np

from calibridge._cautions import caution, collect_cautions
from calibridge._findings.panel import Panel, Plan
from calibridge._metrics.metric_table import METRICS, measure
from calibridge._metrics.sample import Sample
from calibridge._numerics.scales import LINEAR, SCALES, Scale
from calibridge._rows.rubin import between_copies, total_spread
from calibridge._rows.units import Spread

#: A mean of test statistics is no test. These take Rubin's variance from the stacked copies.
_STATISTICS = ("spiegelhalter_z", "hosmer_lemeshow")


def panel_of(sample: Sample, plan: Plan) -> Panel:
    return (Panel if sample.cohort.design.copies is None else ImputedPanel)(sample, plan)


class ImputedPanel(Panel):
    """Its test and curves are those of the stacked copies, whose design has Rubin's variance."""

    def _measured(self) -> tuple[dict[str, float], set[str]]:
        sample, names = self.sample, self.plan.names
        pooled = [name for name in names if name not in _STATISTICS]
        each = Plan(pooled, self.plan.n_resamples, 0, unasked=self.plan.unasked)
        with collect_cautions() as notes:
            copies = sample.cohort.imputed_copies()
            self._copies = [Panel(Sample(rows, sample.options), each) for rows in copies]
        # The copies raise the same doubts, each with its own figures.
        for note in {(note.code, note.text[:30]): note for note in notes}.values():
            caution(*note)
        statistics = [name for name in names if name in _STATISTICS]
        values = dict(zip(statistics, measure(sample, statistics)[0], strict=True))
        for name in each.names:
            scale, estimates = self._estimates(name)
            values[name] = float(scale.back(np.mean(scale.to(estimates))))
        return values, set().union(*(copy._doubted for copy in self._copies))

    def _estimates(self, name: str) -> tuple[Scale, np.ndarray]:
        """They are pooled as they are if one lies at an end of the metric's own scale."""
        scale = SCALES[METRICS[name].scale]
        estimates = np.array([copy.values[name] for copy in self._copies])
        with np.errstate(all="ignore"):
            return scale if np.isfinite(scale.to(estimates)).all() else LINEAR, estimates

    def spread(self, name: str) -> Spread | None:
        if name in _STATISTICS:
            return None
        scale, estimates = self._estimates(name)
        pooled = self._pooled(name, scale, estimates, [copy.spread(name) for copy in self._copies])
        slope = scale.slope(self.values[name])
        return pooled and Spread(pooled.error * slope, pooled.df, pooled.unseen * slope**2)

    def _pairs(self, other: Panel) -> list[tuple[Panel, Panel]]:
        return list(zip(self._copies, cast(ImputedPanel, other)._copies, strict=True))

    def less(self, other: Panel, name: str) -> float:
        if name in _STATISTICS:
            return super().less(other, name)
        return float(np.mean([a.less(b, name) for a, b in self._pairs(other)]))

    def paired_spread(self, other: Panel, name: str) -> Spread | None:
        if name in _STATISTICS:
            return None
        pairs = self._pairs(other)
        gaps = np.array([a.less(b, name) for a, b in pairs])
        return self._pooled(name, LINEAR, gaps, [a.paired_spread(b, name) for a, b in pairs])

    def _pooled(
        self, name: str, scale: Scale, estimates: np.ndarray, spreads: Sequence[Spread | None]
    ) -> Spread | None:
        if None in spreads:
            return None
        if len(spreads) < 2:
            return Spread(math.nan, math.nan)
        errors, dfs, unseen = np.array(spreads).T
        df, rows = float(dfs.mean()), self._copies[0].sample.cohort
        if rows.variance.is_binomial:  # as in mice, the rows less the coefficients
            df = rows.total - (2 if name == "calibration_slope" else 1)
        within, unseen = (np.mean(of / scale.slope(estimates) ** 2) for of in (errors**2, unseen))
        return total_spread(within, between_copies(scale.to(estimates)), df)._replace(unseen=unseen)

    def if_calibrated(self, name: str) -> tuple[float, float, float]:
        """The stack's error is tested. Each copy's is larger, by the noise of its own draws."""
        typical, limit, p_value = super().if_calibrated(name)
        stacked = self._calibrated.get(name)
        noise = 0 if stacked is None else max(self.values[name] - stacked[0], 0)
        return typical + noise, limit + noise, p_value

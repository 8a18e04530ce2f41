"""The tables of a diagnosis for one group of rows."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import ndtri

from calibridge._cautions import caution
from calibridge._diagnosis.draws import TEST_STATISTIC, Draws, band_points
from calibridge._metrics.curves import binomial_curve
from calibridge._metrics.metric_table import METRICS
from calibridge._metrics.sample import Sample
from calibridge._numerics.arrays import Floats
from calibridge._numerics.bins import histogram
from calibridge._numerics.percentiles import percentile_interval, percentiles, upper_tail_p
from calibridge._report.tidy import tidy

_WALD = ("calibration_intercept", "calibration_slope")
_HISTOGRAM_BINS = 40


class GroupFrames:
    """Each method gives this group's part of one frame of `Diagnosis`."""

    def __init__(
        self, samples: dict[str, Sample], names: list[str], values: Floats, draws: Draws | None
    ) -> None:
        self.samples, self.names, self.values, self.draws = samples, names, values, draws
        self.bootstrap = np.empty((0, *values.shape)) if draws is None else self._recentred(draws)

    def _recentred(self, draws: Draws) -> Floats:
        # Resampling adds its own noise to a fitted gap, so that plain percentiles can lie wholly
        # above the estimate. Such metrics' draws are moved to have it as their median.
        fitted = [METRICS[name].is_error or name == "discrimination" for name in self.names]
        median = percentiles(draws.bootstrap, [0.5])[0]
        moved = np.maximum(draws.bootstrap + (self.values - median), 0)
        return np.where(fitted, moved, draws.bootstrap)

    def metrics(self) -> pd.DataFrame:
        lower, upper = percentile_interval(self.bootstrap)
        for i, sample in enumerate(self.samples.values()):
            for j, name in enumerate(self.names):
                if name in _WALD:
                    estimate, error = sample.logistic_fits[name]
                    lower[i, j], upper[i, j] = estimate + ndtri([0.025, 0.975]) * error
        typical = limit = p_value = np.full(self.values.shape, np.nan)
        if self.draws is not None:
            self._mention_undefined_draws()
            null = self.draws.calibrated[..., :-1]
            typical, limit = percentiles(null, [0.5, 0.95])
            p_value = np.where(np.isnan(typical), np.nan, upper_tail_p(self.values, null))
        return tidy(
            {"score": list(self.samples), "metric": self.names},
            value=self.values,
            lower=lower,
            upper=upper,
            calibrated_median=typical,
            calibrated_upper=limit,
            p_value=p_value,
        )

    def _mention_undefined_draws(self) -> None:
        lost = (np.isnan(self.bootstrap) & ~np.isnan(self.values)).mean(axis=0).max(axis=0)
        named = [n for n, share in zip(self.names, lost, strict=True) if share and n not in _WALD]
        if named:
            caution(
                "few_events",
                f"Intervals rest on the resamples that define them: {', '.join(named)}.",
            )

    def differences(self) -> pd.DataFrame:
        scores = np.array(list(self.samples), dtype=object)
        a, b = np.array(list(combinations(range(len(scores)), 2)), dtype=int).reshape(-1, 2).T
        lower, upper = percentile_interval(self.bootstrap[:, a] - self.bootstrap[:, b])
        table = tidy(
            {"score": scores[a], "metric": self.names},
            value=self.values[a] - self.values[b],
            lower=lower,
            upper=upper,
        )
        table.insert(1, "less", scores[b].repeat(len(self.names)))
        return table

    def tests(self) -> pd.DataFrame:
        rows = next(iter(self.samples.values())).rows
        p_value = np.full(len(self.samples), np.nan)
        if self.draws is not None:
            observed = np.array([METRICS[TEST_STATISTIC].compute(s) for s in self.samples.values()])
            p_value = upper_tail_p(observed, self.draws.calibrated[..., -1])
        events = float(rows.events.sum())
        return tidy({"score": list(self.samples)}, rows=rows.total, events=events, p_value=p_value)

    def curves(self) -> pd.DataFrame:
        tables = []
        for i, (score, sample) in enumerate(self.samples.items()):
            fit, points = sample.isotonic.linear_map(), band_points(sample)
            counts = histogram(sample.view, _HISTOGRAM_BINS)
            centres = (np.arange(_HISTOGRAM_BINS) + 0.5) / _HISTOGRAM_BINS
            curves = {
                "uniform": binomial_curve(sample, "uniform").rename(columns={"score": "at"}),
                "isotonic": pd.DataFrame({"at": fit.knots, "observed": fit.values}),
                "histogram": pd.DataFrame({"at": centres, "rows": counts}),
            }
            if self.draws is not None:
                lower, upper = percentile_interval(self.draws.curves[:, i])
                curves["band"] = pd.DataFrame({"at": points, "lower": lower, "upper": upper})
            tables += [table.assign(score=score, curve=name) for name, table in curves.items()]
        columns = ["score", "curve", "at", "observed", "lower", "upper", "rows"]
        return pd.concat(tables, ignore_index=True)[columns]

"""All that is measured of one model in one group of rows."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import chdtrc, chdtri

from calibridge._cautions import caution, collect_cautions
from calibridge._inference.calibration_test import calibration_p_value
from calibridge._inference.gap_limits import mean_gap_limits
from calibridge._inference.metric_intervals import Interval, MetricIntervals
from calibridge._inference.paired import ALPHA
from calibridge._metrics.bucket_errors import BucketErrors
from calibridge._metrics.curves import binned_curve
from calibridge._metrics.doubts import crowds_one_end
from calibridge._metrics.influence import Influence
from calibridge._metrics.metric_table import METRICS, measure
from calibridge._metrics.sample import GRID, Sample
from calibridge._numerics.arrays import Floats
from calibridge._numerics.bins import histogram
from calibridge._numerics.buckets import bucket_scores
from calibridge._numerics.log_odds import log_odds, sigmoid
from calibridge._numerics.margin import NO_MARGIN, Margin
from calibridge._numerics.percentiles import percentile_interval, percentiles, upper_tail_p
from calibridge._rows.units import FEWEST_UNITS, Spread

#: These have intervals even with no resamples, since the finding and its figures need them.
_ALWAYS = ("observed_expected", "calibration_intercept", "calibration_slope", "auc", "brier")
_FEWEST_TEST_DRAWS = 1999
_HISTOGRAM_BINS = 40
#: Fine enough that the isotonic fit overfits the buckets as it does the rows.
_FINE_BUCKETS = 1024
_NUMBERS_AT_ONCE = 500_000

Columns = dict[str, Any]
CURVE_COLUMNS = ("at", "observed", "lower", "upper", "rows")


@dataclass(frozen=True)
class Plan:
    names: list[str]
    n_resamples: int
    random_state: int
    #: Whether to test, and to fit the smooth curve. A great many groups are only measured.
    tests: bool = True
    #: Whether differences between models get intervals.
    pairs: bool = False
    #: How many gaps' lower limits must hold together.
    family: int = 1
    #: Metrics that were not asked for and are not shown at first, and so raise no warning.
    unasked: frozenset[str] = frozenset()
    margin: Margin = NO_MARGIN


class Panel:
    def __init__(self, sample: Sample, plan: Plan) -> None:
        self.sample, self.plan = sample, plan
        self.values, self._doubted = self._measured()
        self.intervals = MetricIntervals(sample)
        #: Only the last influence is kept, since each has a term for every row.
        self._last: tuple[tuple[str, Sample], Influence] | None = None

    def _measured(self) -> tuple[dict[str, float], set[str]]:
        others = [name for name in self.plan.names if name in self.plan.unasked]
        asked = [name for name in self.plan.names if name not in others]
        values, doubted = measure(self.sample, asked)
        with collect_cautions():
            more, more_doubted = measure(self.sample, others)
        return dict(zip(asked + others, values + more, strict=True)), doubted | more_doubted

    def _influence(self, name: str, sample: Sample) -> Influence | None:
        of, wanted = METRICS[name].influence, self.plan.n_resamples or name in _ALWAYS
        if not (of and wanted) or math.isnan(self.values[name]):
            return None
        if self._last is None or self._last[0] != (name, sample):
            self._last = (name, sample), of(sample)
        return self._last[1]

    def spread(self, name: str) -> Spread | None:
        """Of a smooth metric that is to have an interval."""
        influence = self._influence(name, self.intervals.coarse)
        return influence and influence.spread(self.intervals.coarse.cohort)

    def less(self, other: "Panel", name: str) -> float:
        return self.values[name] - other.values[name]

    def paired_spread(self, other: "Panel", name: str) -> Spread | None:
        """Two models can differ by less than a bucket's width, so they are compared row by row."""
        ours, theirs = (panel._influence(name, panel.sample) for panel in (self, other))
        return ours and theirs and self.sample.cohort.spread(ours.terms - theirs.terms)

    def interval(self, name: str) -> Interval:
        if (spread := self.spread(name)) is not None:
            return self.intervals.of_smooth(name, self.values[name], spread)
        if not self.plan.n_resamples:
            return Interval()
        return self.intervals.of_error(name, self.values[name])

    def mention_thin_data(self) -> None:
        if not self.intervals.has_units:
            caution(
                "few_units",
                f"The rows amount to fewer than {FEWEST_UNITS} independent rows or clusters, so "
                "there is no test, and most intervals are left out.",
            )
        elif self.sample.rows.has_both_classes and not self.intervals.has_events:
            caution(
                "few_events",
                f"One class has fewer than {FEWEST_UNITS} independent cases, so auc and the "
                "other averages mean little, and have no interval.",
            )

    @cached_property
    def _judged(self) -> MetricIntervals:
        """Of the rows that the verdict is about."""
        rest = self.sample.less_certain(self.plan.margin)
        return self.intervals if rest is self.sample else MetricIntervals(rest)

    def test(self) -> tuple[float, float, float]:
        """The headline p-value, and the one-sided limits of the gap."""
        if not (self.plan.tests and self._judged.has_units):
            return math.nan, math.nan, math.nan
        return self._p_value(), *self._judged.of_gap(ALPHA / self.plan.family, ALPHA)

    def _p_value(self) -> float:
        sample = self._judged.sample
        # Groups that stop short borrow their outcomes, which can prove nothing.
        if (is_short := sample.cohort.follow_up.is_short) is not None:
            if is_short.all():
                return math.nan
            sample = sample.take(~is_short)
            if not sample.cohort.has_enough_units:
                return math.nan
        draws = max(self.plan.n_resamples, _FEWEST_TEST_DRAWS)
        generator = np.random.default_rng([self.plan.random_state, 1])
        sample, is_graded = sample.stabilised(), sample.is_graded
        buckets = sample.buckets if is_graded else bucket_scores(sample.view, 80)
        bootstrap = sample.rows.variance.bootstrap(sample.as_claimed(buckets))
        return calibration_p_value(bootstrap, draws, generator, by_bucket=is_graded)

    def rates(self) -> tuple[float, ...]:
        """The event rate, the mean score and the rate's one-sided limits, less certain rows."""
        sample = self._judged.sample
        risk, certain = sample.cohort.risk, sample.certain
        if not (self.plan.tests and self._judged.has_units):
            return risk - certain, math.nan, math.nan, math.nan
        expected = float(sample.buckets.shares @ sample.buckets.scores) - certain
        low, high = mean_gap_limits(sample.smooth, ALPHA)
        return risk - certain, expected, max(expected + low, 0), min(expected + high, 1)

    @cached_property
    def _band_points(self) -> Floats:
        """Evenly over the range, and evenly over the rows."""
        scores = self.sample.view.scores
        even = scores[0] + GRID * (scores[-1] - scores[0])
        return np.sort(np.append(even, scores[(GRID * (len(scores) - 1)).astype(int)]))

    @cached_property
    def _calibrated(self) -> dict[str, Floats]:
        """Each error of the data and then of a calibrated model's samples; and their ``band``."""
        sample, count = self.sample, self.plan.n_resamples
        if not (count and self.intervals.has_units):
            return {}
        buckets = bucket_scores(sample.view, _FINE_BUCKETS, sample.bin_edges)
        errors, at = BucketErrors(buckets, sample.options), buckets.holding(self._band_points)
        fitted = np.interp(buckets.scores, sample.buckets.scores, self.intervals.curve.fitted)
        bootstrap = sample.rows.variance.bootstrap(buckets, fitted)
        statistics = {
            name: statistic
            for name, value in self.values.items()
            if (statistic := METRICS[name].on_buckets)
            and not math.isnan(value)
            and name not in self._doubted
        }
        if crowds_one_end(sample) and not sample.rows.variance.is_binomial:
            # It turns on single rare events, which only the parametric bootstrap imitates.
            statistics.pop("miscalibration", None)
        generator = np.random.default_rng([self.plan.random_state, 2])
        step = _NUMBERS_AT_ONCE // len(buckets) + 1
        parts = [{name: of(errors, buckets.rates[None]) for name, of in statistics.items()}]
        bands = []
        for start in range(0, count, step):
            rates = bootstrap.rates(buckets.scores, min(step, count - start), generator)
            parts.append({name: of(errors, rates) for name, of in statistics.items()})
            bands.append(errors.isotonic(rates)[:, at])
        found = {name: np.concatenate([part[name] for part in parts]) for name in statistics}
        return found | {"band": np.concatenate(bands)}

    def if_calibrated(self, name: str) -> tuple[float, float, float]:
        """The median and 95th percentile of a calibrated model's error, and the p-value."""
        if (of := METRICS[name].df) and (df := of(self.sample)):
            return *chdtri(df, [0.5, 0.05]), chdtrc(df, self.values[name])
        if (found := self._calibrated.get(name)) is None:
            return math.nan, math.nan, math.nan
        typical, limit = percentiles(found[1:], [0.5, 0.95]).clip(max=1)
        return typical, limit, float(upper_tail_p(found[0], found[1:]))

    def curves(self) -> dict[str, Columns]:
        sample, fit = self.sample, self.sample.isotonic.linear_map()
        centres = (np.arange(_HISTOGRAM_BINS) + 0.5) / _HISTOGRAM_BINS
        curves = {
            "uniform": _named(binned_curve(sample, sample.uniform_bins)),
            "isotonic": {"at": fit.knots, "observed": fit.values},
            "histogram": {"at": centres, "rows": histogram(sample.view, _HISTOGRAM_BINS)},
        }
        if "band" in self._calibrated:
            lower, upper = percentile_interval(self._calibrated["band"])
            curves["band"] = {"at": self._band_points, "lower": lower, "upper": upper}
        if self.plan.tests:
            curves["quantile"] = _named(binned_curve(sample, sample.quantile_bins))
            curves["smooth"] = _named(self.intervals.curve.band(0.95))
            if not (self.intervals.has_units and self.sample.rows.has_both_classes):
                del curves["smooth"]["lower"], curves["smooth"]["upper"]
            curves |= self._by_outcome()
        return curves

    def _by_outcome(self) -> dict[str, Columns]:
        """A histogram of each class. Its bins are even in log-odds if the scores crowd one end."""
        view, edges = self.sample.view, np.linspace(0, 1, _HISTOGRAM_BINS + 1)
        if crowds_one_end(self.sample):
            low, high = log_odds(self.sample.buckets.scores[[0, -1]], 1e-6)
            edges = sigmoid(np.linspace(low - 0.3, high + 0.3, _HISTOGRAM_BINS + 1))
        cuts = np.concatenate([[0], view.scores.searchsorted(edges[1:-1]), [len(view)]])
        rows, events = np.diff(view.rows_below(cuts)), np.diff(view.events_below[cuts])
        bins = {"at": (edges[:-1] + edges[1:]) / 2, "lower": edges[:-1], "upper": edges[1:]}
        return {"events": bins | {"rows": events}, "non_events": bins | {"rows": rows - events}}


def _named(curve: tuple[Floats, ...]) -> Columns:
    return dict(zip(CURVE_COLUMNS, curve, strict=False))

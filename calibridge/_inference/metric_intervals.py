"""The 95% interval of each metric that has an honest one."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from calibridge._inference.gap_limits import BINS, GapLimits, bins_needed, mean_gap_limits
from calibridge._inference.scatter import scatter_limit
from calibridge._metrics import formulas
from calibridge._metrics.coarse_rows import coarse_sample
from calibridge._metrics.influence import risk
from calibridge._metrics.metric_table import METRICS
from calibridge._metrics.sample import BUCKETS, Sample
from calibridge._metrics.smooth_curve import SmoothCurve
from calibridge._numerics.arrays import Indices
from calibridge._numerics.binomial import binomial_interval
from calibridge._numerics.scales import SCALES
from calibridge._rows.units import Spread

#: The power of the gaps that each error is a mean of. No interval of the other errors held.
_POWERS = {"ece": 1, "ici": 1, "miscalibration": 2, "qmse": 2}


class Interval(NamedTuple):
    lower: float = math.nan
    upper: float = math.nan
    standard_error: float = math.nan


class MetricIntervals:
    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        #: The rows whose influences give the standard errors.
        self.coarse = coarse_sample(sample)

    @property
    def has_units(self) -> bool:
        return self.coarse.cohort.has_enough_units

    @property
    def has_events(self) -> bool:
        return self.coarse.cohort.has_enough_of_each_class

    @property
    def curve(self) -> SmoothCurve:
        return self.sample.smooth

    def of_smooth(self, name: str, value: float, spread: Spread) -> Interval:
        """A t interval, by the delta method on the metric's scale."""
        if name == "uncertainty" or (name == "observed_expected" and not self.has_events):
            if not self.has_units:
                return Interval()
            return Interval(*self._from_event_rate(name), spread.error)
        if not (self.has_events or spread.df == math.inf) or not spread.error > 0:
            return Interval()
        lower, upper = SCALES[METRICS[name].scale].limits(value, spread.half_width())
        if name == "discrimination":
            # The isotonic fit flatters itself; the smooth one hardly does.
            smooth = self.coarse.rows.rescored(self.curve.fitted[self._bucket_of_row])
            remaining = formulas.mean_loss(smooth, formulas.squared_loss)
            least = formulas.uncertainty(self.sample) - remaining
            lower = min(value, least) - spread.half_width()
        if name == "observed_expected":
            upper = min(upper, 1 / formulas.mean_score(self.sample))
        lower, upper = np.clip([lower, upper], *METRICS[name].bounds)
        return Interval(lower, upper, spread.error)

    @cached_property
    def risk_spread(self) -> Spread:
        return risk(self.coarse).spread(self.coarse.cohort)

    def of_risk(self) -> Interval:
        """Of the share of rows with the event: a t interval of its log-odds, or the exact one."""
        spread = self.risk_spread
        if self.has_events:
            limits = SCALES["logit"].limits(self.sample.cohort.risk, spread.half_width())
            return Interval(*limits, spread.error)
        return Interval(*self._exact_risks(), spread.error) if self.has_units else Interval()

    def _exact_risks(self) -> tuple[float, float]:
        """Clopper and Pearson (1934), on the effective cases."""
        view = self.sample.view
        totals = np.array([[min(view.total_events, view.total_rows)], [view.total_rows]])
        events, cases = self.coarse.cohort.variance.binomial_counts(np.empty(0), *totals)
        _, (lower,), (upper,) = binomial_interval(events, cases, 0.95, "exact")
        seen = self.sample.cohort.risk
        return min(lower, seen), max(upper, seen)

    def _from_event_rate(self, name: str) -> tuple[float, float]:
        """The exact limits of the rate, carried over to the metric."""
        lower, upper = self._exact_risks()
        if name == "observed_expected":
            expected = formulas.mean_score(self.sample)
            return lower / expected, upper / expected
        ends = [end * (1 - end) for end in (lower, upper)]
        return min(ends), 0.25 if lower < 0.5 < upper else max(ends)

    def of_error(self, name: str, value: float) -> Interval:
        """From `GapLimits`, widened if need be to hold the estimate."""
        if name not in _POWERS or not self.has_units or math.isnan(value):
            return Interval()
        sample, starts = self.sample, self._stretches(BINS)
        if name in ("ece", "qmse"):
            bins = sample.ece_bins if name == "ece" else sample.quantile_bins
            starts = sample.buckets.lowest.searchsorted(sample.view.scores[bins.edges[:-1]])
        limits = self._gap_limits(starts, _POWERS[name])
        upper = limits.upper(0.025) + limits.hidden * (name in ("ici", "miscalibration"))
        return Interval(min(limits.lower(0.025), value, 1), min(max(upper, value), 1))

    def of_gap(self, lower_tail: float, upper_tail: float) -> tuple[float, float]:
        """One-sided limits of the true mean gap, which is never less than the gap of the means.

        Three lower limits split their tail, by Bonferroni's inequality. The upper ones need not, as
        the greatest is taken: an intersection-union test (Berger, 1982).
        """
        limits = self.mean_gap
        low, high = mean_gap_limits(self.curve, lower_tail / 4)
        lower = max(low, -high, limits.lower(lower_tail / 2))
        low, high = mean_gap_limits(self.curve, upper_tail)
        buckets = self.sample.buckets
        most = 0.5 + float(buckets.shares @ abs(buckets.scores - 0.5))
        binned = (own.upper(upper_tail) + own.hidden for own in (limits, *self._finer_limits()))
        upper = max(-low, high, max(binned) + scatter_limit(self.sample, upper_tail))
        # Censored rows for which no known row stands could have any gap.
        follow_up = self.sample.cohort.follow_up
        unseen, borrowed = follow_up.positivity_violation, follow_up.stopped_short
        return max(lower * (1 - unseen) - borrowed, 0), min(upper, most) * (1 - unseen) + unseen

    @property
    def mean_gap(self) -> GapLimits:
        return self._gap_limits(self._stretches(BINS), 1)

    @property
    def has_wide_bins(self) -> bool:
        """Whether some hold several values, as those of grades do not."""
        return len(self._stretches(BINS)) < len(self.sample.buckets)

    def _finer_limits(self) -> list[GapLimits]:
        if not self.has_wide_bins or (bins := bins_needed(self.curve)) == BINS:
            return []
        own = self if bins < BUCKETS else MetricIntervals(self.sample.in_buckets(4 * bins))
        return [own._gap_limits(own._stretches(bins), 1)]

    def _stretches(self, count: int) -> Indices:
        """The first buckets of stretches with equal sums of sds. A grade stands alone."""
        buckets = self.sample.buckets
        sds = buckets.shares * np.sqrt(buckets.scores * (1 - buckets.scores) + 1e-12)
        stretch = np.floor(count * (sds.cumsum() - sds / 2) / sds.sum())
        is_cut = np.diff(stretch) > 0
        if (filled := self.sample.filled_values) is not None:
            is_cut |= filled[1:] | filled[:-1]
        return np.append(True, is_cut).nonzero()[0]

    def _gap_limits(self, starts: Indices, power: int) -> GapLimits:
        gaps = abs(self.curve.fitted - self.sample.buckets.scores) ** power
        of_scores = self.coarse.rows.mean(gaps[self._bucket_of_row])[1].error
        return GapLimits(self.curve, starts, power, of_scores)

    @cached_property
    def _bucket_of_row(self) -> np.ndarray:
        return self.sample.buckets.holding(self.coarse.rows.scores)


def paired_interval(name: str, difference: float, spread: Spread) -> Interval:
    most = np.ptp(METRICS[name].bounds)
    lower, upper = np.clip(spread.limits(difference), -most, most)
    return Interval(lower, upper, spread.error)


def combined_interval(a: float, of_a: Interval, b: float, of_b: Interval) -> Interval:
    """The MOVER (Zou and Donner, 2008): ``a - b - √((a - lower a)² + (upper b - b)²)``, and
    likewise above. It gains nothing by pairing.
    """
    return Interval(
        a - b - math.hypot(a - of_a.lower, of_b.upper - b),
        a - b + math.hypot(of_a.upper - a, b - of_b.lower),
    )

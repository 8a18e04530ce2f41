"""The 95% interval of each metric that has an honest one."""

import math
from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from calibridge._inference.error_limits import ErrorLimits, Statistic
from calibridge._metrics import formulas
from calibridge._metrics.bucket_errors import BucketErrors
from calibridge._metrics.coarse_rows import coarse_sample
from calibridge._metrics.influence import Influence
from calibridge._metrics.metric_table import METRICS
from calibridge._metrics.sample import Sample
from calibridge._metrics.smooth_curve import SmoothCurve
from calibridge._numerics.arrays import Floats
from calibridge._numerics.binomial import binomial_interval
from calibridge._rows.rows import Rows

#: Redraws at each step of a path. The margin always takes as many, so that it does not move.
_PATH_DRAWS = 400


class Interval(NamedTuple):
    lower: float = math.nan
    upper: float = math.nan
    standard_error: float = math.nan


class MetricIntervals:
    def __init__(self, sample: Sample, seed: list[int]) -> None:
        self.sample, self.seed = sample, seed
        #: The rows whose influences `of_smooth` takes.
        self.coarse = coarse_sample(sample)

    @property
    def has_units(self) -> bool:
        return self.coarse.cohort.has_enough_units

    @property
    def has_events(self) -> bool:
        return self.coarse.cohort.has_enough_of_each_class

    @cached_property
    def curve(self) -> SmoothCurve:
        return SmoothCurve(self.sample.rows, self.sample.buckets)

    @cached_property
    def _errors(self) -> BucketErrors:
        return BucketErrors(self.sample.buckets, self.sample.options)

    @cached_property
    def _limits(self) -> ErrorLimits:
        return ErrorLimits(self.curve, self._errors, _PATH_DRAWS, self.seed)

    def of_smooth(self, name: str, value: float, influence: Influence) -> Interval:
        """A t interval, on the metric's own scale."""
        spread = influence.spread(self.coarse.cohort)
        if name == "uncertainty" or (name == "observed_expected" and not self.has_events):
            if not self.has_units:
                return Interval()
            return Interval(*self._from_event_rate(name), spread.error)
        if not (self.has_events or spread.freedom == math.inf) or not spread.error > 0:
            return Interval()
        lower, upper = _on_scale(METRICS[name].scale, value, spread.reach())
        if name == "discrimination":
            # The isotonic fit flatters itself; the smooth one hardly does.
            smooth = self.coarse.rows.rescored(self.curve.fitted[self._bucket_of_row])
            remaining = formulas.mean_loss(smooth, formulas.squared_loss)
            least = formulas.uncertainty(self.sample) - remaining
            lower = max(min(value, least) - spread.reach(), 0)
        return Interval(lower, upper, spread.error)

    def _from_event_rate(self, name: str) -> tuple[float, float]:
        """Clopper and Pearson's limits of the rate, carried over to the metric."""
        view, noise = self.sample.view, self.coarse.cohort.noise
        totals = np.array([[min(view.total_events, view.total_rows)], [view.total_rows]])
        events, cases = noise.binomial_counts(np.empty(0), *totals)
        _, (lower,), (upper,) = binomial_interval(events, cases, 0.95, "exact")
        if name == "observed_expected":
            expected = formulas.mean_score(self.sample)
            return lower / expected, upper / expected
        ends = [end * (1 - end) for end in (lower, upper)]
        return min(ends), 0.25 if lower < 0.5 < upper else max(ends)

    def of_error(self, name: str, value: float) -> Interval:
        """From `ErrorLimits`, widened if need be to hold the estimate."""
        if name not in _TRUE_ERRORS or not self.has_units or math.isnan(value):
            return Interval()
        lower, upper = self._error_limits(name, 0.025)
        return Interval(min(lower, value), max(upper, value))

    def smallest_margin(self) -> float:
        return self._error_limits("ici", 0.05)[1] if self.has_units else math.nan

    def _error_limits(self, name: str, tail: float) -> tuple[float, float]:
        errors, limits, form = self._errors, self._limits, _TRUE_ERRORS[name]
        on_buckets = METRICS[name].on_buckets
        assert on_buckets is not None
        statistic = partial(on_buckets, errors)
        # Loess's own limit is one truth, and the gap to the true curve another. Both are covered.
        truths: list[Statistic] = [partial(of, errors) for of in (on_buckets, form.direct) if of]
        lower, upper = limits.both(statistic, truths, tail * form.tail_share)
        if name == "ici":
            seeing: list[Statistic] = [statistic, errors.decile_gap]
            upper = max(upper, *(limits.shifted(s, errors.mean_gap, tail) for s in seeing))
        # The redraws hold the scores fixed, and another sample would have other scores.
        buckets, rows = errors.buckets, self.coarse.rows
        terms = abs(self.curve.fitted - buckets.scores) ** form.power
        reach = rows.mean(terms[self._bucket_of_row])[1].reach(1 - 2 * tail)
        middle, half = (lower + upper) / 2, math.hypot((upper - lower) / 2, reach)
        return max(middle - half, 0), middle + half

    @cached_property
    def _bucket_of_row(self) -> np.ndarray:
        return self.sample.buckets.holding(self.coarse.rows.scores)


def paired_interval(rows: Rows, difference: float, of_a: Influence, of_b: Influence) -> Interval:
    """A t interval from the difference of the two influences."""
    spread = rows.design.spread(of_a.terms - of_b.terms)
    return Interval(difference - spread.reach(), difference + spread.reach(), spread.error)


def combined_interval(a: float, of_a: Interval, b: float, of_b: Interval) -> Interval:
    """Zou and Donner's MOVER: ``a - b`` less the hypotenuse of a's reach down and b's reach up,
    and likewise above. It gains nothing by pairing.
    """
    return Interval(
        a - b - math.hypot(a - of_a.lower, of_b.upper - b),
        a - b + math.hypot(of_a.upper - a, b - of_b.lower),
    )


def _on_scale(scale: str, value: float, reach: float) -> tuple[float, float]:
    """The delta method: ``g⁻¹(g(value) ± reach g'(value))``, for the scale's function g."""
    ends = np.array([-reach, reach])
    if scale == "log":
        ends = value * np.exp((ends / value).clip(-50, 50))
    elif scale == "log_below_1":
        ends = 1 - (1 - value) * np.exp((-ends / (1 - value)).clip(-50, 50))
    elif scale == "logit":
        ends = expit(logit(value) + ends / (value * (1 - value) or np.nan))
    else:
        ends += value
    return float(ends[0]), float(ends[1])


class _TrueError(NamedTuple):
    #: The error is near the mean of the gaps to this power.
    power: int
    #: The path's direction is itself an estimate, which binned errors need thinner tails to bear.
    tail_share: float = 1
    #: The error of a true curve, where that is not the statistic of its rates.
    direct: Callable[[BucketErrors, Floats], Floats] | None = None


#: The largest gap, the gaps' quantiles and the errors on a grid are absent: no interval held.
_TRUE_ERRORS = {
    "ece": _TrueError(1, tail_share=0.4),
    "ici": _TrueError(1, direct=BucketErrors.mean_gap),
    "miscalibration": _TrueError(2),
    "qmse": _TrueError(2, tail_share=0.4),
}

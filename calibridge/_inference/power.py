"""How many independent rows a study needs to pass the gate, from simulated counts in its bins."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtri, pdtrc

from calibridge._inference.gap_limits import BINS, bins_by_chance
from calibridge._inference.metric_intervals import MetricIntervals
from calibridge._inference.paired import ALPHA
from calibridge._metrics.rounding import (
    MOST_COARSE,
    MOST_ON_A_SCALE,
    MOST_UNEVEN,
    are_rounded,
    unevenness,
)
from calibridge._metrics.sample import (
    GRADED_SHARE,
    MOST_GRADES,
    MetricOptions,
    Sample,
    counted_rows,
)
from calibridge._numerics.arrays import Floats
from calibridge._numerics.binomial import binomial_interval
from calibridge._numerics.buckets import Buckets
from calibridge._numerics.log_odds import log_odds, sigmoid
from calibridge._numerics.margin import Margin
from calibridge._rows.units import FEWEST_UNITS

POWER = 0.8
_STUDIES, _NUMBERS_AT_ONCE = 3000, 600_000
#: With a larger share of values that are yet to be seen, those of rounded scores are filled in.
_FEW_UNSEEN = 0.05
_FEWEST_ROWS, _MOST_ROWS = 10, 1e13
#: The search for a size ends when a step changes it by under this share, or after so many steps.
_SETTLED, _MOST_STEPS = 0.03, 12


def shift_for(scores: Floats, shares: Floats, gap: float) -> Floats:
    """The true rates, if the scores' log-odds are shifted until their mean has risen by `gap`."""
    if not gap:
        return scores
    logits, mean = log_odds(scores, 1e-15), shares @ scores
    return sigmoid(logits + brentq(lambda by: shares @ sigmoid(logits + by) - mean - gap, -80, 80))


def _on_their_grid(values: Buckets) -> tuple[Floats, Floats] | None:
    """If the scores were rounded, every value that a large study would have, and its share."""
    step = np.diff(values.scores).min(initial=1)
    if len(values) <= MOST_ON_A_SCALE or np.ptp(values.scores) > 10 * MOST_GRADES * step:
        return None
    steps = (values.scores - values.scores[0]) / step
    if abs(steps - steps.round()).max() > 0.05:
        return None
    middles = values.shares.cumsum() - values.shares / 2
    knots, levels = (np.linspace(middles[0], middles[-1], count) for count in (16, 50_000))
    spread = np.interp(levels, knots, np.interp(knots, middles, steps)).round()
    filled, counts = np.unique(spread, return_counts=True)
    scores = (values.scores[0] + filled * step).clip(0, 1)
    return (scores, counts / counts.sum()) if len(filled) <= MOST_GRADES else None


@dataclass(frozen=True)
class Population:
    """The scores that a new study would have."""

    scores: Floats
    shares: Floats
    #: Whether it would have these very values, which are then judged one by one.
    is_discrete: bool
    #: The rows, in the design at hand, that are worth one independent case.
    effect: float = 1.0

    @classmethod
    def of(cls, sample: Sample) -> "Population":
        """The share of new rows with a new value is that of the values seen once (Good, 1953)."""
        buckets = sample.buckets
        continuous = cls(buckets.scores, buckets.shares, is_discrete=False)
        if (values := sample.values) is None:
            return continuous
        unseen = values.shares @ ((units := sample.rows.variance.units_in(values)) < 1.5)
        rounded = _on_their_grid(values) if unseen > _FEW_UNSEEN else None
        scores, shares = rounded or (values.scores, values.shares)
        is_fine = len(scores) > MOST_COARSE and are_rounded(scores)
        is_discrete = rounded is not None or 1 - unseen >= GRADED_SHARE
        if not is_discrete or (is_fine and unevenness(units) < MOST_UNEVEN):
            return continuous
        return cls(scores, shares, is_discrete=True)

    def rows_needed(self, margin: Margin, gap: float = 0, power: float = POWER) -> int | None:
        """To two digits; or None if no study would pass so often."""
        rates = shift_for(self.scores, self.shares, gap)
        rate = float(self.shares @ rates)
        if not (room := float(margin.at(rate)) - abs(gap)) > 0:
            return None
        # This many would pin the mean rate alone. Noise then falls with the root of the rows.
        rows = 4 * (self.shares @ (rates * (1 - rates))) / room**2
        floor = abs(gap) / margin.at(rate)
        for _ in range(_MOST_STEPS):
            rows = max(rows, _FEWEST_ROWS)
            reached = np.quantile(self._limits(rows, rates, margin), power, method="lower")
            step = (max(reached - floor, 1e-3) / (1 - floor)) ** 2
            if (rows := rows * step) > _MOST_ROWS:
                return None
            if abs(step - 1) < _SETTLED:
                break
        rows = max(rows, _FEWEST_ROWS) * self.effect
        return int(round(rows, 1 - math.floor(math.log10(rows))))

    def _limits(self, rows: float, rates: Floats, margin: Margin) -> Floats:
        """Each simulated study's upper limit, in margins; infinite if a part of it would fail."""
        expected = Buckets(self.scores, self.scores, rows * self.shares, rows * self.shares * rates)
        sample = Sample(counted_rows(expected), MetricOptions())
        # A row's value is judged alone if four others have it. Near the share of such rows that
        # makes scores graded, a study could go either way, and graded ones are harder to pass.
        filled = self.shares @ pdtrc(FEWEST_UNITS - 2, expected.rows)
        is_graded = self.is_discrete and filled > GRADED_SHARE - 0.03
        sample.filled_values = expected.rows > FEWEST_UNITS - 1 if is_graded else None
        bins = (intervals := MetricIntervals(sample)).mean_gap
        shape = min(_STUDIES, _NUMBERS_AT_ONCE // len(bins.cases)), len(bins.cases)
        events = np.random.default_rng(0).binomial(bins.cases.astype(np.int64), bins.rates, shape)
        seen = events / bins.cases
        rate, mean = (seen @ bins.shares).clip(0, 1), bins.shares @ bins.scores
        _, *ends = binomial_interval(rate * rows, np.full(len(rate), rows), 1 - 2 * ALPHA, "exact")
        uppers = bins.uppers(seen, ALPHA)
        if intervals.has_wide_bins:  # a right model's limit grows with the root of the bins
            uppers = uppers.clip(bins.upper(ALPHA, 0) * np.sqrt(bins_by_chance(len(seen)) / BINS))
        limits = np.maximum(
            uppers / (margin.at(rate) + 1e-300),
            margin.multiples(np.array(ends), mean).max(axis=0),
        )
        reach = -ndtri(ALPHA / 2 / shape[1]) * np.sqrt(bins.rates * (1 - bins.rates) / bins.cases)
        nearest = np.clip(bins.scores, seen - reach, seen + reach)
        is_beyond = margin.multiples(bins.rates, bins.scores) > 1
        fails = (is_beyond & (margin.multiples(nearest, bins.scores) > 1)).any(axis=1)
        return np.where(fails, np.inf, limits.clip(max=1e3))

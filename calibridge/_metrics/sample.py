"""One set of scored rows, and the pieces that its metrics and curves share."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from calibridge._cautions import caution
from calibridge._metrics.rounding import are_continuous, claimed
from calibridge._metrics.smooth_curve import SmoothCurve
from calibridge._numerics.arrays import Flags, Floats, Indices
from calibridge._numerics.bins import Bins, quantile_bins, uniform_bins
from calibridge._numerics.buckets import Buckets, bucket_scores, on_the_grid
from calibridge._numerics.density import DENSITY_FORMS, reflected_density, unit_grid
from calibridge._numerics.isotonic import IsotonicBlocks, fit_isotonic
from calibridge._numerics.locfit import fit_locfit, window_rows
from calibridge._numerics.loess import fit_loess
from calibridge._numerics.log_odds import finite_log_odds
from calibridge._numerics.logistic import LogisticFit, fit_logistic
from calibridge._numerics.margin import Margin
from calibridge._numerics.r_stream import RStream
from calibridge._numerics.sorted_scores import SortedScores, sort_scores
from calibridge._numerics.windows import nearest_events
from calibridge._rows import checks
from calibridge._rows.rows import Rows
from calibridge._rows.units import FEWEST_UNITS, product

#: The share of the rows in a window of `wmse` and `lcs`.
WINDOW_SHARE = 0.15
JITTER = 0.001
GRID = unit_grid(100)
MOST_BINS = 100_000
#: More values than this are those of a continuous score that was rounded.
MOST_GRADES = 2000
GRADED_SHARE = 0.8
BUCKETS = 160
#: A score this near to 0 or 1 says the same, as 99.99% does, unless more than a few are `_NEAR`.
_ALL_BUT, _NEAR, _FEW_NEAR = 0.001 + 1e-9, 0.1, 0.1
#: Between these sizes, samples share their noise. Smaller ones draw it quickly enough.
_FEW_ROWS, _KEPT_DRAWS = 2**14, 2**17
_NO_FIT = LogisticFit(np.full(2, np.nan), np.full(2, np.nan), "there is no fit")


@dataclass(frozen=True)
class MetricOptions:
    """The settings that metrics and curves take."""

    n_bins: int = 10
    seed: int = 1
    jitter: float = JITTER
    density: str = "r4.4"
    strategy: str = "uniform"

    @classmethod
    def checked(
        cls,
        n_bins: int = 10,
        seed: int = 1,
        jitter: float = JITTER,
        density: str = "r4.4",
        strategy: str = "uniform",
    ) -> "MetricOptions":
        return cls(
            checks.as_whole(n_bins, "n_bins", 1, MOST_BINS),
            checks.as_seed(seed),
            checks.as_real(jitter, "jitter", 0, 0.1),
            checks.as_choice(density, "density", DENSITY_FORMS),
            checks.as_choice(strategy, "strategy", ("uniform", "quantile")),
        )


class Sample:
    """Computes each shared piece when first asked, and only once.

    The noise of `lcs` is `noise` if that is given, and otherwise comes from the options' seed.
    """

    def __init__(self, rows: Rows, options: MetricOptions, noise: Floats | None = None) -> None:
        #: Every row, and those whose outcome is known.
        self.cohort, self.rows = rows, rows.counted
        self.options = options
        self._noise = noise
        #: Mean losses that were summed before these rows were merged, by the metric's name.
        self.exact_losses: dict[str, float] = {}
        #: Whether that merging gave many rows of different scores one value.
        self.is_pooled = False

    @property
    def view(self) -> SortedScores:
        return self.rows.view

    def stabilised(self) -> "Sample":
        """For a test, which needs only the event rate at each score."""
        if self.cohort.follow_up.censoring_survival is None:
            return self
        parts = self.buckets.holding(self.cohort.scores)
        return Sample(self.cohort.stabilised(parts), self.options)

    def take(self, which: Flags) -> "Sample":
        part = Sample(self.cohort.take(which), self.options)
        part.is_pooled = self.is_pooled
        return part

    def less_certain(self, margin: Margin) -> "Sample":
        """Without its `certain` rows, if they are within the widest of a relative margin. The rest
        are then judged as if they had come alone.
        """
        if not (margin.is_relative and self.certain):
            return self
        rows = self.rows
        weights = product(self.are_certain(rows.scores) * 1.0, rows.weights)
        if abs(np.average(rows.outcomes - rows.scores, weights=weights)) > margin.at(0.5):
            return self
        return self.take(~self.are_certain(self.cohort.scores))

    def are_certain(self, scores: Floats) -> Flags:
        return (abs(scores - (self.certain > 0)) < _NEAR / 2) & (self.certain != 0)

    def jittered_scores(self) -> Floats:
        if self._noise is not None:
            return self.rows.scores + self._noise
        count, stream = len(self.rows), (self.options.seed, self.options.jitter)
        if _FEW_ROWS < count <= _KEPT_DRAWS:
            return _first_draws(*stream)[:count] + self.rows.scores
        noisy = RStream(self.options.seed).normal(count, self.options.jitter)
        noisy += self.rows.scores
        return noisy

    @cached_property
    def quantile_bins(self) -> Bins:
        return quantile_bins(self.view, self.options.n_bins)

    @cached_property
    def uniform_bins(self) -> Bins:
        return uniform_bins(self.view, self.options.n_bins)

    @property
    def ece_bins(self) -> Bins:
        return self.uniform_bins if self.options.strategy == "uniform" else self.quantile_bins

    @cached_property
    def isotonic(self) -> IsotonicBlocks:
        return fit_isotonic(self.view)

    @property
    def window_size(self) -> int:
        """Rows in a moving-average window."""
        return round(len(self.rows) * WINDOW_SHARE)

    @cached_property
    def window_events(self) -> Floats:
        """Events in the moving-average window at each grid point."""
        if not self.window_size:
            caution(
                "undefined",
                "Too few rows for wmse and the moving average, which need 4: they are NaN.",
            )
            return np.full(len(GRID), np.nan)
        rows = self.rows
        return nearest_events(self.view, rows.scores, rows.events, GRID, self.window_size)

    @cached_property
    def local_curve(self) -> tuple[Floats, Floats]:
        """The jittered local fit on the grid, NaN beyond the scores, and their density."""
        view = sort_scores(self.jittered_scores(), self.rows.outcomes)
        return local_fit(view), reflected_density(view.scores, len(GRID), self.options.density)

    @cached_property
    def loess_gaps(self) -> Floats:
        """Each sorted score's distance from the loess curve, which as in R is not clipped."""
        if self.view.total_rows < 6:
            caution("undefined", "Too few rows for ici, e50 and e90, which need 6: they are NaN.")
            return np.full(len(self.view), np.nan)
        gaps = fit_loess(self.view).unclipped(self.view.scores)
        gaps -= self.view.scores
        return np.abs(gaps, out=gaps)

    @cached_property
    def settled(self) -> Flags | None:
        """The `certain` rows at exactly 0 or 1, if few are wrong. The intercept and slope leave
        them out, as rms does, since one cure would weigh as much as their log-odds were taken to.
        """
        rows = self.rows
        is_inside = (rows.scores > 0) & (rows.scores < 1)
        if is_inside.all() or not (is_inside.any() and self.certain):
            return None
        end = self.certain > 0
        share = np.average(rows.scores == end, weights=rows.weights)
        return (
            self.cohort.scores == end if 0 < share * (1 - _FEW_NEAR) <= abs(self.certain) else None
        )

    @cached_property
    def log_odds(self) -> Floats:
        if self.rows.scores.min() == 0 or self.rows.scores.max() == 1:
            but = ""
            if self.settled is not None:
                but = f"those at {self.certain > 0:d} are left out, as known outcomes. Otherwise "
            caution(
                "ends_counted",
                "Scores of exactly 0 or 1 have no log-odds. For the calibration intercept and "
                f"slope {but}they count as 1e-6 from that end, or as any other score that is "
                "nearer.",
            )
        return finite_log_odds(self.cohort.scores)

    @cached_property
    def logistic_fits(self) -> dict[str, LogisticFit]:
        """``logit P(y) = a + logit s`` and ``a + b logit s``, whose last coefficients are the
        calibration intercept and slope (Cox, 1958).
        """
        if not self.rows.has_both_classes:
            caution(
                "undefined", "With one class only, the calibration intercept and slope are NaN."
            )
            return dict.fromkeys(["calibration_intercept", "calibration_slope"], _NO_FIT)
        design = np.empty((2, len(self.cohort)))
        design[1] = self.log_odds
        events, weights = self.cohort.events, self.cohort.weights
        if self.settled is not None:
            events, weights = events * ~self.settled, product(~self.settled * 1.0, weights)
        fits = {
            "calibration_intercept": fit_logistic(design[:1], events, weights, offset=design[1]),
            "calibration_slope": fit_logistic(design, events, weights),
        }
        for name, fit in fits.items():
            if fit.problem:
                caution("undefined", f"{name} is NaN, because {fit.problem}.")
        return {name: _NO_FIT if fit.problem else fit for name, fit in fits.items()}

    @cached_property
    def filled_values(self) -> Flags | None:
        """Which values have enough rows to be judged alone, if most rows are at such values."""
        if (values := self.values) is None:
            return None
        is_filled = (units := self.rows.variance.units_in(values)) > FEWEST_UNITS - 0.5
        is_graded = values.shares @ is_filled >= GRADED_SHARE - 1e-9
        return is_filled if is_graded and not are_continuous(values, units) else None

    @cached_property
    def values(self) -> Buckets | None:
        """A bucket for each distinct score, unless they are too many."""
        if self.is_pooled or len(self.view.tie_edges()) - 1 > MOST_GRADES:
            return None
        return bucket_scores(self.view, MOST_GRADES)

    def as_claimed(self, buckets: Buckets) -> Buckets:
        """For a test, in which one event at a score that was rounded to 0 must prove nothing."""
        return replace(buckets, scores=self.claims(buckets.scores, buckets.rates))

    def claims(self, scores: Floats, rates: Floats) -> Floats:
        return scores if self.values is None else claimed(scores, rates, self.values.scores)

    @cached_property
    def certain(self) -> float:
        """The share of events at a score of 1, if few other scores are near; or, if non-events are
        the rarer, minus theirs at 0. Such rows, as of borrowers who are in default already, are no
        predictions, and would widen a margin that is a share of the rate.
        """
        rows = self.rows
        low = _at_lone_end(rows.scores, rows.non_events, rows.weights)
        high = _at_lone_end(1 - rows.scores, rows.events, rows.weights)
        events = self.cohort.risk - high / rows.total
        others = 1 - self.cohort.risk - low / rows.total
        if min(events, others) <= 1e-9:
            return 0.0
        return float(high if events < others else -low) / rows.total

    @property
    def is_graded(self) -> bool:
        return self.filled_values is not None

    @cached_property
    def buckets(self) -> Buckets:
        """Few enough for thousands of bootstrap draws. Graded scores have one for each value."""
        return bucket_scores(self.view, MOST_GRADES if self.is_graded else BUCKETS, self.bin_edges)

    def in_buckets(self, count: int) -> "Sample":
        """With about so many, unless each value has one. A streamed table gets the same."""
        if self.is_graded:
            return self
        finer = Sample(self.cohort, self.options)
        finer.filled_values = None
        finer.buckets = on_the_grid(self.view, bucket_scores(self.view, count))
        return finer

    @cached_property
    def smooth(self) -> SmoothCurve:
        return SmoothCurve(self.rows, self.buckets)

    @cached_property
    def by_bucket(self) -> Rows:
        """The cohort; or, if its rows are independent, as few as keep each bucket's sums."""
        return (
            counted_rows(self.buckets)
            if self.cohort.variance.is_binomial
            else self.cohort.merged_in(self.buckets)
        )

    @property
    def bin_edges(self) -> Indices:
        return np.append(self.uniform_bins.edges, self.quantile_bins.edges)


def _at_lone_end(distances: Floats, right: Floats, weights: Floats | None) -> float:
    """The cases that are right at the least distance from 0 or 1, if they stand apart there."""
    if (least := distances.min()) > _ALL_BUT:
        return 0.0
    at_end, near = (
        np.average(of, weights=weights) for of in (distances == least, distances <= _NEAR)
    )
    return float(right[distances == least].sum()) if near <= (1 + _FEW_NEAR) * at_end else 0.0


@lru_cache(maxsize=1)
def _first_draws(seed: int, jitter: float) -> Floats:
    """Each group's noise starts alike, so it is drawn once."""
    return RStream(seed).normal(_KEPT_DRAWS, jitter)


def counted_rows(buckets: Buckets) -> Rows:
    """A row for each bucket's non-events, and one for its events."""
    outcomes = np.arange(2, dtype=np.int8).repeat(len(buckets))
    cases = np.append(buckets.rows - buckets.events, buckets.events)
    return Rows.of(np.tile(buckets.scores, 2), outcomes, cases)


def local_fit(view: SortedScores) -> Floats:
    """The local regression of `lcs` on the grid."""
    curve = np.full(len(GRID), np.nan)
    inside = (view.scores[0] <= GRID) & (view.scores[-1] >= GRID)
    if window_rows(len(view), WINDOW_SHARE) < 2:
        caution(
            "undefined", "Too few rows for lcs and the local curve, which need 14: they are NaN."
        )
    elif not inside.any():
        caution(
            "undefined",
            "No grid point lies among the scores, so lcs and the local curve are NaN.",
        )
    else:
        curve[inside] = fit_locfit(view, WINDOW_SHARE, 0, "rect")(GRID[inside])
    return curve

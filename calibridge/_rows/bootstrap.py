"""Outcomes drawn anew for buckets of rows, as if given probabilities were true."""

from functools import cached_property
from typing import Any, cast

import numpy as np
from scipy.sparse import csr_array, diags_array

from calibridge._numerics.arrays import Floats, Indices
from calibridge._numerics.buckets import Buckets
from calibridge._numerics.log_odds import log_odds
from calibridge._rows.complex_design import ComplexDesign
from calibridge._rows.design import dense
from calibridge._rows.rubin import barnard_rubin
from calibridge._rows.units import effective_cases, korn_graubard, product
from calibridge._rows.unseen import weight_products
from calibridge._rows.weighted_rows import WeightedRows

#: With more units than this, their sums are as good as normal.
_MOST_FLIPPED = 50
#: A count with a larger sd than this is as good as continuous.
_SMOOTH = 7


class Bootstrap:
    """The parametric bootstrap, for independent rows: a bucket's events are binomial."""

    #: The degrees of freedom of `covariance`, if it was estimated about a fitted curve.
    df: float | None = None

    def __init__(self, buckets: Buckets) -> None:
        self.buckets = buckets

    def rates(self, probabilities: Floats, count: int, generator: np.random.Generator) -> Floats:
        """Each bucket's event rate in `count` draws, one to a row."""
        rows, shape = self.buckets.rows, (count, len(self.buckets))
        if rows.max() == 1:
            return (generator.random(shape) < probabilities).astype(float)
        cases, spreads = (
            rows.round().astype(np.int64),
            np.sqrt(rows * probabilities * (1 - probabilities)),
        )
        if not (is_smooth := spreads > _SMOOTH).any():
            return generator.binomial(cases, probabilities, shape) / rows
        # A normal with the binomial's skew (Cornish and Fisher, 1938) is drawn six times as fast.
        z = generator.standard_normal(shape[::-1])
        skews, means = (1 - 2 * probabilities) / 6, rows * probabilities
        events = (z * skews[:, None] + spreads[:, None]) * z + (means - skews)[:, None]
        few = np.flatnonzero(~is_smooth)[:, None]
        events[~is_smooth] = generator.binomial(cases[few], probabilities[few], (len(few), count))
        return events.T / rows

    def covariance(self, features: Floats, probabilities: Floats) -> Floats:
        """Of the sums over buckets of each row of `features` times the bucket's events."""
        return (features * (self.buckets.rows * probabilities * (1 - probabilities))) @ features.T

    def cases(self, starts: Indices) -> Floats:
        """For bins that start at these buckets, the independent cases that are as precise."""
        return np.add.reduceat(self.buckets.rows, starts)

    def least_variances(self) -> Floats:
        """Of each bucket's events if its score is true, where the draws could understate it."""
        return np.zeros(len(self.buckets))

    def deviance(self, feature: Floats) -> float:
        """The likelihood ratio statistic for log-odds shifted by a multiple of `feature`. It is on
        the scale of a chi-square (Wilks, 1938), and holds far out with few events too.
        """
        buckets, (excess, variance) = self.buckets, self._excess_and_variance(feature)
        # Newton's first step may be far from the best, but no step can overstate the ratio.
        step = np.clip(excess / variance * abs(feature).max(), -50, 50)
        tilts = np.outer(step * np.geomspace(0.01, 10, 60), feature / (abs(feature).max() or 1))
        logits = log_odds(buckets.scores, 1e-15)
        growth = np.logaddexp(0, logits + tilts) - np.logaddexp(0, logits)
        return max(2 * float((tilts @ buckets.events - growth @ buckets.rows).max()), 0)

    def _excess_and_variance(self, feature: Floats) -> tuple[float, float]:
        buckets = self.buckets
        excess = feature @ (buckets.events - buckets.rows * buckets.scores)
        return float(excess), float(self.covariance(feature[None], buckets.scores)[0, 0]) + 1e-100

    def design_effects(self, features: Floats, probabilities: Floats) -> Floats:
        """Each such sum's variance over the binomial's. Clusters that cancel out gain nothing."""
        rows = self.buckets.rows
        binomial = features**2 * (rows * probabilities * (1 - probabilities) + 1e-300)
        apart = binomial @ (rows / self.cases(np.arange(len(rows))))
        together = self.covariance(features, probabilities).diagonal()
        return np.maximum(together, apart) / binomial.sum(axis=1)

    def korn_graubard(self, tail: float) -> float:
        """The divisor of `cases`, if their variance was estimated from few units."""
        return float(korn_graubard(self.df, tail)) if self.df else 1.0


class WildBootstrap(Bootstrap):
    """Each unit's residuals times one random number (Wu, 1986; Cameron, Gelbach and Miller, 2008).

    The residuals are scaled to the variance that the probabilities imply, and variance is added for
    heavy rows that the sample lacks. Those steps are calibridge's own: see
    ``docs/derivations.md``.
    """

    def __init__(self, rows: WeightedRows, buckets: Buckets, fitted: Floats | None) -> None:
        super().__init__(buckets)
        design, bucket = rows.design, buckets.holding(rows.scores)
        residuals = rows.outcomes - (buckets.scores if fitted is None else fitted)[bucket]
        weighted = product(residuals, design.weights)
        unit = np.arange(len(rows)) if design.cluster_codes is None else design.cluster_codes
        shape = unit.max() + 1, len(buckets)
        if 2 * shape[0] * shape[1] < len(rows):  # so many rows to a cell are quicker summed first
            self._totals = csr_array(
                np.bincount(unit * shape[1] + bucket, weighted, shape[0] * shape[1]).reshape(shape)
            )
        else:
            self._totals = csr_array((weighted, (unit, bucket)), shape=shape)
        self._design = design
        self._squared_residuals = float(weighted @ residuals)
        self._row_squares = np.bincount(bucket, weighted * product(residuals, design.case_weights))
        self._weight_products = buckets.rows
        if design.case_weights is not None:
            self._weight_products = np.bincount(bucket, weight_products(rows, bucket, len(buckets)))
        self._flips_signs = design.repeats is None and unit.max() < _MOST_FLIPPED
        self.df = None if fitted is None else max(rows.effective_units() - 1, 1)

    @cached_property
    def _root(self) -> Any:
        """A matrix with few rows whose cross-product is that of the units' totals."""
        totals, repeats = self._totals, self._design.repeats
        totals = totals if repeats is None else diags_array(repeats**-0.5) @ totals
        if totals.nnz == totals.shape[0] and not self._flips_signs:
            return diags_array(np.sqrt(totals.power(2).sum(axis=0)))
        # With many buckets, a root would take longer to find than it saves.
        if totals.shape[0] <= max(
            totals.shape[1] * (1 + 2 * (totals.shape[1] > 500)), _MOST_FLIPPED
        ):
            # Each gets its own draws, so their order must not be the table's.
            root = totals.toarray()
            return root[(root @ np.cos(np.arange(root.shape[1]))).argsort()]
        is_dense = 4 * totals.nnz > totals.shape[0] * totals.shape[1]
        totals = totals.toarray() if is_dense else totals
        return _matrix_root(dense(totals.T @ totals))

    def _inflation(self, probabilities: Floats) -> float:
        implied = float(self.buckets.rows @ (probabilities * (1 - probabilities)))
        ratio = implied / (self._squared_residuals or np.inf)
        if self.df is not None:
            return ratio * (1 + 1 / self.df)
        # Flipped signs make a sound test as they are. Shrunk, their few sums would be too alike.
        return max(ratio, 1) if self._flips_signs else ratio

    def _multipliers(self, count: int, generator: np.random.Generator) -> Floats:
        multipliers = generator.standard_normal((count, self._root.shape[0]))
        if self._flips_signs:
            multipliers = np.sign(multipliers)
        if self.df is not None:
            multipliers *= _studentising(self.df, count, generator)
        return multipliers

    def rates(self, probabilities: Floats, count: int, generator: np.random.Generator) -> Floats:
        noise = self._multipliers(count, generator) @ self._root
        noise *= np.sqrt(self._inflation(probabilities))
        if (unseen := self._unseen(probabilities)).any():
            noise += generator.standard_normal(noise.shape) * np.sqrt(unseen)
        return probabilities + noise / self.buckets.rows

    def _unseen(self, probabilities: Floats) -> Floats:
        """By bucket, the variance of the heavy rows that this sample happens to lack."""
        implied = self._weight_products * probabilities * (1 - probabilities)
        lacking = implied - self._inflation(probabilities) * self._row_squares
        if lacking.sum() <= 1e-9 * implied.sum():
            return np.zeros(len(self.buckets))
        # Both are estimates of one variance, so they are averaged.
        return lacking.clip(0) * (lacking.sum() / lacking.clip(0).sum() / 2)

    def covariance(self, features: Floats, probabilities: Floats) -> Floats:
        sums = self._root @ features.T
        unseen = (features * self._unseen(probabilities)) @ features.T
        return self._inflation(probabilities) * (sums.T @ sums) + unseen

    def least_variances(self) -> Floats:
        return self._weight_products * self.buckets.scores * (1 - self.buckets.scores)

    def deviance(self, feature: Floats) -> float:
        """Few events have a long upper tail, so it is at most the likelihood ratio over the
        design effect (Rao and Scott, 1981).
        """
        binomial = Bootstrap(self.buckets)
        excess, variance = self._excess_and_variance(feature)
        scaled = binomial.deviance(feature) * binomial._excess_and_variance(feature)[1]
        return min(excess**2, scaled) / max(variance, feature**2 @ self.least_variances())

    def cases(self, starts: Indices) -> Floats:
        """``(Σw)² / Σw²`` (Kish, 1965), over the design effect of any clusters."""
        rows, products, apart = (
            np.add.reduceat(of, starts)
            for of in (self.buckets.rows, self._weight_products, self._row_squares)
        )
        if isinstance(self._root, np.ndarray):
            together = np.square(np.add.reduceat(self._root, starts, axis=1)).sum(axis=0)
        else:
            together = np.add.reduceat(self._root.diagonal() ** 2, starts)
        kish, events = rows**2 / products, np.add.reduceat(self.buckets.events, starts)
        cases = effective_cases(kish, together, apart)
        # With one outcome only, a cluster's rows cannot but agree. Others show how far they do.
        is_mixed = (events > 0) & (events < rows * (1 - 1e-12))
        if is_mixed.any():
            cases = np.where(
                is_mixed, cases, np.maximum(cases, kish / max((kish / cases)[is_mixed]))
            )
        return cases


class ComplexBootstrap(WildBootstrap):
    """Normal draws with a `ComplexDesign`'s covariance. Its parts within and between the copies are
    each estimated, so each is drawn as Student's t on its own degrees of freedom.
    """

    def __init__(self, rows: WeightedRows, buckets: Buckets, fitted: Floats | None) -> None:
        super().__init__(rows, buckets, fitted)
        design = cast(ComplexDesign, rows.design)
        within, between = design.within(self._totals, self._totals), design.between(self._totals)
        self._root, self._flips_signs = np.vstack([_matrix_root(within), between]), False
        self._dfs = design.df, max(len(between) - 1, 1)
        if self.df is not None:
            self.df = min(self.df, design.df)
            if design.imputations > 1:
                # Pooled over the buckets, as in the test of Li, Raghunathan and Rubin (1991).
                share = np.square(between).sum() / (np.square(self._root).sum() or 1)
                self.df = max(barnard_rubin(design.imputations, share, self.df), 1)

    def _inflation(self, probabilities: Floats) -> float:
        """The covariance allows for its own degrees of freedom already."""
        return super()._inflation(probabilities) / (1 + 1 / (self.df or np.inf))

    def _multipliers(self, count: int, generator: np.random.Generator) -> Floats:
        multipliers = generator.standard_normal((count, len(self._root)))
        for part, df in zip(np.hsplit(multipliers, [len(self.buckets)]), self._dfs, strict=True):
            part *= _studentising(df, count, generator)
        return multipliers


def _studentising(df: float, count: int, generator: np.random.Generator) -> Floats:
    return np.sqrt(df / generator.chisquare(df, (count, 1)))


def _matrix_root(covariance: Floats) -> Floats:
    variances, directions = np.linalg.eigh(covariance)
    return (directions * np.sqrt(variances.clip(0))) @ directions.T

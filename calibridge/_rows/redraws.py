"""Outcomes drawn anew for buckets of rows, as if given probabilities were true."""

import math
from abc import ABC, abstractmethod
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.sparse import csr_array, diags_array

from calibridge._numerics.arrays import Floats, Indices
from calibridge._numerics.buckets import Buckets
from calibridge._rows.units import or_ones, product

if TYPE_CHECKING:
    from calibridge._rows.rows import Rows

#: With more units than this, their sums are as good as normal.
_MOST_FLIPPED = 200


class Redraws(ABC):
    #: Whether they imitate single events, and not only sums of many.
    is_exact: bool
    #: The degrees of freedom of `covariance`, if it was estimated about a fitted curve.
    freedom: float | None

    def __init__(self, buckets: Buckets) -> None:
        self.buckets = buckets

    @abstractmethod
    def rates(self, probabilities: Floats, count: int, generator: np.random.Generator) -> Floats:
        """Each bucket's event rate in `count` draws, one to a row."""

    @abstractmethod
    def covariance(self, features: Floats, probabilities: Floats) -> Floats:
        """Of the sums over buckets of each row of `features` times the bucket's events."""


class BinomialRedraws(Redraws):
    is_exact, freedom = True, None

    def rates(self, probabilities: Floats, count: int, generator: np.random.Generator) -> Floats:
        rows, shape = self.buckets.rows, (count, len(self.buckets))
        if rows.max() == 1:
            return (generator.random(shape) < probabilities).astype(float)
        return generator.binomial(rows.round().astype(np.int64), probabilities, shape) / rows

    def covariance(self, features: Floats, probabilities: Floats) -> Floats:
        return (features * (self.buckets.rows * probabilities * (1 - probabilities))) @ features.T


class ResidualRedraws(Redraws):
    """The wild bootstrap: each unit's residuals are multiplied by one random number.

    The residuals are scaled to the variance that the probabilities imply. Otherwise rows with
    fewer events than were predicted would look more precise than they are.
    """

    is_exact = False

    def __init__(self, rows: "Rows", buckets: Buckets, fitted: Floats | None) -> None:
        super().__init__(buckets)
        design, bucket = rows.design, buckets.holding(rows.scores)
        residuals = rows.outcomes - (buckets.scores if fitted is None else fitted)[bucket]
        weighted = product(residuals, design.weights)
        unit = np.arange(len(rows)) if design.cluster_codes is None else design.cluster_codes
        terms = weighted if design.repeats is None else weighted / np.sqrt(design.repeats)
        self._totals = csr_array((terms, (unit, bucket)), shape=(unit.max() + 1, len(buckets)))
        self._squared_residuals = float(weighted @ residuals)
        self._weight_products = _weight_products(rows, bucket, len(buckets))
        self._flips_signs = design.repeats is None and unit.max() < _MOST_FLIPPED
        self.freedom = None if fitted is None else max(rows.effective_units() - 1, 1)

    @cached_property
    def _root(self) -> Any:
        """A matrix with few rows whose cross-product is that of the units' totals."""
        totals = self._totals
        if self._flips_signs:
            return totals.toarray()
        if totals.nnz == totals.shape[0]:
            return diags_array(np.sqrt(self._bucket_squares))
        if totals.shape[0] <= totals.shape[1]:
            return totals.toarray()
        variances, directions = np.linalg.eigh((totals.T @ totals).toarray())
        return (directions * np.sqrt(variances.clip(0))) @ directions.T

    def _inflation(self, probabilities: Floats) -> float:
        implied = float(self.buckets.rows @ (probabilities * (1 - probabilities)))
        ratio = implied / (self._squared_residuals or np.inf)
        if self.freedom is not None:
            return ratio * (1 + 1 / self.freedom)
        # A test may shrink the noise only as far as many units make its sums normal.
        return ratio if ratio > 1 else ratio ** max(1 - 10 * self._concentration, 0)

    @cached_property
    def _concentration(self) -> float:
        """One over the number of units that the variance in effect rests on."""
        squares = self._totals.power(2).sum(axis=1)
        return float(squares @ squares / squares.sum() ** 2) if squares.any() else 1.0

    def rates(self, probabilities: Floats, count: int, generator: np.random.Generator) -> Floats:
        multipliers = generator.standard_normal((count, self._root.shape[0]))
        if self._flips_signs:
            multipliers = np.sign(multipliers)
        if self.freedom is not None:
            multipliers *= np.sqrt(self.freedom / generator.chisquare(self.freedom, (count, 1)))
        noise = multipliers @ self._root * np.sqrt(self._inflation(probabilities))
        if (unseen := self._unseen(probabilities)).any():
            noise += generator.standard_normal(noise.shape) * np.sqrt(unseen)
        return probabilities + noise / self.buckets.rows

    def _unseen(self, probabilities: Floats) -> Floats:
        """By bucket, the variance of heavy rows that downsampling happened to leave out."""
        if self._weight_products is None:
            return np.zeros(len(self.buckets))
        implied = self._weight_products * probabilities * (1 - probabilities)
        lacking = implied - self._inflation(probabilities) * self._bucket_squares
        if lacking.sum() <= 0:
            return np.zeros(len(self.buckets))
        # Both are estimates of one variance, so they are averaged.
        return lacking.clip(0) * (lacking.sum() / lacking.clip(0).sum() / 2)

    @cached_property
    def _bucket_squares(self) -> Floats:
        return self._totals.power(2).sum(axis=0)

    def covariance(self, features: Floats, probabilities: Floats) -> Floats:
        sums = self._root @ features.T
        unseen = (features * self._unseen(probabilities)) @ features.T
        return self._inflation(probabilities) * (sums.T @ sums) + unseen


def _weight_products(rows: "Rows", bucket: Indices, buckets: int) -> Floats | None:
    """By bucket, each row's weight times what it would have weighed with the other outcome.

    None unless one class was downsampled, which shows as weights that differ within buckets.
    """
    if (each := rows.design.case_weights) is None:
        return None
    outcomes, cases = rows.outcomes, or_ones(rows.design.cases, len(bucket))
    rates = np.bincount(bucket, cases * outcomes, buckets) / np.bincount(
        bucket, cases, buckets
    ).clip(1)
    centred = cases * (outcomes - rates[bucket])
    if not (information := centred @ outcomes) > 1e-9:
        return None
    log_ratio = centred @ np.log(each) / information
    if abs(log_ratio) < math.log(1.9):
        return None
    return np.bincount(bucket, cases * each**2 * np.exp(log_ratio * (1 - 2 * outcomes)), buckets)

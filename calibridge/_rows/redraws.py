"""Outcomes drawn anew for pooled rows, as if given probabilities were true."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

import numpy as np

from calibridge._numerics.arrays import Floats
from calibridge._numerics.cells import Cells

#: With more units than this, their sums are as good as normal.
_MOST_FLIPPED = 200


class Redraws(ABC):
    def __init__(self, cells: Cells) -> None:
        self.cells = cells

    @abstractmethod
    def rates(self, probabilities: Floats, count: int, generator: np.random.Generator) -> Floats:
        """Each cell's event rate in `count` draws, one to a row."""

    @abstractmethod
    def covariance(self, features: Floats, probabilities: Floats) -> Floats:
        """Of the sums over cells of each row of `features` times the cell's events."""

    #: The degrees of freedom of that covariance.
    freedom: float | None = None


class BinomialRedraws(Redraws):
    """Independent rows, for which the draws are exact."""

    def rates(self, probabilities: Floats, count: int, generator: np.random.Generator) -> Floats:
        rows, shape = self.cells.rows, (count, len(self.cells))
        if rows.max() == 1:
            return (generator.random(shape) < probabilities).astype(float)
        return generator.binomial(rows.round().astype(np.int64), probabilities, shape) / rows

    def covariance(self, features: Floats, probabilities: Floats) -> Floats:
        return (features * (self.cells.rows * probabilities * (1 - probabilities))) @ features.T


class ResidualRedraws(Redraws):
    """Any design: each unit's residuals are kept together, and multiplied by a random number.

    The residuals are scaled to the variance that the probabilities imply. Otherwise rows with
    fewer events than were predicted would look more precise than they are.
    """

    def __init__(
        self,
        cells: Cells,
        totals: Any,
        *,
        squared_residuals: float,
        flips_signs: bool,
        weight_products: Floats | None,
        freedom: float | None,
    ) -> None:
        """`totals` is sparse, by unit and cell. `freedom` is None if no curve was fitted."""
        super().__init__(cells)
        self._totals, self._squared_residuals = totals, squared_residuals
        self._weight_products = weight_products
        self._flips_signs = flips_signs and totals.shape[0] <= _MOST_FLIPPED
        self.freedom = None if freedom is None else max(freedom, 1)

    @cached_property
    def _root(self) -> Any:
        """A matrix with few rows whose cross-product is that of the units' totals."""
        from scipy.sparse import diags_array

        totals = self._totals
        if self._flips_signs:
            return totals.toarray()
        if totals.nnz == totals.shape[0]:
            return diags_array(np.sqrt(self._cell_squares))
        if totals.shape[0] <= totals.shape[1]:
            return totals.toarray()
        variances, directions = np.linalg.eigh((totals.T @ totals).toarray())
        return (directions * np.sqrt(variances.clip(0))) @ directions.T

    def _inflation(self, probabilities: Floats) -> float:
        implied = float(self.cells.rows @ (probabilities * (1 - probabilities)))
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
        return probabilities + noise / self.cells.rows

    def _unseen(self, probabilities: Floats) -> Floats:
        """By cell, the variance of heavy rows that downsampling happened to leave out."""
        if self._weight_products is None:
            return np.zeros(len(self.cells))
        implied = self._weight_products * probabilities * (1 - probabilities)
        lacking = implied - self._inflation(probabilities) * self._cell_squares
        if lacking.sum() <= 0:
            return np.zeros(len(self.cells))
        # Both are estimates of one variance, so they are averaged.
        return lacking.clip(0) * (lacking.sum() / lacking.clip(0).sum() / 2)

    @cached_property
    def _cell_squares(self) -> Floats:
        return self._totals.power(2).sum(axis=0)

    def covariance(self, features: Floats, probabilities: Floats) -> Floats:
        sums = self._root @ features.T
        unseen = (features * self._unseen(probabilities)) @ features.T
        return self._inflation(probabilities) * (sums.T @ sums) + unseen

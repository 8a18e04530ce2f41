"""Confidence limits for a share, such as recall or precision, at every cut-off at once.

With independent rows they are exact (Clopper and Pearson, 1934). Under weights and clusters they
extend the gamma interval of Fay and Feuer (1997) to a ratio, in a way that is calibridge's own: see
``docs/derivations.md``.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from calibridge._numerics.arrays import Floats, Indices, running_total
from calibridge._rows.design import Design
from calibridge._rows.units import korn_graubard, or_ones


@dataclass(frozen=True)
class Share:
    """The share of good rows among the good and the bad, at each cut-off."""

    good: Floats
    bad: Floats
    #: Over the units: the sums of good², of bad² and of good * bad.
    products: Floats
    #: The first two of those, were no rows clustered.
    unclustered: tuple[Floats, Floats] | None
    #: The weight of a good row and of a bad row that the sample might have missed.
    unseen: tuple[float, float]

    def opposite(self) -> "Share":
        apart = None if self.unclustered is None else self.unclustered[::-1]
        return Share(self.bad, self.good, self.products[[1, 0, 2]], apart, self.unseen[::-1])

    def lower(self, tail: float) -> Floats:
        """The limit that the true share falls below with a chance of `tail`.

        In independent rows, that quantile of ``Beta(good, bad + 1)``; otherwise each gamma's shape
        is ``total² / Σ unit's total²``.
        """
        from scipy.special import betaincinv

        with np.errstate(divide="ignore", invalid="ignore"):
            good, (of_good, of_bad, of_both) = self.good, self.products
            extra = np.full(len(good), self.unseen[1])
            units = (good + self.bad) ** 2 / (of_good + of_bad + 2 * of_both)
            if self.unclustered is not None:
                # Bad rows come as many at a time as those seen; with none seen, a cluster at once.
                extra = np.maximum(extra, np.where(self.bad > 0, of_bad / self.bad, good / units))
            bad = self.bad + extra
            shapes = np.array([good**2 / of_good, bad**2 / (of_bad + extra**2)])
            if self.unclustered is not None:
                apart = (1 / shapes).sum(axis=0)
                least = self.unclustered[0] / good**2 + (self.unclustered[1] + extra**2) / bad**2
                variance = np.maximum(apart - 2 * of_both / (good * bad), least)
                few = korn_graubard(np.maximum(units - 1, 1), tail) if tail < 0.5 else 1
                shapes *= apart / (variance * few)
            beta = betaincinv(shapes[0], shapes[1], tail)
            scaled = beta * good / shapes[0]
            return np.where(good > 0, scaled / (scaled + (1 - beta) * bad / shapes[1]), 0.0)


class RunningShares:
    """Of rows that are acted on one after another, in the order of their design."""

    def __init__(self, design: Design, rows: int) -> None:
        self._clusters, self.cases = design.cluster_codes, or_ones(design.cases, rows)
        self._copies, self._imputations = design.copies, design.imputations

    def at(
        self, good: Floats, bad: Floats, start: Floats, sizes: Indices, unseen: tuple[float, float]
    ) -> Share:
        """Acting on a row adds its `good` and its `bad` to totals that begin at 0 and `start`."""

        def total(steps: Floats, falls: bool = False) -> Floats:
            # Counted from the end, a total that falls to nothing does so exactly.
            return (running_total(-steps[::-1])[::-1] if falls else running_total(steps))[sizes]

        falls = bool(start.any())
        squares = total(good**2 / self.cases), total(bad * abs(bad) / self.cases, falls)
        totals = total(good), total(bad, falls)
        products, m = np.array([*squares, np.zeros(len(sizes))]), self._imputations
        if (codes := self._clusters) is not None:
            good_after = self._within_clusters(good)
            bad_after = self._within_clusters(bad) + np.bincount(codes, start)[codes]
            products[0] = m * total(good * (2 * good_after - good))
            products[1] = m * total(bad * (2 * bad_after - bad), falls)
            products[2] = m * total(
                good_after * bad_after - (good_after - good) * (bad_after - bad)
            )
        for copy in range(m) if m > 1 else ():  # Rubin's (1987) variance between the copies
            own = m * (self._copies == copy) - 1
            a, b = total(good * own), total(bad * own, falls)
            products += np.array([a * a, b * b, a * b]) * (1 + 1 / m) / (m - 1)
        return Share(*totals, products, None if codes is None and m == 1 else squares, unseen)

    @cached_property
    def _by_cluster(self) -> tuple[Indices, Indices]:
        """The rows cluster by cluster, and where each one's cluster begins among them."""
        assert self._clusters is not None
        together, counts = self._clusters.argsort(kind="stable"), np.bincount(self._clusters)
        return together, np.repeat(counts.cumsum() - counts, counts)

    def _within_clusters(self, steps: Floats) -> Floats:
        """The running total of each row's own cluster."""
        together, begins = self._by_cluster
        sums, result = running_total(steps[together]), np.empty(len(steps))
        result[together] = sums[1:] - sums[begins]
        return result

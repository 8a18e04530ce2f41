"""Confidence limits for recall, precision and the share acted on, at every cut-off at once.

With independent rows they are Clopper and Pearson's. Their limit compares a gamma variable for the
good rows with one for the bad rows and one bad row more. Under weights and clusters each gamma
takes its shape from the units' totals, and the added row is a heavy one, since the rows that a
sample lacks are the ones that count most.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from calibridge._numerics.arrays import Flags, Floats, Indices, running_total
from calibridge._rows.censoring import Censored
from calibridge._rows.rows import Rows
from calibridge._rows.survey import Survey


@dataclass(frozen=True)
class Share:
    """The share of good rows among the good and the bad, at each cut-off."""

    good: Floats
    bad: Floats
    #: Over the units: the sums of good², of bad² and of good * bad.
    products: tuple[Floats, Floats, Floats]
    #: The first two of those, were no rows clustered.
    unclustered: tuple[Floats, Floats] | None
    #: The weight of a good row and of a bad row that the sample might have missed.
    unseen: tuple[float, float]

    def opposite(self) -> "Share":
        good, bad, both = self.products
        apart = None if self.unclustered is None else self.unclustered[::-1]
        return Share(self.bad, self.good, (bad, good, both), apart, self.unseen[::-1])

    def lower(self, tail: float) -> Floats:
        """The limit that the true share falls below with a chance of `tail`."""
        from scipy.special import betaincinv, ndtri, stdtrit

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
                few = (stdtrit(np.maximum(units - 1, 1), tail) / ndtri(tail)) ** 2
                shapes *= apart / (variance * (few if tail < 0.5 else 1))
            beta = betaincinv(shapes[0], shapes[1], tail)
            scaled = beta * good / shapes[0]
            return np.where(good > 0, scaled / (scaled + (1 - beta) * bad / shapes[1]), 0.0)


def cases_in(rows: Rows) -> Floats:
    """How many alike cases each row stands for."""
    design = rows.design.cohort if isinstance(rows.design, Censored) else rows.design
    cases = design.cases if isinstance(design, Survey) else design.weights
    return np.ones(len(rows)) if cases is None else cases


class Ranking:
    """Rows in the order in which a rule would act on them. Cut i acts on ``sizes[i]`` rows."""

    def __init__(self, rows: Rows, measure: Floats) -> None:
        self.order = np.argsort(-measure)
        self._ranked = measure[self.order]
        changes = np.flatnonzero(self._ranked[1:] != self._ranked[:-1]) + 1
        self.sizes = np.concatenate([[0], changes, [len(rows)]])
        self._events = rows.outcomes[self.order] > 0
        design = rows.design.cohort if isinstance(rows.design, Censored) else rows.design
        self._clusters = design.clusters if isinstance(design, Survey) else None
        self._cases = cases_in(rows)[self.order]
        self.weights = self._in_order(rows.weights)
        self._drawn = self._in_order(rows.design.drawn_weights)

    def _in_order(self, weights: Floats | None) -> Floats:
        return np.ones(len(self.order)) if weights is None else weights[self.order]

    def threshold(self, cut: int) -> float:
        """Midway between the last row acted on and the first one spared."""
        size = self.sizes[cut]
        if size in (0, len(self.order)):
            return -np.inf if size else np.inf
        above, below = self._ranked[size - 1 : size + 1].tolist()
        return middle if (middle := (above + below) / 2) > below else above

    def estimate(self, name: str) -> Floats:
        """``recall``, ``precision`` or ``rate`` at each cut, NaN where it is of no rows."""
        counted = self._drawn if name == "rate" else self.weights * self._events
        part = running_total(counted)[self.sizes]
        whole = running_total(self.weights)[self.sizes] if name == "precision" else part[-1]
        with np.errstate(invalid="ignore"):
            return part / whole

    def share(self, name: str, cuts: Indices) -> Share:
        """The same measure at some cuts, with what its limits need."""
        sizes, events = self.sizes[cuts], self._events
        of_events, of_others = (self._heavy(self.weights, rows) for rows in (events, ~events))
        if name == "precision":
            good, bad = self.weights * events, self.weights * ~events
            return self._running(good, bad, np.zeros(len(good)), sizes, (of_events, of_others))
        if name == "rate":
            weights, heavy = self._drawn, self._heavy(self._drawn, self._drawn > 0)
        else:
            # If non-events differ in weight, an event may hide among the heavy ones.
            weights, others = self.weights * events, (self.weights / self._cases)[~events]
            lightest = others[others > 0].min(initial=np.inf)
            heavy = max(of_events, of_others * min(1, of_events / lightest))
        return self._running(weights, -weights, weights, sizes, (heavy, heavy))

    def _heavy(self, weights: Floats, chosen: Flags) -> float:
        """The mean weight of a case, when cases are drawn in proportion to their weight."""
        total = weights @ chosen
        return float((weights * chosen) @ (weights / self._cases) / total) if total else 1.0

    def _running(
        self, good: Floats, bad: Floats, start: Floats, sizes: Indices, unseen: tuple[float, float]
    ) -> Share:
        """Acting on a row adds its `good` and its `bad` to totals that begin at 0 and `start`."""

        def total(steps: Floats, falls: bool = False) -> Floats:
            # Counted from the end, a total that falls to nothing does so exactly.
            return (running_total(-steps[::-1])[::-1] if falls else running_total(steps))[sizes]

        falls = bool(start.any())
        squares = total(good**2 / self._cases), total(bad * abs(bad) / self._cases, falls)
        totals = total(good), total(bad, falls)
        if self._clusters is None:
            return Share(*totals, (*squares, np.zeros(len(sizes))), None, unseen)
        codes = self._clusters[self.order]
        good_after = self._within_clusters(good)
        bad_after = self._within_clusters(bad) + np.bincount(codes, start)[codes]
        products = (
            total(good * (2 * good_after - good)),
            total(bad * (2 * bad_after - bad), falls),
            total(good_after * bad_after - (good_after - good) * (bad_after - bad)),
        )
        return Share(*totals, products, squares, unseen)

    @cached_property
    def _by_cluster(self) -> tuple[Indices, Indices]:
        """The rows cluster by cluster, and where each one's cluster begins among them."""
        assert self._clusters is not None
        codes = self._clusters[self.order]
        together, counts = codes.argsort(kind="stable"), np.bincount(codes)
        return together, np.repeat(counts.cumsum() - counts, counts)

    def _within_clusters(self, steps: Floats) -> Floats:
        """The running total of each row's own cluster."""
        together, begins = self._by_cluster
        sums, result = running_total(steps[together]), np.empty(len(steps))
        result[together] = sums[1:] - sums[begins]
        return result

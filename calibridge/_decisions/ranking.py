"""Recall, precision and the share acted on, at every cut of a ranking of the rows."""

import numpy as np

from calibridge._numerics.arrays import Flags, Floats, Indices, running_total
from calibridge._rows.rows import Rows
from calibridge._rows.shares import RunningShares, Share
from calibridge._rows.units import or_ones


class Ranking:
    """Rows in the order in which a rule would act on them. Cut i acts on ``sizes[i]`` rows."""

    def __init__(self, rows: Rows, measure: Floats, known: Rows | None = None) -> None:
        """`known` are the same rows, if other weights are to make up for the censored ones."""
        self.order = np.argsort(-measure)
        self._ranked = measure[self.order]
        changes = np.flatnonzero(self._ranked[1:] != self._ranked[:-1]) + 1
        self.sizes = np.concatenate([[0], changes, [len(rows)]])
        self._events = rows.outcomes[self.order] > 0
        self._clusters, self._known = rows.design.clusters, known or rows
        self._shares = RunningShares(rows.design.take(self.order), len(rows))
        # A censored row is acted on like any other, so the rate takes the weights as drawn.
        self.weights, self._drawn = (
            or_ones(of.weights, len(rows))[self.order] for of in (self._known, rows.design)
        )

    def threshold(self, cut: int) -> float:
        """Midway between the last row acted on and the first one spared."""
        size = self.sizes[cut]
        if size in (0, len(self.order)):
            return -np.inf if size else np.inf
        return midway(*self._ranked[size - 1 : size + 1].tolist())

    def step_after(self, cut: int) -> tuple[float, float]:
        """The measure of the cases that the next cut adds, and their number."""
        first, end = self.sizes[cut : cut + 2]
        return float(self._ranked[first]), float(self._shares.cases[first:end].sum())

    def basis(self) -> str:
        """How much it has to go on, counting a row as often as it has cases."""
        cases, clusters = self._shares.cases, self._clusters
        text = f"{cases.sum():,.0f} rows with {cases @ self._events:,.0f} events"
        return text if clusters is None else f"{text}, in {len(np.unique(clusters)):,} clusters"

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
        if name == "precision":
            of_events, of_others = (self._heavy(self.weights, rows) for rows in (events, ~events))
            good, bad = self.weights * events, self.weights * ~events
            return self._shares.at(good, bad, np.zeros(len(good)), sizes, (of_events, of_others))
        if name == "rate":
            weights, heavy = self._drawn, self._heavy(self._drawn, self._drawn > 0)
        else:
            weights, heavy = self.weights * events, self._known.unseen_weights()[1]
        return self._shares.at(weights, -weights, weights, sizes, (heavy, heavy))

    def _heavy(self, weights: Floats, chosen: Flags) -> float:
        """The mean weight of a case, when cases are drawn in proportion to their weight."""
        total = weights @ chosen
        return float((weights * chosen) @ (weights / self._shares.cases) / total) if total else 1.0


def midway(above: float, below: float) -> float:
    """A threshold that takes the first and spares the second, even if no double lies between."""
    return float(middle if (middle := (above + below) / 2) > below else above)

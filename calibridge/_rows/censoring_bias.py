"""Whether one curve of censoring would mislead: the kinds of row that are lost sooner fare
differently. The way to choose is calibridge's own: see ``docs/derivations.md``.
"""

from collections.abc import Container, Mapping
from dataclasses import replace

import numpy as np

from calibridge._numerics.arrays import Flags, Floats, Indices
from calibridge._numerics.risk_times import RiskTimes
from calibridge._rows.censoring import Censoring
from calibridge._rows.design import Design, renumbered
from calibridge._rows.follow_up import followed
from calibridge._rows.sampling import CLEAR_DEPENDENCE, Sampling
from calibridge._rows.units import or_ones

#: The level of the test that outcomes follow a column's censoring.
DEPENDENT_OUTCOMES = 0.01
#: A bias of this many standard errors barely disturbs an interval (Cochran, 1977, section 1.8).
HARMLESS_BIAS = 0.2


class CensoringBias:
    """Of a sampling that has a horizon. Each row's `kinds` are its labels in some column."""

    def __init__(self, sampling: Sampling, risks: Floats) -> None:
        self.sampling, self._all_risks = sampling, risks
        self._which = which = sampling.counted()
        # The question is about these rows, and not about the centres that they were drawn from.
        self._censoring, self._design = sampling.unclustered().censored()
        self._risks, self._ended = risks[which], sampling.ended[which]
        self._by_then = self._ended & (self._censoring.times <= self._censoring.horizon)
        self._events = self._by_then & (sampling.events[which] > 0)

    def removed(
        self,
        columns: Mapping[str, Indices],
        centres: Container[str] = (),
        *,
        if_shown: bool = False,
    ) -> tuple["CensoringBias", tuple[str, ...]]:
        """With censoring estimated within the columns that could bias it, or only within those
        that are shown to; and their names, the clearest first. Some columns name `centres`.
        """
        found = []
        for name, kinds in columns.items():
            of_loss, excess = _log_rank(self._censoring, kinds[self._which], self._design)
            if of_loss * len(columns) < CLEAR_DEPENDENCE:
                of_outcomes = self._trend(excess)
                is_shown = of_outcomes < DEPENDENT_OUTCOMES
                if is_shown or (not if_shown and self._is_moved(kinds, name in centres)):
                    found.append((of_outcomes, of_loss, name))
        if not found:
            return self, ()
        name = min(found)[-1]
        others = {other: kinds for other, kinds in columns.items() if other != name}
        left, more = self._within(columns[name]).removed(others, centres, if_shown=if_shown)
        return left, (name, *more)

    def may_follow_ending(self, kinds: Indices) -> bool:
        """A label that changes at the event seems to differ in censoring too, but not among the
        rows that never had one.
        """
        if not (others := ~self._ended).any():
            return True
        own = self._censoring.take(others), kinds[self._which][others], self._design.take(others)
        return _log_rank(*own)[0] >= DEPENDENT_OUTCOMES

    def _within(self, kinds: Indices) -> "CensoringBias":
        groups = self.sampling.groups
        crossed = kinds if groups is None else groups * (kinds.max() + 1) + kinds
        return CensoringBias(replace(self.sampling, groups=renumbered(crossed)), self._all_risks)

    def _is_moved(self, kinds: Indices, are_centres: bool) -> bool:
        """Whether strata change the estimate (Mickey and Greenland, 1989). The test of outcomes is
        weakest where most are lost, and bias is greatest.

        Earlier entrants stand for the latest in every study, but no centre can for another.
        """
        both = self._censoring, self._within(kinds)._censoring
        if (both[1].is_unreached > both[0].is_unreached).any():
            return are_centres
        design, residuals = self._design, self._events - self._risks
        pooled, within = (followed(own, design.weights).completed(residuals) for own in both)
        mean, spread = design.mean(pooled)
        return abs(design.mean(within)[0] - mean) > HARMLESS_BIAS * spread.error

    def _trend(self, excess: Floats) -> float:
        """Against events, given the scores, and competing events that do not follow each row's
        `excess` of censoring, by log-rank tests for trend.
        """
        from scipy.special import stdtr

        times, strata = self._censoring.times, self._censoring.strata
        weights, tails = or_ones(self._design.weights, len(times)), [1.0]
        hazards = -np.log1p(-self._risks.clip(1e-6, 1 - 1e-6))
        endings = [(self._events, hazards), (self._by_then & ~self._events, np.ones(len(times)))]
        for ends, relative in endings:
            if ends.any():
                # At a tied time they come first, so those who are censored then were still at risk.
                untied = np.where(ends, np.nextafter(times, -np.inf), times)
                expected = _expected(untied, ends, strata, weights, relative)
                centred = excess - np.average(excess, weights=weights * expected)
                mean, (error, df, _) = self._design.mean(centred * (ends - expected))
                tails += [2 * stdtr(df, -abs(mean) / error)] if error > 0 else []
        return float(min(tails))


def _log_rank(censoring: Censoring, kinds: Indices, design: Design) -> tuple[float, Floats]:
    """The p-value of ``Σ(O - E)² / E`` against kinds that are censored alike; and by row, its
    kind's ``(O - E) / n``.
    """
    from scipy.special import chdtrc

    weights, kinds = or_ones(design.weights, len(kinds)), renumbered(kinds)
    expected = _expected(censoring.times, censoring.is_censored, censoring.strata, weights, 1.0)
    cases = weights / censoring.design_effect / design.imputations
    sizes, lost, due = (
        np.bincount(kinds, cases * of) for of in (1, censoring.is_censored, expected)
    )
    excess = ((lost - due) / sizes)[kinds]
    if (count := np.count_nonzero(is_due := due > 0)) < 2:
        return 1.0, excess
    # Small counts add their kurtosis to the variance (Satterthwaite, 1946).
    scale = 1 + np.mean(1 / due[is_due]) / 2
    statistic = ((lost - due)[is_due] ** 2 / due[is_due]).sum()
    return float(chdtrc((count - 1) / scale, statistic / scale)), excess


def _expected(
    times: Floats, leaves: Flags, strata: Indices, weights: Floats, relative: Floats | float
) -> Floats:
    """Each row's hazard over its own follow-up, by Breslow's estimator."""
    risk_times, places = RiskTimes.of(times, leaves, strata)
    at_risk = risk_times.sums_from(places, weights * relative)
    hazards = risk_times.sums_at(places, weights * leaves) / at_risk
    return relative * risk_times.running_total(hazards)[places]

"""Whether one curve of censoring would mislead: the kinds of row that are lost sooner fare
differently. The pair of tests is calibridge's own: see ``docs/derivations.md``.
"""

import numpy as np

from calibridge._numerics.arrays import Flags, Floats, Indices
from calibridge._numerics.risk_times import RiskTimes
from calibridge._rows.censoring import Censoring
from calibridge._rows.design import Design, renumbered
from calibridge._rows.units import or_ones


def bias_p_values(
    censoring: Censoring, kinds: Indices, endings: list[tuple[Flags, Floats]], design: Design
) -> tuple[float, float]:
    """Against kinds that are censored alike, by the log-rank ``Σ(O - E)² / E``; and against endings
    that do not follow a kind's excess of censoring, by a log-rank test for trend.

    Each ending has its rows by the horizon, and every row's relative hazard of it.
    """
    from scipy.special import chdtrc, stdtr

    weights, strata = or_ones(design.weights, len(kinds)), censoring.strata
    kinds = renumbered(kinds)
    expected = _expected(censoring.times, censoring.is_censored, strata, weights, 1.0)
    cases = weights / censoring.design_effect / design.imputations
    sizes, lost, due = (
        np.bincount(kinds, cases * of) for of in (1, censoring.is_censored, expected)
    )
    if (count := np.count_nonzero(is_due := due > 0)) < 2:
        return 1.0, 1.0
    # Small counts add their kurtosis to the variance (Satterthwaite, 1946).
    scale = 1 + np.mean(1 / due[is_due]) / 2
    of_loss = chdtrc((count - 1) / scale, ((lost - due)[is_due] ** 2 / due[is_due]).sum() / scale)
    excess, tails = ((lost - due) / sizes)[kinds], [1.0]
    for ends, relative in endings:
        if ends.any():
            # At a tied time they come first, so those who are censored then were still at risk.
            times = np.where(ends, np.nextafter(censoring.times, -np.inf), censoring.times)
            expected = _expected(times, ends, strata, weights, relative)
            centred = excess - np.average(excess, weights=weights * expected)
            mean, (error, df, _) = design.mean(centred * (ends - expected))
            tails += [2 * stdtr(df, -abs(mean) / error)] if error > 0 else []
    return float(of_loss), float(min(tails))


def _expected(
    times: Floats, leaves: Flags, strata: Indices, weights: Floats, relative: Floats | float
) -> Floats:
    """Each row's hazard over its own follow-up, by Breslow's estimator."""
    risk_times, places = RiskTimes.of(times, leaves, strata)
    at_risk = risk_times.sums_from(places, weights * relative)
    hazards = risk_times.sums_at(places, weights * leaves) / at_risk
    return relative * risk_times.running_total(hazards)[places]

"""Inference on paired costs: t-test, Wilcoxon, TOST, and corrections for overlap and many tests."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from calibridge._errors import InputError
from calibridge._numerics.arrays import Floats, Indices
from calibridge._rows import checks

ALPHA = 0.05
#: Differences closer than this share of their pair's values are ties that round-off has split.
_TIED = 1e-12
#: The largest autocorrelation allowed for; nearer 1, the variance would have no bound.
_MOST_MEMORY = 0.9


@dataclass(frozen=True)
class PairedComparison:
    """A less B, as `paired_comparison` describes."""

    n_pairs: int
    mean_diff: float
    sd_diff: float
    lower: float
    upper: float
    t_stat: float
    p_value: float
    wilcoxon_p: float
    cohens_dz: float
    n_higher: int
    margin: float
    tost_p: float
    smallest_margin: float
    verdict: str


def paired_comparison(
    a: ArrayLike, b: ArrayLike, *, margin: float, test_share: float = 0.0
) -> PairedComparison:
    """Test whether paired values differ, and whether they are equivalent within a margin.

    Parameters
    ----------
    a, b : array-like of shape (n,)
        The costs of two rules on the same n splits.
    margin : float
        The largest mean difference that does not matter, in the units of `a` and `b`.
    test_share : float
        The share of one data set in each test split, if the splits overlap. The variance of the
        mean is then ``sd**2 * (1/n + test_share / (1 - test_share))`` (Nadeau and Bengio, 2003)
        in all but the Wilcoxon test. The default, 0, takes the pairs as independent.

    Returns
    -------
    PairedComparison
        ``mean_diff`` and ``sd_diff`` of A less B; the 95% t interval ``lower``, ``upper``;
        ``t_stat`` and its two-sided ``p_value``; ``wilcoxon_p``; ``cohens_dz``; ``n_higher``
        of ``n_pairs`` with A above B; ``tost_p``, the larger one-sided p-value at ``margin``;
        ``smallest_margin``, beyond which TOST rejects; and ``verdict``: ``equivalent`` if TOST
        (Schuirmann, 1987) rejects at 5%, else ``lower`` or ``higher`` if the interval excludes 0,
        else ``inconclusive``.

    Examples
    --------
    >>> result = cb.paired_comparison([1.09, 1.10, 1.11, 1.12], [1, 1, 1, 1], margin=0.1)
    >>> round(result.mean_diff, 3), result.verdict
    (0.105, 'higher')
    """
    first, second = checks.as_numbers(a, "a"), checks.as_numbers(b, "b")
    checks.check_same_length({"a": first, "b": second})
    if len(first) < 2:
        raise InputError("A paired comparison needs at least 2 pairs; got 1.")
    if 0 < abs(first - second).max() < 1 / checks.LARGEST_NUMBER:  # their squares would underflow
        raise InputError(
            "a and b differ by under 1e-150 in every pair. Give them in smaller units."
        )
    if test_share:
        checks.as_positive(test_share, "test_share", below=1)
    return compare(first, second, checks.as_positive(margin, "margin"), test_share)


def overlap_inflation(diffs: Floats, test_share: float, in_order: bool) -> float:
    """The factor on a mean's standard error: ``√(1 + n t / (1 - t))`` for a test share t (Nadeau
    and Bengio, 2003; Bouckaert and Frank, 2004), times AR(1)'s ``√((1 + r) / (1 - r))`` if windows
    come `in_order`.
    """
    variance = 1 + len(diffs) * test_share / (1 - test_share)
    if in_order and np.ptp(diffs):
        centred = diffs - diffs.mean()
        memory = float(np.clip(centred[1:] @ centred[:-1] / (centred @ centred), 0, _MOST_MEMORY))
        variance *= (1 + memory) / (1 - memory)
    return math.sqrt(variance)


def compare(
    a: Floats,
    b: Floats,
    margin: float,
    test_share: float,
    *,
    in_order: bool = False,
    df: float = math.inf,
) -> PairedComparison:
    """`paired_comparison` of checked values. The margin may be 0, as when B costs nothing.

    `df` caps the degrees of freedom, for splits of fewer independent units than pairs.
    """
    n = len(a)
    diffs = _rejoin_ties(a - b, _TIED * np.maximum(abs(a), abs(b)))
    mean = float(diffs.mean())
    sd = float(diffs.std(ddof=1)) if np.ptp(diffs) else 0.0
    df = min(n - 1, df)
    error = sd * overlap_inflation(diffs, test_share, in_order) / math.sqrt(n)
    if_constant = math.copysign(math.inf, mean) if mean else 0.0
    t_stat = mean / error if sd else if_constant
    p_value = float(2 * special.stdtr(df, -abs(t_stat)))
    tost_p = _tost_p(diffs, margin, error, df) if sd else float(mean != 0 and abs(mean) >= margin)
    half_width = float(special.stdtrit(df, 1 - ALPHA / 2)) * error
    return PairedComparison(
        n_pairs=n,
        mean_diff=mean,
        sd_diff=sd,
        lower=mean - half_width,
        upper=mean + half_width,
        t_stat=t_stat,
        p_value=p_value,
        wilcoxon_p=_signed_rank_p(diffs[diffs != 0], n),
        cohens_dz=mean / sd if sd else if_constant,
        n_higher=int((diffs > 0).sum()),
        margin=margin,
        tost_p=tost_p,
        smallest_margin=abs(mean) + float(special.stdtrit(df, 1 - ALPHA)) * error,
        verdict=verdict(mean, p_value, tost_p),
    )


def _tost_p(diffs: Floats, margin: float, error: float, df: float) -> float:
    """Two one-sided tests (Schuirmann, 1987): ``P(t < (|mean| - margin) / error)``.

    statsmodels takes ``Σweights - 1`` as the degrees of freedom, and ``sd / √df`` as the standard
    error, with the sd's divisor n. So the weights set the first, and a stretch about the mean the
    second. With no correction, both are 1.
    """
    from statsmodels.stats.weightstats import DescrStatsW  # slow, and a diagnosis needs only `holm`

    stretch = error * math.sqrt(df) / diffs.std()
    stretched = diffs.mean() + stretch * (diffs - diffs.mean())
    weights = np.full(len(diffs), (df + 1) / len(diffs))
    return float(DescrStatsW(stretched, weights).ttost_mean(-margin, margin)[0])


def verdict(mean_diff: float, p_value: float, tost_p: float) -> str:
    if tost_p < ALPHA:
        return "equivalent"
    if p_value < ALPHA:
        return "lower" if mean_diff < 0 else "higher"
    return "inconclusive"


def holm(p_values: ArrayLike, weights: ArrayLike = 1) -> Floats:
    """The running maximum of ``(m - i + 1) p(i)`` (Holm, 1979). NaN does not count in m.

    With weights, each p is over its own, and their sum from there on stands for ``m - i + 1``.
    """
    # statsmodels' version runs the garbage collector on each call, which takes 50 ms.
    raw = np.asarray(p_values, dtype=float) / weights
    order = raw.argsort()[: np.isfinite(raw).sum()]
    remaining = np.broadcast_to(weights, raw.shape)[order[::-1]].cumsum()[::-1]
    adjusted = np.full(len(raw), np.nan)
    adjusted[order] = np.maximum.accumulate(raw[order] * remaining)
    return np.minimum(adjusted, 1)


def _rejoin_ties(diffs: Floats, tolerances: Floats) -> Floats:
    """Give differences of nearly equal size the smallest such size, and tiny ones 0."""
    order: Indices = np.lexsort([tolerances, abs(diffs)])
    sizes: Floats = np.append(0.0, abs(diffs)[order])
    is_apart = sizes[1:] - sizes[:-1] > tolerances[order]  # nested in the next line, mypy stalls
    distinct = sizes[np.append(True, is_apart)]
    return np.sign(diffs) * distinct[distinct.searchsorted(abs(diffs), side="right") - 1]


def _signed_rank_p(nonzero: Floats, n_pairs: int) -> float:
    """The signed-rank test's two-sided p (Wilcoxon, 1945), exact where SciPy's is. It is counted
    here, as SciPy's permutations are slow.
    """
    sizes = np.sort(abs(nonzero))
    # Twice the mid-ranks, which makes them whole numbers.
    ranks = sizes.searchsorted(abs(nonzero)) + sizes.searchsorted(abs(nonzero), side="right") + 1
    smaller_sum = min(ranks[nonzero > 0].sum(), ranks[nonzero < 0].sum())
    untied = len(np.unique(sizes)) == n_pairs
    if n_pairs <= (50 if untied else 13) or not len(nonzero):
        chances = np.zeros(ranks.sum() + 1)
        chances[0] = 1
        for rank in ranks:
            chances[rank:] += chances[:-rank].copy()
        return min(1.0, 2 * float(chances[: smaller_sum + 1].sum()) / 2 ** len(ranks))
    z = (smaller_sum - ranks.sum() / 2) / (np.linalg.norm(ranks) / 2)
    return float(2 * special.ndtr(z))

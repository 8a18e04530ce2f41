"""Whether rows that are taken as independent repeat one another, and whether weights are counts.

The rows that share a key, such as a score or an ID, are set against those of the next key. Grades,
times and amounts are as like their neighbours as they are like themselves; copies of a person are
not. The method is calibridge's own: see ``docs/derivations.md``.
"""

import math
from typing import NamedTuple

import numpy as np

from calibridge._numerics.arrays import Counts, Floats, Indices
from calibridge._numerics.isotonic import fit_isotonic
from calibridge._numerics.sorted_scores import SortedScores, sort_scores

#: In standard errors, the evidence that rows are alike. Half will do if they never differ.
_SHOWN = 4
#: Of the variance between neighbouring keys, the most that copies have within one.
_OF_OUTCOMES, _OF_SCORES = 0.5, 0.8
#: Repeats matter once a row has this many copies on average, of which so many at most are counted.
_COPIES, _MOST_COUNTED = 0.5, 5
#: The rows of each outcome that are looked at, over the root of all rows. By the birthday problem,
#: they hold a hundred pairs or more if every row is there twice.
_DRAWN = 15
#: A count expects this many of the other outcome before it is sure to have some.
_SURE = 14
#: A score with this many rows of one outcome is not just split by that outcome's kinds.
_MANY_ROWS = 12


class _Keys(NamedTuple):
    """By key: its cases, and the mean and the variance of some value among them."""

    cases: Floats
    means: Floats
    variances: Floats

    @classmethod
    def of(cls, codes: Indices, values: Counts) -> "_Keys":
        cases = np.bincount(codes)
        means = np.bincount(codes, values) / cases
        return cls(cases * 1.0, means, np.bincount(codes, (values - means[codes]) ** 2) / cases)

    def are_alike(self, order: Indices | slice, share: float) -> bool:
        """Whether two cases of a key differ by under this share of what they differ from the next
        key's, in mean square; and by less beyond chance.
        """
        cases, means, variances = (of[order] for of in self)
        between = (np.diff(means) ** 2 + variances[1:] + variances[:-1])[cases[:-1] > 1] / 2
        within = (variances * cases / (cases - 1).clip(1))[:-1][cases[:-1] > 1]
        gains = between - within
        is_exact = len(gains) > _SHOWN**2 and not within.any()
        is_shown = gains.sum() > _SHOWN / (1 + is_exact) * math.sqrt(gains @ gains)
        return bool(is_shown and within.sum() < share * between.sum())


class Drawn:
    """Enough rows of each outcome to show any repeats."""

    def __init__(self, outcomes: Counts, scores: Floats | None) -> None:
        most, draw = int(_DRAWN * math.sqrt(len(outcomes))), np.random.default_rng(0)
        sides = [rows for value in (0, 1) if len(rows := np.flatnonzero(outcomes == value))]
        taken = [draw.choice(rows, min(most, len(rows)), replace=False) for rows in sides]
        self.rows = np.concatenate(taken)
        self._outcomes = np.repeat(range(len(taken)), list(map(len, taken)))
        #: The rows of its outcome that each one stands for.
        self._weights = np.concatenate(
            [
                np.full(len(own), len(rows) / len(own))
                for rows, own in zip(sides, taken, strict=True)
            ]
        )
        #: With no scores, each row has one by lot.
        given = draw.random(len(self.rows)) if scores is None else scores[self.rows]
        self.ranks = np.unique(given, return_inverse=True)[1]

    def recur(self, codes: Indices) -> bool:
        copies = (np.bincount(codes)[codes] - 1) * self._weights
        return bool(np.minimum(copies, self._weights.clip(_MOST_COUNTED)).mean() >= _COPIES)

    def share_outcomes(self, codes: Indices, share: float = _OF_OUTCOMES) -> bool:
        """Whether the rows of a key have one outcome far more often than rows of like scores do."""
        if not self.recur(codes):
            return False
        by_score = _Keys.of(codes, self.ranks).means.argsort(kind="stable")
        return _Keys.of(codes, self._outcomes).are_alike(by_score, share)

    def share_scores(self, codes: Indices, order: Indices) -> bool:
        """Whether a key's scores are nearer to each other than to the next key's, in this order,
        beyond what their outcomes explain.
        """
        excess = self.ranks - _Keys.of(self._outcomes, self.ranks).means[self._outcomes]
        return _Keys.of(codes, excess).are_alike(order, _OF_SCORES)


def err_together(
    codes: Indices, order: Indices, outcomes: Counts, scores: Floats | None, kinds: list[Indices]
) -> bool:
    """Whether the outcomes of a key are so correlated, beyond what any map of the scores explains,
    that they add as much to a variance as `_COPIES` would; and beyond chance, by the sum of the
    products of its pairs of residuals. What the rows' `kinds` explain does not count either.
    """
    fitted = outcomes.mean()
    if scores is not None:
        fitted = fit_isotonic(sort_scores(scores, outcomes)).linear_map()(scores)
    residuals = outcomes - fitted
    for own in kinds:
        residuals -= _Keys.of(own, residuals).means[own]
    cases, sums, squares, fourths = (np.bincount(codes, residuals**k)[order] for k in (0, 1, 2, 4))
    means = sums / cases
    # Rows that were numbered in order of their outcome are as like the next key's.
    with_next = (cases * (cases - 1))[1:] @ (means[1:] * means[:-1])
    excess = sums @ sums - squares.sum() - max(with_next, 0)
    error = math.sqrt(2 * max(squares @ squares - fourths.sum(), 0))
    return len(cases) > _SHOWN**2 and excess > max(_SHOWN * error, _COPIES * squares.sum())


def can_be_counts(weights: Floats, outcomes: Counts, scores: Floats, *, has_times: bool) -> bool:
    """Whether whole weights could count independent cases, which at one score have both outcomes.

    With `has_times`, the rows of a score may be split by when each outcome came.
    """
    values, codes = np.unique(scores, return_inverse=True)
    cases, events = np.bincount(codes, weights), np.bincount(codes, weights * outcomes)
    rates = events / cases
    copies = np.average((weights - 1).clip(max=_MOST_COUNTED), weights=weights)
    by_score = _Keys(cases, rates, rates * (1 - rates))
    if copies >= _COPIES and by_score.are_alike(slice(None), _OF_OUTCOMES):
        return False
    # A row that counts very many cases has a partner, which counts those of the other outcome.
    risks = fit_isotonic(SortedScores(values, events, cases)).linear_map()(values)[codes]
    is_sure = weights * np.where(outcomes, 1 - risks, risks) > _SURE
    rows, sure = (
        np.bincount(2 * codes + outcomes, of, 2 * len(values)).reshape(-1, 2).T
        for of in (None, is_sure)
    )
    alone = sure * (rows[::-1] == 0)
    if not has_times:
        common = rows.sum(axis=1).argmax()
        surplus = (sure[common] - rows[1 - common]).clip(0)
        alone[common] = np.where(rows[common] >= _MANY_ROWS, surplus, alone[common])
    return bool(alone.sum() < 5 + 0.05 * len(weights))

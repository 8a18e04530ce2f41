"""Trees of depth 2 that are added to given log-odds, as in Friedman (2001).

A leaf's value is ``ln((a + ridge) / (b + ridge))``, where a sums ``1 - p`` over its events and b
sums p over its other rows. That is Mantel and Haenszel's (1959) odds ratio of the outcomes against
their probabilities. Unlike Newton's step, it does not overshoot where events are rare.

The fit to all rows and the fits that each leave out a fold grow together, in the same passes.
``docs/derivations.md`` gives the reasons for the constants.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array
from scipy.special import chdtri, stdtr

from calibridge._numerics.arrays import Flags, Floats, Indices
from calibridge._numerics.log_odds import sigmoid

#: First come patches, which mend at once a segment that is shown to be off (Hébert-Johnson, Kim,
#: Reingold and Rothblum, 2018). The level is shared among all the segments.
_MOST_PATCHES, _PATCH_LEVEL, _PATCH_RIDGE = 5, 0.25, 1.0
#: The best of many segments looks worse than it is, so a patch loses this over its chi-square.
_LUCK = 3.0
#: Then small steps, up to the best by cross-validation. They are kept if they help at this level.
_MOST_STEPS, _STEP_LEVEL, _STEP_RATE, _STEP_RIDGE = 150, 1e-3, 0.4, 5.0
_PATIENCE = 8
#: A needless tree costs a few units of log loss. Where all rows' is less than this, the levels fall
#: in proportion, so that the expected cost stays a small share.
_AMPLE_LOSS = 500
#: Of a leaf. No sum of them then overflows when it is turned into odds.
_LARGEST = 3.5
_BLOCK = 8192
Codes = NDArray[np.uint16]


class Splits(NamedTuple):
    """The questions that a tree may ask: is this column's cell from `first` to `last`?"""

    column: Indices
    first: Codes
    last: Codes

    def hold(self, codes: Codes, chosen: Indices) -> Flags:
        """By chosen split and row."""
        cells = codes[self.column[chosen]]
        return (cells >= self.first[chosen, None]) & (cells <= self.last[chosen, None])


class Trees(NamedTuple):
    """One for each fit. The last is for all rows."""

    #: At the root, where that holds, and where it does not.
    splits: Indices
    #: Where both splits on the way hold, only the root's, only the other, and neither.
    leaves: Floats


class Boosted(NamedTuple):
    rounds: list[Trees]
    #: The sum of each row's leaves in the fit that left it out, or else in the fit to all rows.
    unseen: Floats


class Score(NamedTuple):
    """Each row's part in the score test that a change goes the way of the residuals."""

    terms: Floats
    #: Were the probabilities true before the change.
    variances: Floats


def boost(fit: "Fits", design_effect: Callable[[Score], tuple[float, float]]) -> Boosted:
    """`design_effect` says by how much the sampling multiplies the variance of the weighted sum of
    some terms, and with how many degrees of freedom that is known.
    """
    logits, signs, weights, is_left_out = fit.whole(), fit.signs, fit.weights, fit.is_left_out

    def score(before: Floats, change: Floats | float) -> Score:
        errors = sigmoid(-signs * before)
        return Score(signs * errors * change, errors * (1 - errors) * change**2)

    def p_value(chi_square: float, of: Score) -> float:
        effect, df = design_effect(of)
        return float(2 * stdtr(df, -np.sqrt(chi_square / effect)))

    worth = weights @ log_losses(logits, signs) / design_effect(score(logits, 1))[0]
    strictness = min(worth / _AMPLE_LOSS, 1)
    rounds, level = list[Trees](), strictness * _PATCH_LEVEL / len(fit.splits.column)
    while len(rounds) < _MOST_PATCHES:
        trees, gain = fit.propose(None, _PATCH_RIDGE, float(chdtri(1, level)))
        last = Trees(trees.splits[-1:], trees.leaves[-1:])
        whole, step = fit.whole(), _leaves_of(fit.codes, fit.splits, last)[0]
        if not (step.any() and p_value(gain, score(whole, step)) < level):
            break
        fit.add(trees)
        rounds.append(trees)
    patched = best = fit.unseen()
    patches = kept = len(rounds)
    least = (weights * is_left_out) @ log_losses(best, signs)
    while len(rounds) < min(patches + _MOST_STEPS, kept + _PATIENCE):
        rounds.append(fit.propose(_STEP_RATE, _STEP_RIDGE, 1e-6)[0])
        fit.add(rounds[-1])
        if (loss := (weights * is_left_out) @ log_losses(now := fit.unseen(), signs)) < least:
            least, best, kept = loss, now, len(rounds)
    shown = score(patched, (best - patched) * is_left_out)
    chi_square = (weights @ shown.terms) ** 2 / (weights @ shown.terms**2 or 1)
    if chi_square and p_value(chi_square, shown) < strictness * _STEP_LEVEL:
        return Boosted(rounds[:kept], best - logits)
    return Boosted(rounds[:patches], patched - logits)


def log_losses(logits: Floats, signs: Floats) -> Floats:
    """`signs` are 1 for an event, and otherwise -1."""
    return -np.log(sigmoid(signs * logits))


def _leaves_of(codes: Codes, splits: Splits, trees: Trees) -> Floats:
    """By fit and row."""
    root, yes, no = (splits.hold(codes, chosen) for chosen in trees.splits.T)
    fails = 2 * (~root).view(np.uint8) + (~(root & yes | ~root & no)).view(np.uint8)
    return trees.leaves.take(fails + 4 * np.arange(len(fails))[:, None])


class _Block:
    """Few enough rows that the work on them stays in the processor's cache."""

    def __init__(
        self, codes: Codes, cells: csc_array, logits: Floats, signs: Floats, weights: Floats
    ) -> None:
        self.codes, self.cells, self.weights = codes, cells, weights
        self.logits, self.against = np.tile(logits, (len(weights), 1)), -signs
        self.measure()

    def measure(self) -> None:
        self.errors = sigmoid(self.logits * self.against)
        self.errors *= self.weights


class Fits:
    """`codes` are by column and row. Each fit but the last leaves out the fold of its number."""

    def __init__(
        self,
        codes: Codes,
        splits: Splits,
        logits: Floats,
        outcomes: NDArray[np.integer],
        weights: Floats,
        folds: Indices,
        fits: int,
    ) -> None:
        self.codes, self.splits, self.weights = codes, splits, weights
        self.signs, self.is_left_out = 2.0 * outcomes - 1, folds < fits - 1
        self._fits, self.blocks = np.arange(fits), list[_Block]()
        counts = codes.max(axis=1).astype(np.intp) + 1
        np.maximum.at(counts, splits.column, splits.last + 1)
        # All columns' cells in one list, after an empty one; and that list for each outcome.
        starts, cells = counts.cumsum() - counts + 1, int(counts.sum()) + 1
        self._before = starts[splits.column] + splits.first - 1
        self._last, self._all = starts[splits.column] + splits.last, counts[0]
        self._places, ones = [], np.ones(_BLOCK * len(codes))
        for part in (slice(i, i + _BLOCK) for i in range(0, len(logits), _BLOCK)):
            own, rows = codes[:, part], np.arange(len(logits[part]) + 1, dtype=np.int32)
            held = own.T + starts + cells * (outcomes[part, None] == 0)
            entries = ones[: own.size], held.astype(np.int32).ravel(), rows * len(own)
            trained = weights[part] * (folds[part] != self._fits[:, None])
            trained[-1] = weights[part]
            matrix = csc_array(entries, (2 * cells, len(rows) - 1))
            self.blocks.append(_Block(own, matrix, logits[part], self.signs[part], trained))
            self._places.append(folds[part].clip(max=fits - 1) * (len(rows) - 1) + rows[:-1])

    def unseen(self) -> Floats:
        pairs = zip(self.blocks, self._places, strict=True)
        return np.concatenate([block.logits.take(places) for block, places in pairs])

    def whole(self) -> Floats:
        return np.concatenate([block.logits[-1] for block in self.blocks])

    def add(self, trees: Trees) -> None:
        for block in self.blocks:
            block.logits += _leaves_of(block.codes, self.splits, trees)
            block.measure()

    def _sums(self, chosen: Indices | None) -> tuple[Floats, Floats]:
        """Of a and b, where each fit's chosen split holds: by split and fit, and by fit alone."""
        totals: Floats = np.zeros(1)
        for block in self.blocks:
            is_in = True if chosen is None else self.splits.hold(block.codes, chosen)
            totals = totals + block.cells @ (block.errors * is_in).T
        running = totals.reshape(2, -1, len(self._fits)).cumsum(axis=1)
        return running.take(self._last, 1) - running.take(self._before, 1), running[:, self._all]

    def propose(self, rate: float | None, ridge: float, least_gain: float) -> tuple[Trees, float]:
        """The best trees, and what the last one's root gains. Patches have no `rate`.

        A split gains ``(a - b)² / ((a + b) / 2 + ridge)`` on its two sides, less that on both
        together. Where nothing is wrong, that is nearly a chi-square.
        """

        def worth(sums: Floats) -> Floats:
            return (sums[0] - sums[1]) ** 2 / (sums[0] + sums[1] + 2 * ridge)

        def best(inside: Floats, whole: Floats) -> tuple[Indices, Floats, Floats]:
            gains = worth(inside) + worth(whole[:, None] - inside)
            chosen = gains.argmax(axis=0)
            gain = 2 * (gains[chosen, self._fits] - worth(whole))
            sums = inside[:, chosen, self._fits]
            return chosen, gain, np.where(gain > least_gain, [sums, whole - sums], whole)

        inside, whole = self._sums(None)
        root, gain, _ = best(inside, whole)
        within, of_root = self._sums(root)
        yes, _, of_yes = best(within, of_root)
        no, _, of_no = best(inside - within, whole - of_root)
        a, b = np.concatenate([of_yes, of_no]).clip(0).transpose(1, 2, 0) + ridge
        rates = 1 - _LUCK / gain.clip(_LUCK)[:, None] if rate is None else rate
        leaves = (rates * np.log(a / b)).clip(-_LARGEST, _LARGEST).round(4)
        leaves *= (gain > least_gain)[:, None]
        return Trees(np.column_stack([root, yes, no]), leaves), gain[-1]

"""Fit a correction to what a map leaves unexplained, and find what to say of it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from calibridge._numerics.arrays import Flags, Floats
from calibridge._numerics.boosting import Trees, boost, log_losses
from calibridge._numerics.log_odds import log_odds
from calibridge._rows.design import Design
from calibridge._rows.exposure import with_exposure
from calibridge._rows.rows import Rows
from calibridge._rows.units import or_ones
from calibridge._rules.basis import Estimate
from calibridge._rules.coded_features import CodedFeatures
from calibridge._rules.correction import Correction, Fork, Question, Segment, Tree, nodes
from calibridge._rules.costed_rows import CostedRows

#: The segments that are told come from the first trees, and are judged on no more rows than this.
_TELLING_TREES, _TELLING_ROWS = 12, 30_000
#: Each must account for this share of the whole correction's sum of squares.
_MOST_TOLD, _LEAST_TOLD = 5, 0.04


def fit_correction(given: CostedRows, mapped: Callable[[CostedRows], Floats]) -> Correction:
    """To the probabilities that rows are `mapped` to, with the folds of their cross-validation."""
    pieces, folds, left_out = given.in_folds()
    rows, probabilities, coded = pieces.rows, mapped(pieces), pieces.features
    assert coded is not None
    if not (len(coded) and len(coded.splits.column)):
        return Correction(unused=coded.asked)
    design, logits = rows.design, log_odds(probabilities).clip(-36, 36)
    outcomes, exposure = with_exposure(rows, probabilities)
    alone = Rows(rows.scores, rows.outcomes, design.unclustered())
    drawn = or_ones(alone.fitting_weights, len(rows))

    def design_effect(terms: Floats) -> tuple[float, float]:
        """It is each segment's own, since one may hold a single cluster, or the heaviest rows."""
        error, df = design.mean(terms := terms * exposure)[1]
        effect = (error * drawn.sum()) ** 2 / (drawn @ terms**2 or 1)
        return max(effect, 1.0), np.inf if design.has_independent_rows else df

    fitted = logits, outcomes, drawn * exposure, folds, left_out + 1
    rounds, unseen = boost(coded.codes, coded.splits, *fitted, design_effect)
    question = cache(coded.question)

    def tree(grown: Trees, fit: int) -> Tree:
        root, yes, no = map(question, grown.splits[fit].tolist())
        a, b, c, d = grown.leaves[fit].tolist()
        return Fork(root, a if a == b else Fork(yes, a, b), c if c == d else Fork(no, c, d))

    *twins, whole = (
        Correction(tuple(tree(grown, fit) for grown in rounds if grown.leaves[fit].any()))
        for fit in range(left_out + 1)
    )
    asked = {
        node.feature for own in whole.trees for node in nodes(own) if isinstance(node, Question)
    }
    if not asked - {None}:
        return Correction(unused=coded.asked)
    added = whole.added(rows.scores, coded)
    used, signs = folds < left_out, 2.0 * outcomes - 1
    before, after, own = (
        (exposure * log_losses(logits + x, signs))[used] for x in (0, unseen, added)
    )
    return replace(
        whole,
        features={name: feature for name, feature in coded.features.items() if name in asked},
        unused=tuple(name for name in coded.asked if name not in asked),
        largest=tuple(_largest(added, rounds, coded, rows, probabilities)),
        saving=_saving(rows.design.take(used), before, after, own),
        twins=tuple(twins),
    )


def _saving(design: Design, before: Floats, unseen: Floats, own: Floats) -> Estimate | None:
    """The mean fall in the rows' log loss when they were left out, as a share, with its t interval.

    The fits to fewer rows may miss what the rule has found, so the interval also spans that of the
    fall in its `own` loss. That is our own precaution.
    """
    means = [design.mean((before - after) / design.mean(before)[0]) for after in (unseen, own)]
    limits = np.array([spread.limits(mean) for mean, spread in means])
    return (
        Estimate(means[0][0], float(limits.min()), float(limits.max()))
        if np.isfinite(limits).all()
        else None
    )


def _largest(
    added: Floats, rounds: list[Trees], coded: CodedFeatures, rows: Rows, p: Floats
) -> Iterator[Segment]:
    """The trees overlap, so no leaf says what a row gets. These segments are picked one by one, as
    those that explain most of what is left of the sum.
    """
    some = np.arange(0, len(rows), len(rows) // _TELLING_ROWS + 1)
    coded, weights = coded.take(some), or_ones(rows.design.weights, len(rows))[some]
    added, information = added[some], weights * (p * (1 - p))[some]
    segments = dict(_segments(rounds[:_TELLING_TREES], coded))
    members = np.array([*segments.values()])
    plainness = np.array(
        [0.8 ** (words.count(" and ") + words.count(" other than ")) for words in segments]
    )
    sizes, left = members @ information + 1e-300, added.copy()
    for _ in range(_MOST_TOLD):
        means = members @ (information * left) / sizes
        if (explained := means**2 * sizes).max() <= _LEAST_TOLD * information @ added**2:
            return
        own = members[best := (explained * plainness).argmax()]
        odds = np.exp(np.average(added[own], weights=weights[own]))
        yield Segment([*segments][best], float(weights @ own / weights.sum()), float(odds))
        left[own] -= means[best]
        members[best] = False


def _segments(rounds: list[Trees], coded: CodedFeatures) -> Iterator[tuple[str, Flags]]:
    """The words and the rows of each side of each split; and then, of each leaf."""
    cells = [*coded.cells.values()]

    def sides(split: int) -> list[tuple[int, Flags]]:
        column, first, last = (int(of[split]) for of in coded.splits)
        places = np.arange(len(cells[column].sizes))
        segment = (places >= first) & (places <= last)
        # What lies on both sides of a narrow band makes no plain segment.
        is_band = cells[column].is_ordered and first > 0 and last < len(places) - 2
        is_band &= bool(2 * cells[column].sizes[segment].sum() < cells[column].sizes.sum())
        return [(column, segment), (column, cells[column].opposite(segment) & (not is_band))]

    singles, pairs = [], []
    for root, *children in (grown.splits[-1] for grown in rounds):
        for outer, child in zip(sides(root), children, strict=True):
            singles += [[outer], *([inner] for inner in sides(child))]
            for inner in sides(child):
                if inner[0] != outer[0]:
                    pairs.append([outer, inner])
                elif cells[outer[0]].is_ordered:
                    singles.append([(outer[0], outer[1] & inner[1])])
    for parts in singles + pairs:
        if (rows := np.all([of[coded.codes[column]] for column, of in parts], axis=0)).any():
            yield " and ".join(cells[column].words(of) for column, of in parts), rows

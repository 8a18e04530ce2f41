"""Fit a correction to what a map leaves unexplained."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from calibridge._numerics.arrays import Floats
from calibridge._numerics.boosting import Trees, boost, log_losses
from calibridge._numerics.log_odds import log_odds
from calibridge._rows.design import Design
from calibridge._rows.exposure import with_exposure
from calibridge._rows.rows import Rows
from calibridge._rows.units import or_ones
from calibridge._rules.basis import Estimate
from calibridge._rules.correction import Correction, Fork, Question, Tree, nodes
from calibridge._rules.costed_rows import CostedRows
from calibridge._rules.largest_corrections import largest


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
        largest=tuple(largest(added, rounds, coded, design.weights, probabilities)),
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

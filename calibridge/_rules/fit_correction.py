"""Fit a correction to what a map leaves unexplained."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from calibridge._numerics.arrays import Floats
from calibridge._numerics.boosting import Fits, Score, Trees, boost, log_losses
from calibridge._numerics.buckets import bucket_scores
from calibridge._numerics.log_odds import log_odds
from calibridge._rows.design import Design
from calibridge._rows.exposure import with_exposure
from calibridge._rows.rows import Rows
from calibridge._rows.units import or_ones
from calibridge._rows.unseen import WeightModel
from calibridge._rules.basis import Estimate
from calibridge._rules.coded_features import CodedFeatures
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

    heaviness = _heaviness(alone.rescored(probabilities), drawn) * drawn

    def design_effect(score: Score) -> tuple[float, float]:
        """It is each segment's own, since one may hold a single cluster, or the heaviest rows."""
        error, df, _ = design.mean(terms := score.terms * exposure)[1]
        effect = (error * drawn.sum()) ** 2 / (drawn @ terms**2 or 1)
        # The residuals cannot show heavy rows that the segment happens to lack.
        modelled = heaviness @ score.variances / (drawn @ score.variances or 1)
        return max(effect, modelled, 1.0), np.inf if design.has_independent_rows else df

    fitted = logits, outcomes, drawn * exposure, folds, left_out + 1
    rounds, unseen = boost(Fits(coded.codes, coded.splits, *fitted), design_effect)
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
        trees=tuple(_undated_beyond(own, coded) for own in whole.trees),
        features={name: feature for name, feature in coded.features.items() if name in asked},
        unused=tuple(name for name in coded.asked if name not in asked),
        largest=tuple(largest(added, rounds, coded, design.weights, probabilities)),
        saving=_saving(rows.design.take(used), before, after, own),
        twins=tuple(twins),
    )


def _heaviness(rows: Rows, drawn: Floats) -> Floats:
    """What each row's cases would have weighed with the other outcome, on the scale of the fit."""
    if rows.design.case_weights is None:
        return np.zeros(len(rows))
    buckets = bucket_scores(rows.view, 160)
    other = WeightModel(rows, buckets.holding(rows.scores), len(buckets)).other
    return other * drawn.sum() / rows.total


def censored_by_features(given: CostedRows) -> CostedRows:
    """With weights for censoring that allow for any features that it is found to follow."""
    if (known := (rows := given.rows).follow_up.weights) is None or given.features is None:
        return given
    lost = replace(given, rows=Rows(rows.scores, (known == 0).astype(np.int8), rows.design))
    found = fit_correction(lost, lambda pieces: np.full(len(pieces.rows), lost.rows.risk))
    if not found.trees:
        return given
    follow_up = rows.follow_up.allowing_for(found.added(rows.scores, given.features), rows.design)
    return replace(given, rows=replace(rows, follow_up=follow_up))


def _undated_beyond(tree: Tree, coded: CodedFeatures) -> Tree:
    """Beyond a feature's last date, the tree gives its mean over the dates that it saw.

    Folds that mix the dates cannot tell a lasting change from a stormy week.
    """

    def averaged(tree: Tree, name: str) -> Tree:
        if not isinstance(tree, Fork):
            return tree
        question, yes, no = tree.question, averaged(tree.yes, name), averaged(tree.no, name)
        if question.feature != name:
            return Fork(question, yes, no)
        cells = coded.cells[name]
        share = np.average(question.holds(np.append(cells.tops, np.nan)), weights=cells.sizes)
        return _mixed(yes, no, float(share))

    for name, feature in coded.features.items():
        if feature.kind == "date" and (later := averaged(tree, name)) != tree:
            tree = Fork(Question(name, feature.highest), later, tree)
    return tree


def _mixed(first: Tree, second: Tree, share: float) -> Tree:
    if isinstance(first, Fork):
        return Fork(
            first.question, *(_mixed(side, second, share) for side in (first.yes, first.no))
        )
    if isinstance(second, Fork):
        return _mixed(second, first, 1 - share)
    return round(share * first + (1 - share) * second, 4)


def _saving(design: Design, before: Floats, unseen: Floats, own: Floats) -> Estimate | None:
    """The mean fall in the rows' log loss when they were left out, as a share, with its t interval.

    The fits to fewer rows may miss what the rule has found, so the interval also spans that of the
    fall in its `own` loss. That is our own precaution.
    """
    means = [design.mean((before - after) / design.mean(before)[0]) for after in (unseen, own)]
    limits = np.array([spread.limits(mean) for mean, spread in means])
    return (
        Estimate(means[0][0], float(limits.min()), min(float(limits.max()), 1.0))
        if np.isfinite(limits).all()
        else None
    )

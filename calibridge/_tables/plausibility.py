"""Weights and scores that are valid, and yet may not be what they are taken for."""

import re
from collections.abc import Hashable

import numpy as np

from calibridge._cautions import caution
from calibridge._errors import InputError
from calibridge._numerics.arrays import Counts, Floats
from calibridge._rows.rows import Rows
from calibridge._rows.sampling import Sampling
from calibridge._tables.names import as_words

#: With more rows, even a trace of a reversal would warn.
ENOUGH_TO_SEE = 100_000
_PREDICTED = re.compile(r"(y )?(pred(s|icted|ictions?)?|hat|guess)( (class|label|y))?|yhat")
_BUT_FOR_TIES = 0.98
_FEWEST_DEFAULTED = 10


def mention_weights(sampling: Sampling) -> None:
    rows = len(sampling.events) if sampling.alike is None else sampling.alike.sum()
    if not sampling.may_be_counts and sampling.weight_kind == "shares":
        caution(
            "not_counts",
            "The weights cannot count independent cases, since all the cases of a row would have "
            "one outcome. So each row is one unit, and the weights are rescaled to a mean of 1. If "
            "they are such counts after all, pass cluster=False (--independent).",
        )
    elif sampling.weight is not None and sampling.may_be_counts and not sampling.has_counts:
        scale = (
            "Their mean is below 1, so they are taken as shares and rescaled to a mean of 1."
            if sampling.weight_kind == "shares"
            else f"In fits, these {rows:,.0f} rows count as {sampling.weight.sum():,.6g}; to "
            "make their scale play no part, name them as sampling_weight (--sampling-weight)."
        )
        taken = "Some weights are not whole numbers, so tests and intervals take them as"
        caution("fractional_weights", f"{taken} sampling weights. {scale}")


def refuse_per_cent(name: str, rows: Rows) -> None:
    """Per cent that are all below 1 pass for probabilities, but for their name and the outcomes."""
    if re.search(r"%|per.?cent|(?<![a-z])pct", str(name), re.I):
        expected, seen = (
            rows.total * np.average(rows.scores, weights=rows.weights),
            rows.events.sum(),
        )
        if expected > max(10 * seen, 20):
            raise InputError(
                f"Column {name!r} seems to hold per cent: as probabilities, its values expect "
                f"{expected:,.0f} events, and there are {seen:,.0f}. Divide them by 100."
            )


def refuse_defaulted(name: str, rows: Rows) -> None:
    """A bank's table of counts may list those in default at 100%, but count only new defaults."""
    are_ones = rows.scores == 1
    cases, events = (rows.events + rows.non_events) @ are_ones, rows.events @ are_ones
    if cases >= _FEWEST_DEFAULTED and not events and rows.events.any():
        raise InputError(
            f"Column {name!r} gives {cases:,.0f} cases a probability of 100%, and none has the "
            "event. If they had it already, as in a defaulted grade, delete their rows."
        )


def refuse_predictions(name: Hashable, scores: Floats, outcomes: Counts) -> None:
    """A model's own classes, saved beside the truth, would make it look never wrong."""
    if not _PREDICTED.fullmatch(as_words(name)) or outcomes.min() == outcomes.max():
        return
    if (
        (scores.argmax(axis=1) == outcomes).mean() > _BUT_FOR_TIES
        if scores.ndim > 1
        else scores[outcomes == 0].max() <= scores[outcomes == 1].min()
    ):
        raise InputError(
            f"Column {name!r} holds the model's own predictions: it follows from the scores. As "
            "outcome (--outcome), name the column that says what really happened."
        )


def mention_reversal(name: str, rows: Rows) -> None:
    """If scores and outcomes have a covariance three standard errors below 0."""
    spread = np.cov(rows.scores, rows.outcomes, aweights=rows.weights, ddof=0)
    count = min(rows.total, ENOUGH_TO_SEE)
    if spread[0, 1] < -3 * np.sqrt(spread[0, 0] * spread[1, 1] / count) - 1e-6 / count:
        caution(
            "reversed_scores",
            f"Events have clearly lower values of {name!r} than non-events. Is it the other "
            "class's score, or is the event's label (--positive) the wrong one?",
        )

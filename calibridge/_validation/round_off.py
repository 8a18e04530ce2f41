"""How much of a tiny value is round-off, found by nudging the inputs and answering again.

An answer that follows the nudge shows what the inputs' last bit is worth. One that should be 0,
such as a sum of residuals, scatters instead. But an answer can also jump, as when a score leaves a
cut-off, and a jump must excuse nothing. So ties stay ties, and every nudge is towards 0, which
makes such a jump the same each time.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from calibridge._numerics.arrays import Floats
from calibridge._validation.answers import Answer
from calibridge._validation.inputs import Inputs

#: Only values below this are looked at, and no round-off tolerance exceeds it.
TINY = 1e-6
#: A near nudge is this many times a few last bits, and a far one this many times that.
_STEP = 1024
#: The factor on what was measured: the other side adds or solves in another way.
_MARGIN = 32
_FIRST_TURNS, _TURNS = 3, 20


def measure(
    answer: Answer, inputs: Inputs, answer_to: Callable[[Inputs], Answer | None]
) -> dict[str, float]:
    """The round-off tolerance of each number that has one, by its place in the answer, from 1."""
    numbers, shapes = answer.numbers(), answer.shapes()
    tiny = np.flatnonzero(abs(numbers) < TINY)
    values = numbers[tiny]

    def at(changed: Inputs) -> Floats:
        other = answer_to(changed)
        is_like = other is not None and other.shapes() == shapes
        return other.numbers()[tiny] if other and is_like else np.full(len(tiny), np.nan)

    def nudged(whole_too: bool, size: int, turns: range) -> Floats:
        nudges = (partial(_nudged, whole_too, size, turn) for turn in turns)
        return np.array([at(inputs.with_numbers(nudge)) for nudge in nudges])

    found = np.zeros(len(tiny))
    # Whole numbers may be codes, as in obs == 1, so they are first left as they are.
    for whole_too in (False, True) if len(tiny) else ():
        near, far = (nudged(whole_too, size, range(_FIRST_TURNS)) for size in (_STEP, _STEP**2))
        with np.errstate(invalid="ignore"):
            moves, far_moves = (near - values) / _STEP, (far - values) / _STEP**2
            follows = abs(moves - far_moves).max(axis=0) < abs(moves).max(axis=0) / 10
        found = np.maximum(found, np.where(follows, abs(moves).max(axis=0), 0))
        stays_zero = (values == 0) & (far == 0).all(axis=0)
        if (is_open := ~follows & ~stays_zero & (abs(near) < TINY).any(axis=0)).any():
            near = np.vstack([near, nudged(whole_too, _STEP, range(_FIRST_TURNS, _TURNS))])
            halves = [inputs.take(np.arange(first, len(inputs), 2)) for first in (0, 1)]
            on_half = np.fmax(*(abs(at(half)) for half in halves))
            found = np.maximum(found, np.where(is_open, _scatter(values, near, on_half), 0))
    tolerances = np.minimum(_MARGIN * found, TINY).tolist()
    return {str(i + 1): size for i, size in zip(tiny, tolerances, strict=True) if size}


def _nudged(whole_too: bool, size: int, turn: int, values: Floats) -> Floats:
    """Each distinct value moves by a share of its own, on top of one that they all have."""
    mixed = (values + 0.0).view(np.uint64) * np.uint64(0x9E3779B97F4A7C15 + 2 * turn * 0x1234567891)
    share = 1 + 2 * (turn * 0.618 % 1) + (mixed >> np.uint64(54)) / 512
    moved = values * (1 - size * share * 2.0**-52)
    return moved if whole_too else np.where(values == np.floor(values), values, moved)


def _scatter(values: Floats, nudged: Floats, on_half: Floats) -> Floats:
    """The range of each value's nudged forms, where they are round-off about 0."""
    nudged = np.where(abs(nudged) < TINY, nudged, np.nan)
    low, high = np.fmin.reduce(nudged), np.fmax.reduce(nudged)
    spread, size = high - low, np.fmax(abs(low), abs(high))
    # A p-value from the ranks of differences scatters too, but on half the rows it is far larger.
    is_noise = ((low < 0) & (high > 0)) | ((spread > size / 4) & ~(on_half > 20 * size))
    has_not_jumped = abs(values) <= _MARGIN * spread
    return np.where(is_noise & has_not_jumped, spread, 0)

"""Warnings about the data, which a caller can collect instead of showing."""

import inspect
import warnings
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple


class Note(NamedTuple):
    code: str
    text: str


# `warnings.catch_warnings` changes the whole process, so two threads would mix up their notes.
_collector: ContextVar[dict[Note, None] | None] = ContextVar("cautions", default=None)


class CalibrationWarning(UserWarning):
    """A result was computed, but the data put it in doubt.

    The message names the cause, and ``code`` its kind, as listed in ``docs/warnings.md``.

    Examples
    --------
    >>> import warnings
    >>> with warnings.catch_warnings(record=True, action="always") as caught:
    ...     separated = cb.BetaCalibrator().fit([0.1, 0.2, 0.8, 0.9], [0, 0, 1, 1])
    >>> caught[0].message.code
    'no_maximum'
    """

    code: str = ""


def caution(code: str, text: str) -> None:
    """Hand a note to the innermost `collect_cautions`, or else warn at the user's line."""
    collected = _collector.get()
    if collected is not None:
        collected[Note(code, text)] = None
        return
    frame, level = inspect.currentframe(), 1
    ours = ("calibridge.", "functools", "contextlib")
    while frame and frame.f_globals.get("__name__", "").startswith(ours):
        frame, level = frame.f_back, level + 1
    warning = CalibrationWarning(text)
    warning.code = code
    warnings.warn(warning, stacklevel=level)


def texts(notes: Iterable[Note]) -> tuple[str, ...]:
    return tuple(note.text for note in notes)


@contextmanager
def collect_cautions() -> Iterator[dict[Note, None]]:
    """Gather the distinct cautions raised in this block, in order, as the keys that it yields."""
    collected: dict[Note, None] = {}
    token = _collector.set(collected)
    try:
        yield collected
    finally:
        _collector.reset(token)


@contextmanager
def recorded_cautions(
    subject: str = "", *, but: Collection[str] = ()
) -> Iterator[dict[Note, None]]:
    """Gather cautions, and then raise all `but` some codes again, each after any `subject`."""
    with collect_cautions() as collected:
        yield collected
    for code, text in collected:
        if code not in but:
            caution(code, f"{subject}: {text}" if subject else text)

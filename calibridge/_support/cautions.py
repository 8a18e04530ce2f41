"""Warnings about the data, which a caller can collect instead of showing."""

import inspect
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# `warnings.catch_warnings` changes the whole process, so two threads would mix up their notes.
_collector: ContextVar[list[str] | None] = ContextVar("cautions", default=None)


class CalibrationWarning(UserWarning):
    """A result was computed, but the data put it in doubt; the message names the cause.

    Examples
    --------
    >>> import warnings
    >>> with warnings.catch_warnings(action="ignore", category=cb.CalibrationWarning):
    ...     separated = cb.BetaCalibrator().fit([0.1, 0.2, 0.8, 0.9], [0, 0, 1, 1])
    """


def caution(message: str) -> None:
    """Hand `message` to the innermost `collect_cautions`, or else warn at the user's line."""
    collected = _collector.get()
    if collected is not None:
        if message not in collected:
            collected.append(message)
        return
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith(("calibridge.", "functools")):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, CalibrationWarning, stacklevel=level)


@contextmanager
def collect_cautions() -> Iterator[list[str]]:
    """Gather the distinct cautions raised in this block into the list that it yields."""
    collected: list[str] = []
    token = _collector.set(collected)
    try:
        yield collected
    finally:
        _collector.reset(token)


@contextmanager
def recorded_cautions() -> Iterator[list[str]]:
    """Gather cautions as `collect_cautions` does, and raise them again when the block is done."""
    with collect_cautions() as collected:
        yield collected
    for message in collected:
        caution(message)


@contextmanager
def cautions_about(subject: str) -> Iterator[None]:
    """Put `subject` before each caution raised in this block."""
    with collect_cautions() as collected:
        yield
    for message in collected:
        caution(f"{subject}: {message}")

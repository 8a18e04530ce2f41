"""The one error for bad input. Any other exception is a bug."""

from collections.abc import Iterator
from contextlib import contextmanager

_NOT_OURS = "It was raised by your own estimator, not by calibridge."


class InputError(ValueError):
    """The data, a file or an option cannot be used; the message names the cause.

    Examples
    --------
    >>> try:
    ...     cb.brier_score([0, 1], [0.5, None])
    ... except cb.InputError as error:
    ...     print(error)
    p has 1 missing value (NaN or None).
    """


@contextmanager
def errors_about(subject: object) -> Iterator[None]:
    """Put `subject`, such as a file's name, before the message of an `InputError`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}") from None


@contextmanager
def running(estimator: object) -> Iterator[None]:
    """Note, on whatever an estimator from outside calibridge raises, that it is no bug of ours."""
    try:
        yield
    except Exception as error:
        if not type(estimator).__module__.startswith("calibridge.") and is_bug(error):
            error.add_note(_NOT_OURS)
        raise


def is_bug(error: Exception) -> bool:
    return not (isinstance(error, InputError) or _NOT_OURS in getattr(error, "__notes__", ()))


@contextmanager
def parsing(kind: str, advice: str = "") -> Iterator[None]:
    """Turn whatever a library raises on a damaged file into one kind of error."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        reason = str(error).strip().partition("\n")[0] or type(error).__name__
        raise InputError(
            f"It cannot be read as {kind} ({reason.rstrip('.')}). {advice}".strip()
        ) from None


def failure_text(error: Exception) -> str:
    return f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]}"

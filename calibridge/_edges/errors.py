"""Errors that say which file they are about."""

from collections.abc import Iterator
from contextlib import contextmanager

from calibridge._support.files import FilePath


@contextmanager
def about_file(path: FilePath) -> Iterator[None]:
    """Put the file's name before the message of a `ValueError`."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


@contextmanager
def parsing(kind: str, advice: str = "") -> Iterator[None]:
    """Turn whatever a library raises on a damaged file into one kind of error."""
    try:
        yield
    except Exception as error:
        reason = str(error).strip().partition("\n")[0] or type(error).__name__
        raise ValueError(
            f"It cannot be read as {kind} ({reason.rstrip('.')}). {advice}".strip()
        ) from None

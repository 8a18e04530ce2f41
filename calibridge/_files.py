"""Checks of a file before it is read, and writes that happen whole or not at all."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from calibridge._errors import InputError

FilePath = str | os.PathLike[str]
MIB = 2**20


def check_size(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise InputError(f"{what} is beyond the limit of {limit // MIB:,} MiB.")


def check_file(path: Path, limit: int) -> None:
    if not path.exists():
        raise InputError("There is no such file.")
    if not path.is_file():
        raise InputError("It is not an ordinary file.")
    if not path.stat().st_size:
        raise InputError("The file is empty.")
    check_size(path.stat().st_size, limit, "The file's size")


@contextmanager
def atomic_write(path: FilePath) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` only if the block ends without error."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise InputError(f"Cannot write {path}: it is not an ordinary file.")
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield scratch
        if target.exists():
            scratch.chmod(target.stat().st_mode)
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: FilePath, text: str) -> None:
    """Write UTF-8 text atomically."""
    with atomic_write(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def check_not_input(out: FilePath, *inputs: FilePath | None) -> None:
    """Refuse to write over a file that is being read."""
    existing = [path for path in inputs if path is not None and Path(path).exists()]
    if Path(out).exists() and any(Path(out).samefile(path) for path in existing):
        raise InputError(f"The output {out} is also an input; choose another name.")

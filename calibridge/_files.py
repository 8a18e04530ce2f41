"""Checks of a file before it is read, and writes that happen whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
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
    with _named(path):
        target.parent.mkdir(parents=True, exist_ok=True)
    scratch = _scratch_in(target.parent)
    try:
        yield scratch
        if target.exists():
            scratch.chmod(target.stat().st_mode)
        scratch.replace(target)
    except OSError as error:
        if scratch.name in str(error):
            raise OSError(error.errno, os.strerror(error.errno or 0), os.fspath(path)) from None
        raise
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: FilePath, text: str) -> None:
    """Write UTF-8 text atomically."""
    with atomic_write(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def replace_together(folder: Path, files: Mapping[str, bytes], old: Sequence[str]) -> None:
    """Put `files` in the place of the `old` ones, or on any failure leave the folder as it was.

    All the old leave, in order, before the new arrive, so even a kill cannot mix the two.
    """
    with _named(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with _scratch_folder(folder) as scratch:
            leaving = [(folder / name, Path(scratch, f"old-{name}")) for name in old]
            arriving = [(Path(scratch, f"new-{name}"), folder / name) for name in files]
            for staged, target in arriving:
                staged.write_bytes(files[target.name])
                if target.name in old:
                    shutil.copymode(target, staged)
            begun = []
            try:
                for source, target in leaving + arriving:
                    begun.append((source, target))
                    source.replace(target)
            except BaseException:
                for source, target in reversed(begun):
                    if not os.path.lexists(source):
                        target.replace(source)
                raise


def _scratch_in(folder: Path) -> Path:
    return folder / f".{uuid.uuid4().hex}.partial"


@contextmanager
def _scratch_folder(parent: Path) -> Iterator[Path]:
    """Unlike tempfile's, it is removed even if a signal comes while it is made or removed."""
    scratch = _scratch_in(parent)
    try:
        scratch.mkdir()
        yield scratch
        shutil.rmtree(scratch, ignore_errors=True)
    except BaseException:
        shutil.rmtree(scratch, ignore_errors=True)
        raise


@contextmanager
def _named(path: FilePath) -> Iterator[None]:
    """A failure names the path that the user gave, and not a scratch file or a parent."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from None


def check_writable(path: FilePath, *, is_folder: bool = False) -> None:
    """Refuse an output that could not be written. Nothing is created."""
    try:
        target = Path(os.path.realpath(path))
        if not is_folder and (
            os.fspath(path).endswith(("/", os.sep)) or (target.exists() and not target.is_file())
        ):
            raise InputError(f"Cannot write {path}: it is not an ordinary file.")
        places = [target, *target.parents] if is_folder else target.parents
        nearest = next(place for place in places if os.path.lexists(place))
        if not nearest.is_dir():
            raise InputError(f"Cannot write {path}: {nearest.name} is not a folder.")
        # Only trying tells: permissions say nothing of a read-only disk or an overlong name.
        # Not by tempfile, which on Windows tries again for hours if it is denied.
        probe = _scratch_in(nearest)
        try:
            probe.touch(exist_ok=False)
        finally:
            probe.unlink(missing_ok=True)
        for name in target.relative_to(nearest).parts:
            with suppress(FileNotFoundError):
                (nearest / name).lstat()
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def check_not_input(out: FilePath, *inputs: FilePath | None) -> None:
    """Refuse to write over a file that is being read, or to add one to a folder that is."""
    existing = [path for path in inputs if path is not None and Path(path).exists()]
    if Path(out).exists() and any(Path(out).samefile(path) for path in existing):
        raise InputError(f"The output {out} is also an input; choose another name.")
    target = Path(out).resolve()
    for folder in (Path(path).resolve() for path in existing):
        # Readers of such a folder pass over names that start so.
        if folder in target.parents and not any(
            name[0] in "_." for name in target.relative_to(folder).parts
        ):
            raise InputError(
                f"The output {out} is inside the input folder, and would be read as a part of that "
                "table from then on; choose another place."
            )

"""Compressed files, measured before they are parsed."""

import bz2
import gzip
import lzma
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from calibridge._errors import parsing
from calibridge._files import check_size
from calibridge._tables import limits

_OPENERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}


def open_unpacked(path: Path) -> IO[bytes]:
    """The file's bytes, through gzip, bzip2 or xz if it starts as those do."""
    with path.open("rb") as file:
        start = file.read(6)
    return next((opener for magic, opener in _OPENERS.items() if start.startswith(magic)), open)(
        path, "rb"
    )


def check_unpacked_size(path: Path) -> None:
    size = 0
    with open_unpacked(path) as file:
        while isinstance(file, gzip.GzipFile | bz2.BZ2File | lzma.LZMAFile):
            with parsing("a compressed file"):
                block = file.read(2**22)
            if not block:
                break
            size += len(block)
            check_size(size, limits.UNPACKED_BYTES, "Its unpacked size")


def line_blocks(path: Path) -> Iterator[bytes]:
    """The unpacked bytes, in blocks that end with a line."""
    with open_unpacked(path) as file:
        while block := file.read(2**18) + file.readline(2**24):
            yield block

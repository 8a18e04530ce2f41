"""From a path to bytes and text. Compressed files are measured before they are parsed."""

import bz2
import gzip
import io
import lzma
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import charset_normalizer

from calibridge._errors import InputError, parsing
from calibridge._files import FilePath, check_size
from calibridge._tables import limits

_OPENERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
#: Standard input has no ending, so its first bytes choose one.
_ENDINGS = {b"PAR1": ".parquet", b"ARROW1": ".feather", b"PK\3\4": ".xlsx", rb"\[?\s*{": ".json"}


@contextmanager
def located(path: FilePath) -> Iterator[Path]:
    """The path; or for "-" a copy of standard input, since a table is read more than once."""
    if path != "-":
        yield Path(path).expanduser()
        return
    with tempfile.TemporaryDirectory() as folder:
        block = sys.stdin.buffer.read(2**20)
        ending = next((end for start, end in _ENDINGS.items() if re.match(start, block)), "")
        with (copy := Path(folder, f"input{ending}")).open("wb") as file:
            while file.write(block):
                check_size(file.tell(), limits.FILE_BYTES, "Its size")
                block = sys.stdin.buffer.read(2**20)
        yield copy


def open_unpacked(path: Path) -> IO[bytes]:
    """The file's bytes, through gzip, bzip2 or xz if it starts as those do."""
    with path.open("rb") as file:
        start = file.read(6)
    opener = next((opens for magic, opens in _OPENERS.items() if start.startswith(magic)), open)
    return opener(path, "rb")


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


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[IO[str]]:
    with open_unpacked(path) as file:
        try:
            yield io.TextIOWrapper(file, encoding, newline="")
        except (LookupError, UnicodeError) as error:
            raise InputError(f"Its text is not {encoding} (--encoding): {error}.") from None


def encoding_of(path: Path) -> str:
    sample = next((block for block in line_blocks(path) if not block.isascii()), b"")
    whole = sample + b"\n" * (len(sample) % 2)  # a block may end halfway through a UTF-16 unit
    match = charset_normalizer.from_bytes(
        whole, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=100, preemptive_behaviour=False
    ).best()
    if match is None:
        raise InputError("It is not text in UTF-8, UTF-16 or Windows-1252; name its --encoding.")
    return "utf_8_sig" if match.bom and match.encoding == "utf_8" else match.encoding

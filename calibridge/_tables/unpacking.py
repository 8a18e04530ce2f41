"""From a path to bytes and text. Compressed files are measured before they are parsed."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import accumulate
from pathlib import Path
from types import ModuleType
from typing import IO

import charset_normalizer
import pyarrow as pa

from calibridge._errors import InputError, parsing
from calibridge._files import FilePath, check_size
from calibridge._tables import limits

#: Known by their first bytes, since R's files and standard input have no ending that tells.
_PACKERS = {b"\x1f\x8b": gzip, b"BZh": bz2, b"\xfd7zXZ": lzma}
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


def _packer(path: Path) -> ModuleType | None:
    with path.open("rb") as file:
        start = file.read(6)
    return next((packer for magic, packer in _PACKERS.items() if start.startswith(magic)), None)


def open_unpacked(path: Path) -> IO[bytes]:
    return (_packer(path) or io).open(path, "rb")


def check_unpacked_size(path: Path) -> None:
    if packer := _packer(path):
        with parsing("a compressed file"), path.open("rb") as file:
            for size in accumulate(map(len, _unpacked_blocks(file, packer))):
                check_size(size, limits.UNPACKED_BYTES, "Its unpacked size")


def _unpacked_blocks(file: io.BufferedReader, packer: ModuleType) -> Iterator[bytes]:
    """`lzma.open` and `bz2.open` would end in silence at a later stream that they cannot read."""
    if packer is gzip:
        yield from iter(partial(gzip.open(file).read, 2**22), b"")  # noqa: SIM115
        return
    while file.peek(1):
        stream = bz2.BZ2Decompressor() if packer is bz2 else lzma.LZMADecompressor(lzma.FORMAT_XZ)
        while not stream.eof:
            if stream.needs_input and not file.peek(1):
                raise EOFError("it ends too soon")
            yield stream.decompress(file.read(2**16) if stream.needs_input else b"", 2**22)
        file.seek(-len(stream.unused_data), io.SEEK_CUR)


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


@contextmanager
def open_for_arrow(path: Path, encoding: str) -> Iterator[pa.NativeFile]:
    """UTF-8 that needs no Python. Arrow's threads read ahead, and would abort it as it exits."""
    packer = _packer(path)
    if packer is not lzma and codecs.lookup(encoding).name in ("utf-8", "utf-8-sig"):
        yield pa.input_stream(path, compression=packer and packer.__name__)
        return
    with tempfile.TemporaryDirectory() as folder, open_text(path, encoding) as text:
        copy = Path(folder, "text")
        with copy.open("w", encoding="utf-8", newline="") as file, pa.OSFile(str(copy)) as stream:
            with suppress(PermissionError):  # as on Windows, where an open file keeps its name
                copy.unlink()  # so that a killed process leaves none of the user's rows behind
            shutil.copyfileobj(text, file)
            file.flush()
            yield stream


def encoding_of(path: Path) -> str:
    sample = next((block for block in line_blocks(path) if not block.isascii()), b"")
    whole = sample + b"\n" * (len(sample) % 2)  # a block may end halfway through a UTF-16 unit
    matches = charset_normalizer.from_bytes(
        whole, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=100, preemptive_behaviour=False
    )
    # Other text is hardly ever valid UTF-8, though a few rare letters may look less likely in it.
    match = min(matches, key=lambda match: match.encoding != "utf_8", default=None)
    if match is None:
        raise InputError("It is not text in UTF-8, UTF-16 or Windows-1252; name its --encoding.")
    return "utf_8_sig" if match.bom and match.encoding == "utf_8" else match.encoding

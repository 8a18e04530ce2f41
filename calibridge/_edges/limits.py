"""The largest files that are read, and quick refusals beyond them."""

from pathlib import Path

_MIB = 2**20
FILE_BYTES = 16_384 * _MIB
#: Of an xlsx, R or gzip file. Parquet may unpack to `FILE_BYTES`.
UNPACKED_BYTES = 2048 * _MIB
SHEET_CELLS = 50_000_000
RULE_BYTES = 64 * _MIB
RULE_NESTING = 16


def check_size(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise ValueError(f"{what} is beyond the limit of {limit // _MIB:,} MiB.")


def check_file(path: Path, limit: int) -> None:
    if not path.exists():
        raise ValueError("There is no such file.")
    if not path.is_file():
        raise ValueError("It is not an ordinary file.")
    if not path.stat().st_size:
        raise ValueError("The file is empty.")
    check_size(path.stat().st_size, limit, "The file's size")

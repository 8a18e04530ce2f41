"""The largest tables that are read."""

from calibridge._files import MIB

FILE_BYTES = 16_384 * MIB
#: Of an xlsx, R or gzip file. Parquet may unpack to `FILE_BYTES`.
UNPACKED_BYTES = 2048 * MIB
SHEET_CELLS = 50_000_000

"""One spelling for a label that programs save differently. The R package does the same."""

import math
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

import numpy as np

#: Missing in any column but a group's, where "NA" may be North America.
MISSING = ["", "na", "n/a", "#n/a", "#nv", "<na>", "nan", "null"]
_MOMENT = re.compile(
    r"(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(?:(:\d\d)(\.\d+)?)? ?(Z|UTC|[-+]\d\d(?::?\d\d)?)?)?",
    re.ASCII,
)
_CLOCK = re.compile(r"(-?\d{2,}:\d\d:\d\d)(\.\d+)", re.ASCII)
# As R and Arrow write some numbers. Other text, such as 01, 1.10 or 1E5, may be a code.
_PRINTED_NUMBER = re.compile(r"-?(\d(\.\d+)?e[-+]\d+|0\.0000\d{0,14}[1-9])", re.ASCII)
_NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}


def spelling(label: Any) -> str:
    if isinstance(label, np.floating):
        # The shortest digits, so that a float32 0.1 is 0.1.
        label = int(label) if float(label).is_integer() else float(str(label))
    elif isinstance(label, np.timedelta64 | timedelta):
        span = label.to_timedelta64() if hasattr(label, "to_timedelta64") else np.timedelta64(label)
        unit = "ns" if np.datetime_data(span.dtype)[0] == "ns" else "us"
        return duration_text(int(span.astype(f"m8[{unit}]").astype(np.int64)), unit)
    text = unicodedata.normalize("NFC", first_spelling(label))
    if not text[-1:].isdigit() and not text[:1].isdigit():
        return text
    if _PRINTED_NUMBER.fullmatch(text) and math.isfinite(float(text)):
        return first_spelling(float(text))
    if clock := _CLOCK.fullmatch(text):
        return clock[1] + clock[2].rstrip("0").rstrip(".")
    if moment := _moment(text):
        local, fraction, in_utc = moment
        # Many programs hold a day as its midnight, in whatever zone.
        is_day = not fraction and local.time() == datetime.min.time()
        return str(local.date()) if is_day else _moment_text(in_utc, fraction)
    return text


def day_of(label: Any) -> str | None:
    """Of a time, on its own clock."""
    moment = _moment(str(label).strip())
    return str(moment[0].date()) if moment else None


def first_spelling(label: Any) -> str:
    """What the first release stored, which is where `spelling` starts."""
    text = str(int(label) if isinstance(label, float) and label.is_integer() else label).strip()
    if text.upper() in ("TRUE", "FALSE"):
        return text.upper()
    return text.removesuffix(".0") if re.fullmatch(r"-?\d+\.0", text) else text


def older_spellings(label: Any) -> Iterator[str]:
    """A day or time as the first release took it from an .rds file, from pandas 2 and from R;
    and a decimal as the second took it from polars.
    """
    if isinstance(label, Decimal):
        yield spelling(float(label))
    if moment := _moment(str(label).strip()):
        _, fraction, in_utc = moment
        yield _moment_text(in_utc, fraction)
        seconds = (in_utc - datetime(1970, 1, 1)) // timedelta(seconds=1)
        yield str(seconds * 10**9 + int(fraction[1:10].ljust(9, "0")))
        yield f"{seconds}{fraction}"
        if not fraction and seconds % 86_400 == 0:
            yield str(seconds // 86_400)


def duration_text(count: int, unit: str) -> str:
    """Hours, minutes and seconds, as in 30:00:00."""
    seconds, rest = divmod(abs(count) * _NANOSECONDS[unit], 10**9)
    fraction = f".{rest:09}".rstrip("0").rstrip(".")
    sign = "-" * (count < 0)
    return f"{sign}{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{fraction}"


def _moment(text: str) -> tuple[datetime, str, datetime] | None:
    """The second on the text's own clock, its fraction, and that second in UTC."""
    if found := _MOMENT.fullmatch(text):
        day, minute, second, fraction, zone = found.groups("")
        with suppress(ValueError, OverflowError):  # it only looks like a time
            clock = f"{minute or '00:00'}{second}{zone.replace('UTC', 'Z')}"
            read = datetime.fromisoformat(f"{day}T{clock}")
            local = read.replace(tzinfo=None)
            in_utc = local - (read.utcoffset() or timedelta())
            return local, fraction.rstrip("0").rstrip("."), in_utc
    return None


def _moment_text(second: datetime, fraction: str) -> str:
    return f"{second}{fraction}".removesuffix(" 00:00:00")

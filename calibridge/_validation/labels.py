"""Two sides' labels or text, spelt so that those which mean the same are equal."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from calibridge._numerics.arrays import Floats
from calibridge._validation.crossing import NA, rounded

Texts = NDArray[Any]
_TIME = re.compile(r"(\d{4}-\d\d-\d\d)( [\d:.]+)?( [-+]\d{4})?")
#: As R or Python would write a number. So "01" and "1.50" are text.
_NUMBER = re.compile(r"-?((0|[1-9]\d*)(\.\d*[1-9])?(e[-+]\d\d+)?|[Ii]nf)")
_EDGE = r"\s*([-+]?(?:[\d.]+(?:e[-+]\d+)?|[Ii]nf))"
_INTERVAL = re.compile(rf"([(\[]){_EDGE},{_EDGE}([)\]])")
#: What ``pd.cut(include_lowest=True)`` takes off the lowest edge, where R closes it.
_PANDAS_MARGIN = 0.001


def as_numbers(texts: Texts) -> Floats | None:
    """None unless each is a number's own spelling, or missing."""
    if not all(text == NA or _NUMBER.fullmatch(text) for text in set(texts.tolist())):
        return None
    return np.where(texts == NA, "nan", texts).astype(float)


def labels_alike(ours: Sequence[Any], theirs: Sequence[Any]) -> tuple[pd.Index, pd.Index]:
    """R may write a label 100000 as 1e+05, and a quantile's 0.25 as 25%."""
    a, b = np.array(ours, dtype=str), np.array(theirs, dtype=str)
    first, second = _label_numbers(a), _label_numbers(b)
    if first is None or second is None:
        a, b = texts_alike(a, b)
        return pd.Index(a), pd.Index(b)
    if "%" in "".join([*a[:1], *b[:1]]):  # R keeps seven digits of a percentage
        first, second = rounded(first, 7), rounded(second, 7)
    return pd.Index(first), pd.Index(second)


def _label_numbers(labels: Texts) -> Floats | None:
    if not np.strings.endswith(labels, "%").all():
        return as_numbers(labels)
    return None if (found := as_numbers(np.strings.rstrip(labels, "%"))) is None else found / 100


def texts_alike(ours: Texts, theirs: Texts) -> tuple[Texts, Texts]:
    """Times that both have a zone are moments, and other times are what the clock shows."""
    firsts = [next((text for text in side if text != NA), "") for side in (ours, theirs)]
    if np.array_equal(ours, theirs):
        return ours, theirs
    if all(times := [_TIME.fullmatch(text) for text in firsts]):
        are_moments = all(time and time[3] for time in times)
        spelt = np.vectorize(lambda text: _time(text, are_moments), [object])
        return spelt(ours).astype(str), spelt(theirs).astype(str)
    if all(_INTERVAL.fullmatch(text) for text in firsts):
        own, bins = (_bins_of(side) for side in (ours, theirs))
        in_r = {a.string: b.string for a in own for b in bins if _are_one_bin(a, b)}
        if len(set(in_r.values())) == len(in_r):
            return np.array([in_r.get(text, text) for text in ours.tolist()]), theirs
    return ours, theirs


def _time(text: str, is_moment: bool) -> str:
    if not (time := _TIME.fullmatch(text)):
        return text
    clock = time[1] + (time[2] or "")
    if is_moment and time[3]:
        return str(pd.Timestamp(f"{time[1]}{time[2] or ' 00:00'}{time[3]}").tz_convert("UTC"))
    return clock


def _bins_of(texts: Texts) -> list[re.Match[str]]:
    return [found for text in set(texts.tolist()) if (found := _INTERVAL.fullmatch(text))]


def _are_one_bin(ours: re.Match[str], theirs: re.Match[str]) -> bool:
    if ours[4] != theirs[4] or not _is_edge(float(ours[3]), theirs[3]):
        return False
    if ours[1] == theirs[1]:
        return _is_edge(float(ours[2]), theirs[2])
    is_lowest = theirs[1] + theirs[4] == "[]"
    return is_lowest and _is_edge(round(float(ours[2]) + _PANDAS_MARGIN, 9), theirs[2])


def _is_edge(ours: float, in_r: str) -> bool:
    """``cut`` writes three digits of an edge, or as many as tell it from the next."""
    digits = max(len(re.sub(r"e.*|\D", "", in_r).lstrip("0")), 3)
    return float(f"{ours:.{digits}g}") == float(in_r)

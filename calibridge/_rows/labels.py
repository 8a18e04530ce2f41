"""Group labels, with one spelling for each."""

import math
import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from calibridge._numerics.arrays import Indices
from calibridge._rows import checks


def members_of(codes: Indices) -> list[Indices]:
    """The rows that have code 0, code 1 and so on."""
    return np.split(codes.argsort(kind="stable"), np.bincount(codes).cumsum()[:-1])


def code_groups(labels: ArrayLike) -> tuple[Indices, list[str]]:
    """Codes and their sorted labels as text, so that 1, 1.0 and "1" name one group."""
    codes, values = pd.factorize(checks.as_column(labels, "group"))
    if missing := np.count_nonzero(codes < 0):
        raise checks.missing_values("group", int(missing))
    texts = [_as_text(value) for value in values.tolist()]
    names = sorted(set(texts), key=lambda text: (len(text) if text.isdecimal() else math.inf, text))
    position = {name: i for i, name in enumerate(names)}
    return np.array([position[text] for text in texts])[codes], names


def _as_text(label: Any) -> str:
    """One spelling for what programs save differently. The R package does the same."""
    text = str(int(label) if isinstance(label, float) and label.is_integer() else label).strip()
    if text.upper() in ("TRUE", "FALSE"):
        return text.upper()
    return text.removesuffix(".0") if re.fullmatch(r"-?\d+\.0", text) else text

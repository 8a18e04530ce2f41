"""Inputs as code to paste into R and into Python, exact to the last bit."""

import json
import math
from collections.abc import Iterable
from typing import Any

import pandas as pd

from calibridge._numerics.arrays import Floats
from calibridge._validation.inputs import Inputs
from calibridge._validation.session import RSession

#: How R makes each class of column, from its values.
_MAKERS = {
    "logical": "as.logical({values})",
    "integer": "as.integer({values})",
    "numeric": "as.numeric({values})",
    "character": "as.character({values})",
    "factor": "factor({values}, levels = {levels})",
    "ordered": "ordered({values}, levels = {levels})",
    "Date": ".Date({values})",
    "POSIXct": '.POSIXct({values}, "{zone}")',
    "difftime": '.difftime({values}, "secs")',
}


def for_r(case: Inputs, session: RSession | None) -> str:
    lines = [f"{name} <- {_numbers(values, session)}" for name, values in case.vectors.items()]
    for name, frame in case.frames.items():
        columns = [_r_column(column, session) for column in frame.for_r["columns"]]
        lines += [f"{name} <- list2DF(list(", ",\n".join(columns), "))"]
    return "\n".join(lines)


def _r_column(column: dict[str, Any], session: RSession | None) -> str:
    levels = [_quoted(level) for level in column.get("levels", ())]
    if "levels" in column:
        values = _vector("NA" if math.isnan(i) else levels[int(i) - 1] for i in column["values"])
    else:
        values = _numbers(column["values"], session)
    made = _MAKERS[column["class"]].format(**column | {"values": values, "levels": _vector(levels)})
    return f"  {_quoted(column['name'])} = {made}"


def _quoted(text: str) -> str:
    """JSON's escapes are R's too."""
    return json.dumps(text, ensure_ascii=False)


def _vector(items: Iterable[str]) -> str:
    return f"c({', '.join(items)})"


def _numbers(values: Floats, session: RSession | None) -> str:
    """R's parser can miss a decimal by its last bit, but never a hexadecimal or a whole number."""
    numbers = values.tolist()
    decimals = [repr(number).removesuffix(".0") for number in numbers]
    in_r: Any = values.round()
    if session:
        in_r = session.ask("read_numbers", " ".join(decimals), is_timed=False)["values"]
    words = {"nan": "NA", "inf": "Inf", "-inf": "-Inf"}
    return _vector(
        words.get(text, text if number == read else number.hex())
        for number, text, read in zip(numbers, decimals, in_r, strict=True)
    )


def for_python(case: Inputs) -> str:
    lines = [f"{name} = np.array({values.tolist()})" for name, values in case.vectors.items()]
    for name, frame in case.frames.items():
        columns = [
            f"    {label!r}: {_python_column(cells)}," for label, cells in frame.table.items()
        ]
        lines += [f"{name} = pd.DataFrame({{", *columns, "})"]
    return "\n".join(lines)


def _python_column(column: pd.Series) -> str:
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return f"pd.Series({_listed(column)}, dtype={str(column.dtype)!r})"
    levels = _listed(column.dtype.categories)
    return f"pd.Categorical({_listed(column)}, {levels}, ordered={column.dtype.ordered})"


def _listed(values: pd.Series | pd.Index) -> str:
    def literal(value: Any) -> str:
        if pd.isna(value):
            return "None"
        if isinstance(value, float):
            return str(value).replace("inf", "np.inf")
        return str(value) if isinstance(value, int) else repr(str(value))

    return f"[{', '.join(map(literal, values.tolist()))}]"

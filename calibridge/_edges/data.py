"""Let a function that takes a table take a file's path as well."""

import functools
import os
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd

from calibridge._stats import checks

Function = TypeVar("Function", bound=Callable[..., Any])


def table_for(data: Any, options: Mapping[str, Any], **reading: Any) -> Any:
    """A path's table, with just the columns that these options name; any other data as it is."""
    if not isinstance(data, str | os.PathLike):
        return data
    from calibridge._edges.tables.reader import read_table

    def named(*roles: str) -> list[str]:
        given = (checks.as_list(options.get(role) or (), role, may_be_empty=True) for role in roles)
        return [name for names in given for name in names]

    return read_table(
        data,
        columns=named("outcome", "score", "weight"),
        text=named("group", "ignore"),
        keep_others=not named("score"),
        **reading,
    )


def accepting_paths(function: Function) -> Function:
    @functools.wraps(function)
    def reading(*args: Any, **options: Any) -> Any:
        for role in ("outcome", "score", "weight", "group"):
            if isinstance(options.get(role), pd.Series | np.ndarray):
                raise ValueError(f"{role} takes the name of a column, not its values.")
        if "data" in options:
            options["data"] = table_for(options["data"], options)
        return function(*(table_for(data, options) for data in args), **options)

    reading.__module__ = "calibridge"  # where pickle will find it
    return cast(Function, reading)

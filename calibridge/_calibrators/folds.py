"""A classifier fitted to each split's training rows, and what it says of the rows held out."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags, indexable

from calibridge._errors import InputError
from calibridge._numerics.arrays import Floats, Indices


class Fold(NamedTuple):
    #: None where it is not needed again.
    estimator: Any
    held_out: Indices
    responses: dict[str, Floats]


def fit_fold(
    estimator: Any,
    X: Any,
    labels: NDArray[Any],
    split: tuple[Any, Any],
    params: dict[str, Any],
    *,
    respond: Callable[[Any, Any], dict[str, Floats]],
    keep: bool,
) -> Fold:
    if not all(len(part) for part in split):
        raise InputError("Each split of cv needs rows to train on and rows to hold out.")
    train, test = (np.arange(len(labels))[np.asarray(part)] for part in split)
    if get_tags(estimator).input_tags.pairwise:
        X = (X if hasattr(X, "tocsr") else np.asarray(X))[:, train]
    own = {
        name: _take(indexable(value)[0], train) if _is_by_row(value, len(labels)) else value
        for name, value in params.items()
    }
    fitted = clone(estimator).fit(_take(X, train), labels[train], **own)
    return Fold(fitted if keep else None, test, respond(fitted, _take(X, test)))


def seeded(template: Any, seed: int) -> Any:
    """A clone, with this seed wherever the user has set none."""
    estimator = clone(template)
    options = estimator.get_params().items()
    unset = [name for name, value in options if name.endswith("random_state") and value is None]
    return estimator.set_params(**dict.fromkeys(unset, seed)) if unset else estimator


def weight_argument(estimator: Any) -> tuple[str, Any]:
    """The name that takes weights through any pipelines and searches; and the model at the end."""
    if isinstance(estimator, Pipeline):
        step, last = estimator.steps[-1]
        argument, model = weight_argument(last)
        return f"{step}__{argument}", model
    # A search hands on the arguments of its fit, as those of other packages do.
    if type(estimator).__name__.endswith("SearchCV") and hasattr(estimator, "estimator"):
        return weight_argument(estimator.estimator)
    return "sample_weight", estimator


def _is_by_row(value: Any, rows: int) -> bool:
    if isinstance(value, list | tuple):
        return len(value) == rows
    return tuple(getattr(value, "shape", ()))[:1] == (rows,)


def _take(table: Any, rows: Indices) -> Any:
    if isinstance(table, list | tuple):
        return [table[row] for row in rows]
    if hasattr(table, "iloc"):
        return table.iloc[rows]
    is_arrow = type(table).__module__.startswith("pyarrow")
    return table.take(rows) if is_arrow else table[rows]

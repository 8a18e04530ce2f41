"""A matrix of probabilities that is named as one score, as a network's ``probs`` is."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from calibridge._cautions import collect_cautions
from calibridge._errors import InputError, errors_about
from calibridge._numerics.arrays import Floats, Indices
from calibridge._rows.class_checks import check_class_count, class_columns, positions_among
from calibridge._tables.arrays import npz_shapes
from calibridge._tables.columns import column_of
from calibridge._tables.loading import Table, file_of, load_table
from calibridge._tables.names import folded
from calibridge._tables.where import as_where, check_picked, picked

_LISTS_OF_CLASSES = ("classes", "classes_", "class_names", "label_names", "target_names", "labels")
_FEWEST_ROWS, _CLEAR_LIFT = 10, 0.1


def by_class(
    data: Table, outcome: str, score: Any, classes: Any, pos_label: Any, where: Any
) -> tuple[Any, Any]:
    """The score and the classes: as given, or else a matrix's columns and their labels."""
    name = score[0] if isinstance(score, list | tuple) and len(score) == 1 else score
    shapes = _shapes(data) if isinstance(name, str) and isinstance(outcome, str) else {}
    if len(shape := shapes.get(folded(name), ())) != 2 or shape[1] < 2:
        return score, classes
    check_class_count(width := shape[1])
    names = [f"{name}[{place}]" for place in range(width)]
    if classes is not None:
        return names, classes
    chosen, seen = as_where(where), Counter[tuple[str, str]]()
    table = load_table(data, [outcome, *names, *dict(chosen)], [], keep_others=False)
    table = table[picked(table, chosen, seen, keep_empty=False)]
    check_picked(chosen, seen, len(table))
    table = table.dropna(subset=[column_of(table, own).name for own in (outcome, *names)])
    labels, matrix = column_of(table, outcome), table[names].to_numpy()
    listed = (_listed(data, key) for key in _LISTS_OF_CLASSES if shapes.get(key) == (width,))
    given = next((own for own in listed if min(positions_among(labels.unique(), own)) >= 0), None)
    with collect_cautions():  # the diagnosis raises them
        outcomes, matrix, classes = class_columns(labels, matrix, name, given)
    _check_guess(matrix, outcomes, classes, name)
    if pos_label is not None and (place := positions_among([pos_label], classes)[0]) >= 0:
        return names[place], None
    if classes == [0, 1] and len(shapes[folded(outcome)]) == 1:
        return names[1], None  # a binary model's, as from predict_proba
    return names, classes


def _shapes(data: Table) -> dict[str, Any]:
    shapes: dict[str, Any] = {}
    if isinstance(data, Mapping):
        shapes = {key: getattr(own, "shape", ()) for key, own in data.items()}
        shapes |= {key: (len(own),) for key, own in data.items() if isinstance(own, list)}
    elif (path := file_of(data)) and Path(path).suffix.lower() == ".npz" and Path(path).is_file():
        with errors_about(path):
            shapes = npz_shapes(Path(path), [])
    return {folded(key): shape for key, shape in shapes.items()}


def _listed(data: Table, key: str) -> list[Any]:
    own = {k: v for k, v in data.items() if folded(k) == key} if isinstance(data, Mapping) else data
    return column_of(load_table(own, [key], [key], keep_others=False), key).tolist()


def _check_guess(matrix: Floats, outcomes: Indices, classes: list[Any], name: str) -> None:
    """The rows of a class must not clearly favour another class's column."""
    means = pd.DataFrame(matrix, copy=False).groupby(outcomes).mean()
    lift = means.to_numpy() - matrix.mean(axis=0)
    own, best = lift[np.arange(len(means)), means.index], lift.max(axis=1)
    is_many = np.bincount(outcomes)[means.index] >= _FEWEST_ROWS
    if (is_astray := is_many & (own <= 0) & (best > _CLEAR_LIFT)).any():
        label = classes[means.index[is_astray.argmax()]]
        raise InputError(
            f"By the order of the labels, column {classes.index(label)} of {name!r} would be for "
            f"{label!r}, but its rows favour column {lift[is_astray.argmax()].argmax()}. Give the "
            "label of each column, in turn, as classes (--class)."
        )

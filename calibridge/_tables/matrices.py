"""A matrix of probabilities that is named as one score, as a network's ``probs`` is."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from calibridge._errors import errors_about
from calibridge._rows.class_checks import check_class_count, class_columns
from calibridge._tables.arrays import npz_shapes
from calibridge._tables.columns import column_of
from calibridge._tables.loading import Table, file_of, load_table
from calibridge._tables.names import folded


def by_class(data: Table, outcome: str, score: Any, classes: Any) -> tuple[Any, Any]:
    """The score and the classes: as given, or else a matrix's columns and their labels."""
    name = score[0] if isinstance(score, list | tuple) and len(score) == 1 else score
    width = _width(data, name) if isinstance(name, str) and isinstance(outcome, str) else 0
    # Two columns are more likely a binary model's, of which one was meant.
    if width < (3 if classes is None else 2):
        return score, classes
    check_class_count(width)
    names = [f"{name}[{place}]" for place in range(width)]
    if classes is None:
        table = load_table(data, [outcome, *names], [], keep_others=False)
        known = table.dropna(subset=[column_of(table, own).name for own in (outcome, *names)])
        classes = class_columns(column_of(known, outcome), known[names].to_numpy(), name, None)[2]
    return names, classes


def _width(data: Table, name: str) -> int:
    shapes: dict[str, Any] = {}
    if isinstance(data, Mapping):
        shapes = {key: getattr(data[key], "shape", ()) for key in data if key == name}
    elif (path := file_of(data)) and Path(path).suffix.lower() == ".npz" and Path(path).is_file():
        with errors_about(path):
            shapes = npz_shapes(Path(path), [name])
    found = [shape for key, shape in shapes.items() if folded(key) == folded(name)]
    return found[0][1] if len(found) == 1 and len(found[0]) == 2 else 0

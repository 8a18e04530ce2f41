"""Checks of a matrix of probabilities, and of the labels that its columns stand for."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from calibridge._cautions import caution
from calibridge._errors import InputError
from calibridge._numerics.arrays import Flags, Floats, Indices
from calibridge._rows import checks
from calibridge._rows.outcomes import meaning
from calibridge._rows.spelling import spelling

#: A row may miss a sum of 1 by the first, and by up to the second if rounding can explain that.
_ROUNDING, _MOST_ROUNDING = 0.0201, 0.25
MOST_CLASSES = 10_000
_MOST_LABELS = 100_000


def refuse_with_classes(**options: Any) -> None:
    """Each option's value is false or None unless it was given."""
    for name, given in options.items():
        if given is not None and given is not False:
            flag = {"pos_label": "positive"}.get(name, name.replace("_", "-"))
            raise InputError(f"{name} (--{flag}) cannot be combined with several classes.")


def has_many_columns(values: Any) -> bool:
    """Two are not many: they are more likely a binary model's, of which one was meant."""
    return columns_of(values) > 2


def columns_of(values: Any) -> int:
    is_list = isinstance(values, list | tuple)
    shape: Any = (
        np.array(values[:1], dtype=object).shape if is_list else getattr(values, "shape", ())
    )
    return shape[1] if len(shape) == 2 else 1


def indicated_classes(values: Any, name: str) -> Indices:
    """The column of each row's one 1, in a one-hot matrix."""
    matrix = np.asarray(values.toarray() if hasattr(values, "toarray") else values)
    if matrix.dtype.kind not in "biufO" or not ((matrix == 0) | (matrix == 1)).all():
        raise InputError(
            f"{name} must be one column of labels, or a one-hot matrix of 0s and 1s; got shape "
            f"{matrix.shape}."
        )
    if odd := np.count_nonzero(matrix.sum(axis=1) != 1):
        raise InputError(
            f"{name} has {checks.count(odd, 'row')} with several labels or none, so its columns "
            "are not classes. Judge each label alone, against its own column of probabilities."
        )
    return matrix.argmax(axis=1)


def as_probabilities(values: ArrayLike, name: str, classes: Sequence[Any] = ()) -> Floats:
    """Rows by classes. They are not rescaled, and doubles are not copied."""
    try:
        matrix = np.ma.filled(np.asanyarray(values, dtype=float), np.nan).view(np.ndarray)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a matrix of numbers: {error}.") from None
    if matrix.ndim != 2 or matrix.shape[1] < 2 or not len(matrix):
        raise InputError(
            f"{name} must have a row for each case and a column for each class, as from "
            f"predict_proba; got shape {matrix.shape}."
        )
    if classes and matrix.shape[1] != len(classes):
        raise InputError(f"{name} has {matrix.shape[1]:,} columns, for {len(classes):,} classes.")
    check_order(getattr(values, "columns", ()), classes)
    low, high = matrix.min(), matrix.max()
    if np.isnan(low):
        raise checks.missing_values(name, int(np.isnan(matrix).sum()))
    if checks.are_probabilities(low, high):
        sums = matrix.sum(axis=1)
        if (wrong := abs(sums - 1) > _ROUNDING).any():
            wrong &= ~_may_be_rounded(matrix, sums)
        if not wrong.any():
            return matrix if low >= 0 and high <= 1 else matrix.clip(0, 1)
        fault = f"rows that sum to 1, but {checks.count(wrong.sum(), 'row')} of {len(sums):,} sum"
        fault += f"{'s' * int(wrong.sum() == 1)} to another number, such as {sums[wrong][0]:.4g}"
    else:
        fault = f"probabilities in [0, 1], but its values run from {low:.6g} to {high:.6g}"
    raise InputError(f"{name} must have {fault}. {_likely_cause(matrix)}")


def _may_be_rounded(matrix: Floats, sums: Floats) -> Flags:
    """Each value moves by up to half of its last place, and one that is now 0 has not risen."""
    exact = (d for d in range(1, 7) if abs(matrix - matrix.round(d)).max() < 1e-7)
    half = 0.5 * 10.0 ** -next(exact, 16)
    moved = np.where(sums > 1, np.count_nonzero(matrix, axis=1), matrix.shape[1])
    return abs(sums - 1) <= np.minimum(half * moved, _MOST_ROUNDING) + 1e-6


def check_order(names: Iterable[Any], classes: Sequence[Any]) -> None:
    """Columns that are named after the classes must be in their order."""
    if len(texts := [name for name in names if isinstance(name, str)]) != len(classes):
        return
    found = positions_among(texts, classes)
    if sorted(found) == list(range(len(classes))) != found:
        raise InputError(
            f"The columns have the expected names, but are in another order than {_some(classes)}."
        )


def _some(classes: Sequence[Any]) -> str:
    return ", ".join(map(repr, classes[:12])) + ", ..." * (len(classes) > 12)


def _likely_cause(matrix: Floats) -> str:
    def are_ones(sums: Floats) -> bool:
        return bool((abs(sums - 1) <= _ROUNDING).all())

    matrix = matrix.clip(-checks.LARGEST_NUMBER, checks.LARGEST_NUMBER)
    sums = matrix.sum(axis=1)
    if matrix.max() <= 0 and are_ones(np.exp(matrix).sum(axis=1)):
        return "They look like log-probabilities: take their exponential."
    if matrix.min() >= 0 and are_ones(sums / 100):
        return "They look like percentages: divide them by 100."
    if not checks.are_probabilities(matrix.min(), matrix.max()):
        return (
            "If they are logits, take each row's softmax; if they are votes, divide by each "
            "row's sum. Or does a column hold something else, such as an ID?"
        )
    if are_ones(matrix.sum(axis=0)):
        return "Its columns sum to 1, so it may need transposing."
    if np.allclose(matrix, matrix.round(3)) and abs(sums - 1).max() < 0.005 * matrix.shape[1]:
        return "They look rounded. Save more digits, or divide each row by its sum."
    if sums.max() <= 1 + _ROUNDING:
        return "Is a class's column missing?"
    return "Is there an extra column? If each class was scored alone, divide each row by its sum."


def as_classes(classes: Any, columns: int) -> list[Any]:
    """Different labels, one for each column."""
    is_several = isinstance(classes, Iterable) and not isinstance(classes, str | set | dict)
    labels = list(classes) if is_several else []
    if len(labels) < 2:
        raise InputError(
            f"classes (--class) must list two or more labels, in the order of the columns; got "
            f"{classes!r}."
        )
    if twins := [text for text, times in Counter(map(spelling, labels)).items() if times > 1]:
        raise InputError(f"classes (--class) has {twins[0]!r} twice.")
    if len(labels) != columns:
        raise InputError(
            f"There are {len(labels):,} classes (--class), but {checks.count(columns, 'column')} "
            "of scores. Each class needs its own."
        )
    return [label.item() if isinstance(label, np.number | np.str_) else label for label in labels]


def check_class_count(classes: int) -> None:
    if classes > MOST_CLASSES:
        raise InputError(f"There are {classes:,} classes, and a table's limit is {MOST_CLASSES:,}.")


def class_labels(score: Any, classes: Any) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Any classes, as they stand in tables and files; and the names of the scores."""
    scores = tuple(checks.as_names(score, "score"))
    if classes is None:
        return (), scores
    check_class_count(len(scores))
    if isinstance(score, set):
        raise InputError("With classes, score must be a list in their order, and not a set.")
    return tuple(map(spelling, as_classes(classes, len(scores)))), scores


def positions_among(labels: Iterable[Any], classes: Sequence[Any]) -> list[int]:
    """Of each label, or -1. "Cat" finds "cat", unless the classes differ in just such a way."""
    spelt = {spelling(label): i for i, label in enumerate(classes)}
    meant = {meaning(label): i for i, label in enumerate(classes)}
    meant = meant if len(meant) == len(classes) else {}
    return [spelt.get(spelling(label), meant.get(meaning(label), -1)) for label in labels]


def code_classes(values: ArrayLike, classes: Sequence[Any], name: str) -> Indices:
    """Each row's position among the classes."""
    codes, labels = _factorized(values, name)
    positions = np.array(positions_among(labels, classes))
    if (strange := positions[codes] < 0).any():
        raise InputError(
            f"{name} has {checks.count(strange.sum(), 'row')} of none of the classes, such as "
            f"{labels[codes[strange.argmax()]]!r}. The classes are {_some(classes)}."
        )
    return positions[codes]


def class_columns(y: ArrayLike, p: Any, name: str, given: Any) -> tuple[Indices, Floats, list[Any]]:
    """Each row's position among the classes, the checked matrix, and the classes."""
    indicated = indicated_classes(y, "y") if columns_of(y) > 1 else None
    matrix, names = as_probabilities(p, name), list(getattr(p, "columns", ()))
    width = matrix.shape[1]
    if indicated is not None:
        if columns_of(y) != width:
            raise InputError(f"y has {columns_of(y):,} columns, but {name} has {width:,}.")
        given = as_classes((names or range(width)) if given is None else given, width)
        check_order(getattr(y, "columns", ()), given)
        y = np.array(given)[indicated]
    classes = _classes_of(y, names, width) if given is None else as_classes(given, width)
    check_order(names, classes)
    outcomes = code_classes(y, classes, "y")
    checks.check_same_length({"y": outcomes, name: matrix})
    if given is None and classes == list(range(width)) and outcomes.all():
        from_zero, from_one = (matrix[np.arange(len(matrix)), outcomes - i].sum() for i in (0, 1))
        if from_one > 1.5 * from_zero:
            raise InputError("y seems to count from 1, and lacks a class. Give all as classes.")
    mention_disorder(matrix, outcomes, classes)
    return outcomes, matrix, classes


def _classes_of(y: ArrayLike, names: list[Any], columns: int) -> list[Any]:
    """A frame's column names; or the sorted labels; or 0, 1, 2 and so on."""
    labels = _factorized(y, "y")[1]
    if names and min(positions_among(labels, names)) >= 0:
        return as_classes(names, columns)
    if len(labels) == columns:
        return labels
    if min(positions_among(labels, range(columns))) >= 0:
        return list(range(columns))
    advice = "Name each column's label in classes (--class)."
    if len(labels) > columns:
        advice = f"Is one missing, or is one of these no class: {_some(labels)}?"
    raise InputError(
        f"y has {checks.count(len(labels), 'label')}, but there are {columns:,} columns. {advice}"
    )


def check_few_labels(column: Any, name: str) -> None:
    """Before anything sorts or spells them, which would take long."""
    import pandas as pd

    if (labels := len(pd.unique(column))) > _MOST_LABELS:
        raise InputError(f"{name} must hold classes, but has {labels:,} different values.")


def _factorized(values: ArrayLike, name: str) -> tuple[Indices, list[Any]]:
    import pandas as pd  # not above, since applying a rule must not load it

    check_few_labels(column := checks.as_column(values, name), name)
    codes, labels = pd.factorize(column, sort=True)
    if missing := np.count_nonzero(codes < 0):
        raise checks.missing_values(name, int(missing))
    return codes, labels.tolist()


def mention_disorder(probabilities: Floats, outcomes: Indices, classes: Sequence[Any]) -> None:
    """If a class's rows give it less than other rows do, by three standard errors."""
    rows, counts = len(outcomes), np.bincount(outcomes, minlength=len(classes))
    own = np.bincount(outcomes, probabilities[np.arange(rows), outcomes], len(classes))
    means = probabilities.mean(axis=0)
    variances = np.einsum("ij,ij->j", probabilities, probabilities) / rows - means**2
    noise = np.sqrt(variances.clip(1e-12) * counts * (1 - counts / rows))
    if len(wrong := np.flatnonzero(own - counts * means < -3 * noise - 1e-6)):
        caution(
            "reversed_scores",
            f"Rows of the class {classes[int(wrong[0])]!r} give it clearly less probability than "
            "other rows do. Are the classes in the order of the columns?",
        )

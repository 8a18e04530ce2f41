"""Checks of numbers and options, made once where they enter."""

import math
import numbers
from collections.abc import Collection, Iterable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from calibridge._errors import InputError
from calibridge._numerics.arrays import Floats

Item = TypeVar("Item")
RandomState = int | np.random.Generator | np.random.RandomState | None

#: Beyond this size, squares of scores or weights overflow.
LARGEST_NUMBER = 1e150
#: A probability may pass 0 or 1 by this much, which is four of float32's steps above 1.
END_ROUND_OFF = 2.0**-21


def count(number: float | np.integer[Any], noun: str) -> str:
    """``1 row`` or ``2,000 rows``."""
    return f"{number:,.0f} {noun}{'' if number == 1 else 's'}"


def as_column(values: ArrayLike, name: str) -> NDArray[Any]:
    """A non-empty one-dimensional array with nothing missing but float NaN."""
    if np.ma.is_masked(values):
        raise missing_values(name, int(np.ma.count_masked(values)))
    # NumPy turns a null in a dictionary-coded Arrow column into one of its labels.
    if isinstance(nulls := getattr(values, "null_count", 0), int) and nulls:
        raise missing_values(name, nulls)
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"{name} must be one column of values, not lists of them.") from None
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        hint = " From predict_proba, pass column [:, 1]." if array.shape[1:] == (2,) else ""
        if array.ndim == 2 and 2 < array.shape[1] < len(array):
            hint = " For several classes, use calibration_metrics or MulticlassCalibrator."
        if hasattr(values, "columns"):
            hint = " From a data frame, pass one column by its name."
        raise InputError(f"{name} must be one column of values; got shape {array.shape}.{hint}")
    if not len(array):
        raise InputError(f"{name} is empty.")
    if array.dtype == object:
        try:
            distinct = set(array)
        except TypeError:
            raise InputError(f"{name} must be one column of values, not lists of them.") from None
        if any(map(_is_missing, distinct)):
            raise missing_values(name, sum(map(_is_missing, array)))
    return array


def _is_missing(value: Any) -> bool:
    """None, NaN, NaT, or pandas's NA, whose comparisons are neither true nor false."""
    equal = value == value
    return value is None or not (equal is True or equal is np.True_)


def missing_values(name: str, how_many: int) -> InputError:
    return InputError(f"{name} has {count(how_many, 'missing value')} (NaN or None).")


def as_numbers(values: ArrayLike, name: str) -> Floats:
    """Finite float64 values."""
    return _numbers_and_range(values, name)[0]


def _numbers_and_range(values: ArrayLike, name: str) -> tuple[Floats, float, float]:
    array = as_column(values, name)
    if array.dtype.kind not in "biufO":
        raise InputError(f"{name} must hold real numbers; got {array[0].item()!r}.")
    try:
        array = np.ascontiguousarray(array, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold real numbers: {error}.") from None
    low, high = array.min(), array.max()
    if math.isnan(low):
        raise missing_values(name, int(np.isnan(array).sum()))
    if max(-low, high) > LARGEST_NUMBER:
        huge = count(np.count_nonzero(abs(array) > LARGEST_NUMBER), "value")
        raise InputError(f"{name} has {huge} infinite or beyond ±{LARGEST_NUMBER:g}.")
    return array, low, high


def as_scores(values: ArrayLike, name: str, *, any_range: bool = False) -> Floats:
    """Scores in [0, 1], with round-off at the ends removed; or any finite scores."""
    scores, low, high = _numbers_and_range(values, name)
    if any_range or (low >= 0 and high <= 1):
        return scores
    if are_probabilities(low, high):
        return scores.clip(0, 1)
    outside = np.count_nonzero((scores < -END_ROUND_OFF) | (scores > 1 + END_ROUND_OFF))
    likely = " If they are per cent, divide them by 100." * bool(low >= 0 and high <= 100)
    likely += " If they are logits, take their sigmoid." * bool(low < 0)
    raise InputError(
        f"{name} must hold probabilities in [0, 1], but has {count(outside, 'value')} outside "
        f"(range {low:.15g} to {high:.15g}).{likely} "
        'If they were never meant as probabilities, fit the method "isotonic" or "platt_chapter" '
        "to them, with make_calibrator or fit_rule (calibridge fit --method). The metric auc takes "
        "them as they are."
    )


def are_probabilities(low: float, high: float) -> bool:
    """Whether a range lies in [0, 1], but for round-off."""
    return bool(low >= -END_ROUND_OFF and high <= 1 + END_ROUND_OFF)


def for_ranking(scores: Floats) -> Floats:
    """Scores of any scale. Probabilities lose their round-off, as they do for other metrics."""
    low, high = scores.min(), scores.max()
    # Margins can be so small that all of them would pass for round-off.
    is_rounded = (low < 0 or high > 1) and are_probabilities(low, high) and high > 1e-3
    return scores.clip(0, 1) if is_rounded else scores


def as_weights(values: ArrayLike, name: str) -> Floats:
    """Frequencies: none negative, and not all zero."""
    weights, low, high = _numbers_and_range(values, name)
    if low < 0:
        raise InputError(f"{name} has {count(np.count_nonzero(weights < 0), 'negative value')}.")
    if high == 0:
        raise InputError(f"{name} is zero in every row.")
    return weights


def check_same_length(columns: dict[str, NDArray[Any]]) -> None:
    if len({len(column) for column in columns.values()}) > 1:
        lengths = ", ".join(f"{name} has {len(column):,}" for name, column in columns.items())
        raise InputError(f"The lengths differ: {lengths}.")


def as_real(value: Any, name: str, low: float = -math.inf, high: float = math.inf) -> float:
    """A number in the closed range."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or math.isnan(value):
        raise InputError(f"{name} must be a number; got {value!r}.")
    if not low <= float(value) <= high:
        raise InputError(f"{name} must be between {low:g} and {high:g}; got {value}.")
    return float(value)


def as_positive(value: Any, name: str, below: float = math.inf) -> float:
    """A number above 0 and under `below`."""
    if not 0 < as_real(value, name) < below:
        limit = "finite" if below == math.inf else f"below {below:g}"
        raise InputError(f"{name} must be positive and {limit}; got {value}.")
    return float(value)


def as_whole(value: Any, name: str, low: int, high: int) -> int:
    """A whole number in the closed range. R's whole numbers arrive as floats."""
    number = as_real(value, name)
    if not (number.is_integer() and low <= number <= high):
        raise InputError(f"{name} must be a whole number from {low:,} to {high:,}; got {value}.")
    return int(number)


def as_seed(value: Any) -> int:
    """What R's ``set.seed`` accepts."""
    return as_whole(value, "seed", -(2**31) + 1, 2**31 - 1)


def as_random_state(value: Any) -> int:
    """A seed that can be recorded: the number given, or one drawn afresh or from a generator."""
    if isinstance(value, np.random.RandomState):
        return int(value.randint(2**31 - 1))
    if value is None or isinstance(value, np.random.Generator):
        return int(np.random.default_rng(value).integers(2**31 - 1))  # R's integers hold it
    return as_whole(value, "random_state", 0, 2**32 - 1)


def as_choice(value: Any, name: str, allowed: Collection[Item]) -> Item:
    for choice in allowed:
        if isinstance(value, str | numbers.Real) and value == choice:
            return choice
    raise InputError(f"{name} must be one of {', '.join(map(str, allowed))}; got {value!r}.")


def as_list(values: Any, name: str, *, may_be_empty: bool = False) -> list[Any]:
    """One value or several, without repeats."""
    several = isinstance(values, Iterable) and not isinstance(values, str)
    try:
        items = list(dict.fromkeys(values)) if several else [values]
    except TypeError:
        raise InputError(f"{name} must be one value or a flat list of them.") from None
    if not items and not may_be_empty:
        raise InputError(f"{name} is empty.")
    return items


def as_names(values: Any, role: str, *, may_be_empty: bool = False) -> list[Any]:
    """The names of one column or several."""
    import pandas as pd

    # Names do not repeat, as a column's labels do.
    is_array = isinstance(values, pd.Series | np.ndarray)
    if is_array and (
        values.dtype.kind in "bf" or len(pd.unique(np.ravel(values))) < values.size / 2
    ):
        raise InputError(f"{role} takes the name of a column, not its values.")
    return as_list(values, role, may_be_empty=may_be_empty)


def as_margins(margin: float | None, relative: float | None) -> tuple[float | None, float | None]:
    if margin is not None:
        margin = as_positive(margin, "margin, a difference in probability,", below=1)
    name = "relative_margin, a share of the event rate,"
    if relative is not None and as_real(relative, name) != np.inf:
        relative = as_positive(relative, name, below=1)
    elif relative is not None and margin is None:
        raise InputError("An infinite relative_margin bounds nothing: give margin (--margin) too.")
    return margin, relative

"""What came of one comparison, and what that means for the run."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from calibridge._numerics.arrays import Floats

COMPARED = ("pass", "mismatch")
FAILED = ("mismatch", "python_error")
INCOMPLETE = ("r_error", "crash", "timeout", "not_compared")
STATUSES = ("pass", *FAILED, "no_reference", *INCOMPLETE, "skipped", "opinion")
NO_VALUES = "Both sides are empty or missing, so there is nothing to compare."


@dataclass(frozen=True)
class Outcome:
    status: str
    detail: str = ""
    #: The largest gap, where it lies, and the two values there.
    gap: float = np.nan
    worst: str = ""
    python: float = np.nan
    r: float = np.nan


def judge_numbers(
    ours: Floats, theirs: Floats, tolerance: float, place: Callable[[int], str]
) -> Outcome | None:
    """The outcome at the largest gap, whose position `place` names. None if all are missing.

    A gap is relative for values beyond 1, and infinite where only one side is missing.
    """
    if (blank := np.isnan(ours) & np.isnan(theirs)).all():
        return None
    with np.errstate(invalid="ignore", over="ignore"):  # R's NA is a signalling NaN
        gaps = abs(ours - theirs) / np.maximum(abs(ours), 1)
        gaps = np.where(ours == theirs, 0.0, np.where(np.isnan(gaps), np.inf, gaps))
    gaps[blank] = -1
    row = int(gaps.argmax())
    status = "pass" if gaps[row] <= tolerance else "mismatch"
    return Outcome(status, "", float(gaps[row]), place(row), float(ours[row]), float(theirs[row]))


def raised(error: BaseException) -> Outcome:
    return Outcome("python_error", f"Python raised {type(error).__name__}: {error}")

"""What came of one comparison, and what that means for the run."""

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


def gaps_between(ours: Floats, theirs: Floats) -> Floats:
    """Relative for values beyond 1, and infinite where only one side is missing."""
    with np.errstate(invalid="ignore", over="ignore"):  # R's NA is a signalling NaN
        gaps = abs(ours - theirs) / np.maximum(abs(ours), 1)
        same = (ours == theirs) | (np.isnan(ours) & np.isnan(theirs))
        return np.where(same, 0.0, np.where(np.isnan(gaps), np.inf, gaps))


def raised(error: BaseException) -> Outcome:
    return Outcome("python_error", f"Python raised {type(error).__name__}: {error}")

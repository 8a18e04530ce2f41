"""What came of one comparison, and what that means for the run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from calibridge._numerics.arrays import Floats

COMPARED = ("pass", "mismatch")
FAILED = ("mismatch", "python_error")
INCOMPLETE = ("r_error", "crash", "timeout", "not_compared", "not_recorded")
STATUSES = ("pass", *FAILED, "no_reference", *INCOMPLETE, "skipped", "opinion")
NO_VALUES = "Both sides are empty or missing, so there is nothing to compare."
#: Below this, doubles lose digits, and libraries give 0 at different points.
_UNDERFLOW = np.finfo(float).tiny


@dataclass(frozen=True)
class Outcome:
    status: str
    detail: str = ""
    #: The largest gap, where it lies, and the two values there.
    gap: float = np.nan
    worst: str = ""
    python: float = np.nan
    r: float = np.nan
    #: The largest difference that passed only as round-off.
    round_off: float = 0.0
    #: The type of any exception from Python, and why it fails no generated case.
    raised: str = ""
    excuse: str = ""
    #: The tolerance at the largest gap; and of that array's values, how many differ.
    tolerance: float = np.nan
    differing: int = 0
    values: int = 0

    @staticmethod
    def worst_of(outcomes: "Sequence[Outcome]") -> "Outcome":
        """The one with the largest gap, and the largest round-off of any."""
        worst = max(outcomes, key=lambda outcome: outcome.gap)
        return replace(worst, detail="", round_off=max(found.round_off for found in outcomes))


def judge_numbers(
    ours: Floats,
    theirs: Floats,
    tolerance: float | Floats,
    place: Callable[[int], str],
    round_off_tolerance: Floats | None = None,
    least_size: float | Floats = 0,
) -> Outcome | None:
    """The outcome at the largest gap, whose position `place` names. None if all are missing.

    A gap is relative for values beyond 1, and infinite where only one side is missing. Given a
    `round_off_tolerance`, every gap is relative to the larger value or to `least_size`, and a
    difference within that tolerance is none.
    """
    if (blank := np.isnan(ours) & np.isnan(theirs)).all():
        return None
    with np.errstate(invalid="ignore", over="ignore"):  # R's NA is a signalling NaN
        apart, size = abs(ours - theirs), np.maximum(abs(ours), abs(theirs))
        if round_off_tolerance is None:
            gaps = apart / np.maximum(abs(ours), 1)
        else:
            gaps = np.where(size < _UNDERFLOW, 0, apart / np.fmax(size, least_size))
        gaps = np.where(ours == theirs, 0.0, np.where(np.isnan(gaps), np.inf, gaps))
        is_round_off = round_off_tolerance is not None and apart <= round_off_tolerance
        excused = (gaps > tolerance) & is_round_off
    gaps[excused], gaps[blank] = 0, -1
    fails = gaps > tolerance
    row = int(np.where(fails | ~fails.any(), gaps, -1).argmax())
    found = float(gaps[row]), place(row), float(ours[row]), float(theirs[row])
    return Outcome(
        "mismatch" if fails.any() else "pass",
        "",
        *found,
        round_off=float(apart[excused].max(initial=0)),
        tolerance=float(np.broadcast_to(tolerance, len(gaps))[row]),
        differing=int(fails.sum()),
        values=len(gaps),
    )


def nothing_to_estimate(why: str) -> Outcome:
    return Outcome("not_compared", f"There is nothing to estimate: {why}.")


def raised(error: BaseException, excuse: str = "") -> Outcome:
    kind = type(error).__name__
    return Outcome("python_error", f"Python raised {kind}: {error}", raised=kind, excuse=excuse)

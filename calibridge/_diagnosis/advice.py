"""Whether to recalibrate, in sentences."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from calibridge._diagnosis.phrases import percent
from calibridge._report.document import listing

if TYPE_CHECKING:
    from calibridge._diagnosis.diagnosis import Diagnosis


def _gain(after: float, change: float, lower: float, upper: float) -> str:
    """Also as a share of the loss before, since with rare events the loss itself is tiny."""
    decimals = max(1 - math.floor(math.log10(-change)), -math.floor(math.log10(-upper)), 2)
    gain, least, most = (f"{-x:.{decimals}f}" for x in (change, upper, lower))
    return f"{percent(-change / (after - change))}% ({gain}; 95% interval {least} to {most})"


def advice_sentences(result: Diagnosis, test: Any) -> list[str]:
    if result.calibrators is None:
        ask = "To see whether recalibrating would help, set compare_calibrators (or use --report)."
        return [ask] * (test.verdict == "miscalibrated")
    table = result.calibrators[result.calibrators["score"] == test.score]
    if not table["advised"].any():
        return ["No calibrator is advised, since the default could not be fitted to these rows."]
    fix = next(table[table["advised"]].itertuples())
    changes = {
        "Brier score": (fix.brier, fix.brier_change, fix.lower, fix.upper),
        "log loss": (fix.log_loss, fix.log_loss_change, fix.log_loss_lower, fix.log_loss_upper),
    }
    gains = [
        f"the {loss} by {_gain(*numbers)}" for loss, numbers in changes.items() if numbers[-1] < 0
    ]
    harms = [f"the {loss}" for loss, (*_, lower, _) in changes.items() if lower > 0]
    if gains and not harms:
        return [
            f"Recalibrating is shown to help. The advised calibrator is {fix.method}: in "
            f"cross-validation it lowered {listing(gains)}.",
            f"To use it, fit with that method (--method {fix.method}).",
        ]
    if harms:
        effect = f"raised {listing(harms)}" + (f", but lowered {listing(gains)}" if gains else "")
    elif math.isnan(fix.upper):
        effect = "could not be judged on so few cases"
    else:
        effect = "did not clearly lower the Brier score or the log loss"
    words = [
        f"Recalibrating is not shown to help. If you do it, {fix.method} is advised, but in "
        f"cross-validation it {effect}."
    ]
    rivals = table[~table["advised"] & ((table["upper"] < 0) | (table["log_loss_upper"] < 0))]
    if len(rivals):
        words.append(
            f"A gain is seen with {listing(rivals['method'])}, but among so many calibrators "
            "that can be chance."
        )
    return words

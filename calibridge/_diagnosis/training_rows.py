"""Whether a model seems to be judged on the rows that it was fitted to."""

import pandas as pd

from calibridge._diagnosis.diagnosis_settings import ALL_ROWS, TOP_LABEL

_SO = (
    "so these are probably the training rows, on which any model looks calibrated. Judge it on "
    "rows that it has not seen."
)
#: In standard errors. New rows bring two estimates so near to 1 once in 4,000 times.
_EXACTLY = 0.02


def fitted_here(metrics: pd.DataFrame, *, of_classes: bool) -> dict[str, str]:
    """By score, the sentence that says so."""
    rows = metrics[metrics["group"] == ALL_ROWS]
    is_one = abs(rows["value"] - 1) < _EXACTLY * rows["standard_error"]
    is_ratio = (rows["metric"] == "observed_expected") & (rows["score"] != TOP_LABEL)
    if of_classes and is_ratio.sum() > 2 and is_one[is_ratio].all():
        return {ALL_ROWS: f"Observed/expected is exactly 1 in every class, {_SO}"}
    scores = rows["score"][is_one & (is_ratio | (rows["metric"] == "calibration_slope"))]
    both = f"Observed/expected and the slope are both exactly 1, {_SO}"
    return dict.fromkeys(scores[scores.duplicated()], both)

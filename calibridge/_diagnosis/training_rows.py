"""Whether a model seems to be judged on the rows that it was fitted to."""

import pandas as pd

from calibridge._diagnosis.diagnosis_settings import ALL_ROWS

TRAINING_ROWS = (
    "Observed/expected and the slope are both exactly 1, so these are probably the training rows, "
    "on which any model looks calibrated. Judge it on rows that it has not seen."
)
#: In standard errors. New rows bring both estimates so near to 1 once in 4,000 times.
_EXACTLY = 0.02


def fitted_here(metrics: pd.DataFrame) -> list[str]:
    names = ["observed_expected", "calibration_slope"]
    rows = metrics[(metrics["group"] == ALL_ROWS) & metrics["metric"].isin(names)]
    scores = rows["score"][abs(rows["value"] - 1) < _EXACTLY * rows["standard_error"]]
    return list(scores[scores.duplicated()])

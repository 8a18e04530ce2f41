"""Whether a model seems to be judged on the rows that it was fitted to."""

from calibridge._findings.findings import Findings, overall
from calibridge._findings.settings import ALL_ROWS, TOP_LABEL

#: In standard errors. New rows bring two estimates so near to 1 once in 4,000 times.
_EXACTLY = 0.02


def fitted_here(found: Findings) -> list[str]:
    """The scores whose observed/expected and slope are both 1, as a logistic fit's own score
    equations make them; or `ALL_ROWS`, if observed/expected is 1 in each of three classes or more.
    """
    rows = overall(found.metrics)
    is_one = abs(rows["value"] - 1) < _EXACTLY * rows["standard_error"]
    is_ratio = (rows["metric"] == "observed_expected") & (rows["score"] != TOP_LABEL)
    if found.settings.classes and is_ratio.sum() > 2 and is_one[is_ratio].all():
        return [ALL_ROWS]
    scores = rows["score"][is_one & (is_ratio | (rows["metric"] == "calibration_slope"))]
    return list(scores[scores.duplicated()])

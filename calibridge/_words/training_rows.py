"""The warning that a model seems to be judged on the rows that it was fitted to."""

from calibridge._findings.findings import Findings
from calibridge._findings.settings import ALL_ROWS
from calibridge._findings.training_rows import fitted_here

_SO = (
    "so these are probably the training rows, on which any model looks calibrated. Judge it on "
    "rows that it has not seen."
)
_OF_CLASSES = f"Observed/expected is exactly 1 in every class, {_SO}"
_OF_A_SCORE = f"Observed/expected and the slope are both exactly 1, {_SO}"


def training_sentences(result: Findings) -> dict[str, str]:
    """By score."""
    return {s: _OF_CLASSES if s == ALL_ROWS else _OF_A_SCORE for s in fitted_here(result)}

"""Whether a calibrator would help."""

from calibridge._findings.analysis import Analysis
from calibridge._findings.findings import Findings
from calibridge._findings.study import Study


def _measure(study: Study, found: Findings) -> Findings:
    # Calibrators load scikit-learn, which bare metrics should not wait for.
    from calibridge._findings.cross_validation import comparison_frames

    return found._with(**comparison_frames(study.overall, study.settings.random_state))


ANALYSIS = Analysis(
    tables=("calibrators", "coefficients"),
    is_asked=lambda asked: asked.compare_calibrators,
    measure=_measure,
)

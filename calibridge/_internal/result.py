"""What `internal_validation` returns."""

from dataclasses import dataclass

from calibridge._findings.internal.record import InternalFindings
from calibridge._report.result import Result
from calibridge._words import internal


@dataclass(frozen=True, eq=False)
class InternalValidation(InternalFindings, Result):
    """What `internal_validation` describes.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> rows = cb.chapter.sim_data(seed=1)[:300]
    >>> found = cb.internal_validation(LogisticRegression(), rows[["p"]], rows.d, n_resamples=10)
    >>> list(found.frames())
    ['metrics', 'curve', 'stability']
    """

    _title = "How will the model do on new rows?"
    _tables = ("metrics", "curve", "stability", "centres", "heterogeneity")
    _summary = internal.summary
    _report = internal.report
    _main_figure = internal.main_figure

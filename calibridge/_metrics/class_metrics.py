"""The metrics of a whole model of several classes.

The ``ece`` of the top label pools the classes (Guo and others, 2017), where Gupta and Ramdas (2022)
also condition on the label. The classwise one is that of Kull and others (2019).
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from calibridge._cautions import caution
from calibridge._metrics import formulas
from calibridge._metrics.sample import MetricOptions, Sample
from calibridge._numerics.arrays import Floats
from calibridge._rows.classes import ClassRows


class ClassMetric(NamedTuple):
    #: One line for the reader of a report.
    reading: str
    #: Each row's value, if it is a mean over rows; and the scale on which that is nearest normal.
    by_row: Callable[[ClassRows], Floats] | None = None
    scale: str = "linear"
    ideal: float = 0.0


def _log_losses(rows: ClassRows) -> Floats:
    if not rows.likelihoods.all():
        caution(
            "ends_counted",
            "A row's own class had a probability of 0, so the true log loss is infinite. As in "
            "scikit-learn, log_loss counts it as 2.2e-16.",
        )
    return formulas.logarithmic_loss(rows.likelihoods, 1)


CLASS_METRICS = {
    "brier": ClassMetric(
        "Squared error of the probabilities, summed over the classes; lower is better.",
        ClassRows.squared_errors,
        "log",
    ),
    "log_loss": ClassMetric(
        "Lower is better. It punishes confident mistakes hardest.", _log_losses, "log"
    ),
    "accuracy": ClassMetric(
        "The share of rows whose top label, the likeliest class, is right.",
        lambda rows: rows.top_label.outcomes,
        ideal=np.inf,
    ),
    "overconfidence": ClassMetric(
        "The top label's mean probability less the accuracy; 0 is best.",
        lambda rows: rows.top_label.scores - rows.top_label.outcomes,
    ),
    "top_label_ece": ClassMetric(
        "Mean gap between the top label's probability and its accuracy, over bins."
    ),
    "classwise_ece": ClassMetric(
        "The mean of each class's ece against the rest. It shrinks as classes are added."
    ),
}
#: Those that are means over rows, with each row's value.
CLASS_MEANS = {name: own.by_row for name, own in CLASS_METRICS.items() if own.by_row}


def class_metric(name: str, rows: ClassRows, options: MetricOptions) -> float:
    if by_row := CLASS_METRICS[name].by_row:
        return float(np.average(by_row(rows), weights=rows.weights))
    each = map(rows.against_rest, range(rows.scores.shape[1]))
    parts = [rows.top_label] if name == "top_label_ece" else each
    return float(np.mean([formulas.ece(Sample(part, options)) for part in parts]))

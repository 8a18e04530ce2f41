"""The one table of metrics. A row here reaches every command, interval and report."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from calibridge._cautions import caution
from calibridge._errors import InputError
from calibridge._metrics import formulas
from calibridge._metrics.sample import Sample
from calibridge._rows import checks


@dataclass(frozen=True)
class Metric:
    compute: Callable[[Sample], float]
    #: One line for the reader of a report.
    reading: str
    #: Whether it is zero for a calibrated model but for noise, so that large values are evidence.
    is_error: bool = False
    takes_weights: bool = True


METRICS: dict[str, Metric] = {
    "brier": Metric(
        formulas.brier,
        "Mean squared error of the probabilities; lower is better. It equals miscalibration "
        "less discrimination plus uncertainty.",
    ),
    "miscalibration": Metric(
        formulas.miscalibration,
        "The part of the Brier score that isotonic recalibration on these rows removes; 0 is best.",
        is_error=True,
    ),
    "discrimination": Metric(
        formulas.discrimination,
        "How far the recalibrated scores beat the event rate alone; higher is better.",
    ),
    "uncertainty": Metric(
        formulas.uncertainty, "The Brier score of always giving the event rate; set by the data."
    ),
    "log_loss": Metric(
        formulas.log_loss, "Lower is better. It punishes confident mistakes hardest."
    ),
    "auc": Metric(
        formulas.auc,
        "The chance that an event outscores a non-event; 0.5 is guessing. Blind to calibration.",
    ),
    "observed_expected": Metric(
        formulas.observed_expected,
        "Events seen over events predicted; above 1, the scores run low.",
    ),
    "calibration_intercept": Metric(
        lambda sample: sample.logistic_fits["calibration_intercept"][0],
        "The shift in log-odds that the scores need; 0 is best, and above 0 they run low.",
    ),
    "calibration_slope": Metric(
        lambda sample: sample.logistic_fits["calibration_slope"][0],
        "1 is best. Below 1 the scores are too extreme; above 1, too cautious.",
    ),
    "spiegelhalter_z": Metric(
        formulas.spiegelhalter_z,
        "The Brier score against what calibration implies; beyond ±1.96 is evidence against it.",
    ),
    "ece": Metric(
        formulas.ece,
        "Mean gap between score and event rate over equal-width bins; 0 is best.",
        is_error=True,
    ),
    "mce": Metric(
        formulas.mce, "The largest of those gaps; a small bin can drive it.", is_error=True
    ),
    "ici": Metric(
        formulas.ici,
        "Mean gap between the score and a smooth (loess) event rate; 0 is best.",
        is_error=True,
    ),
    "e50": Metric(
        lambda sample: formulas.loess_gap_quantile(sample, 0.5),
        "Half the rows have a smooth gap below this.",
        is_error=True,
    ),
    "e90": Metric(
        lambda sample: formulas.loess_gap_quantile(sample, 0.9),
        "Nine rows in ten have a smooth gap below this.",
        is_error=True,
    ),
    "qmse": Metric(
        formulas.qmse,
        "Mean squared gap over quantile bins; 0 is best.",
        is_error=True,
        takes_weights=False,
    ),
    "wmse": Metric(
        formulas.wmse,
        "Squared gap of a moving average, weighted by where the scores lie; 0 is best.",
        is_error=True,
        takes_weights=False,
    ),
    "lcs": Metric(
        formulas.lcs,
        "Squared gap of a local regression, weighted likewise; 0 is best.",
        is_error=True,
        takes_weights=False,
    ),
    "ece_chapter": Metric(
        formulas.ece_chapter,
        "The chapter's gap between accuracy and score. It is large even for true probabilities: "
        "never rank models by it.",
        takes_weights=False,
    ),
}


def choose_metrics(names: str | Iterable[str] | None, *, weighted: bool) -> list[str]:
    """The metrics asked for, or all those that can be had."""
    chosen = list(METRICS) if names is None else checks.as_list(names, "metrics")
    for name in chosen:
        checks.as_choice(name, "Each metric", METRICS)
    left_out = [name for name in chosen if weighted and not METRICS[name].takes_weights]
    if left_out == chosen:
        raise InputError(f"There is no weighted form of {', '.join(left_out)}.")
    if left_out:
        caution("left_out", f"Left out, since they have no weighted form: {', '.join(left_out)}.")
    return [name for name in chosen if name not in left_out]


def compute_metrics(sample: Sample, names: Iterable[str]) -> list[float]:
    return [METRICS[name].compute(sample) for name in names]

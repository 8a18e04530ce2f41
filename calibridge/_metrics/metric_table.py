"""The one table of metrics. A row here reaches every command, interval and report."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

from calibridge._cautions import caution
from calibridge._errors import InputError
from calibridge._metrics import doubts, formulas, influence
from calibridge._metrics.bucket_errors import BucketErrors
from calibridge._metrics.class_metrics import CLASS_METRICS
from calibridge._metrics.doubts import Doubt
from calibridge._metrics.influence import Influence
from calibridge._metrics.sample import Sample
from calibridge._numerics.arrays import Floats
from calibridge._rows import checks


@dataclass(frozen=True)
class Metric:
    compute: Callable[[Sample], float]
    #: One line for the reader of a report.
    reading: str
    takes_weights: bool = True
    #: For a smooth metric: its standard error, and the scale on which it is nearest to normal.
    influence: Callable[[Sample], Influence] | None = None
    scale: str = "linear"
    #: For a calibration error, which only noise keeps above zero in a calibrated model.
    on_buckets: Callable[[BucketErrors, Floats], Floats] | None = None
    doubt: Callable[[Sample], Doubt] | None = None
    #: What a search steers towards; infinite where higher is better.
    ideal: float = 0.0
    needs_only_ranks: bool = False
    #: The values that it can take, where a limit might otherwise leave them.
    bounds: tuple[float, float] = (-math.inf, math.inf)
    #: For a classical test, the degrees of freedom of its chi-square. It is given only on request.
    df: Callable[[Sample], int] | None = None


def _coefficient(name: str, sample: Sample) -> float:
    return float(sample.logistic_fits[name].coefficients[-1])


METRICS: dict[str, Metric] = {
    "brier": Metric(
        formulas.brier,
        "Mean squared error of the probabilities; lower is better. It equals miscalibration "
        "less discrimination plus uncertainty.",
        influence=partial(influence.mean_loss, formulas.squared_loss),
        scale="log",
        bounds=(0, 1),
    ),
    "miscalibration": Metric(
        formulas.miscalibration,
        "The part of the Brier score that isotonic recalibration on these rows removes; 0 is best.",
        on_buckets=BucketErrors.miscalibration,
    ),
    "discrimination": Metric(
        formulas.discrimination,
        "How far the recalibrated scores beat the event rate alone; higher is better.",
        influence=influence.discrimination,
        bounds=(0, 0.25),
        ideal=math.inf,
    ),
    "uncertainty": Metric(
        formulas.uncertainty,
        "The Brier score of always giving the event rate; set by the data.",
        influence=influence.uncertainty,
        bounds=(0, 0.25),
    ),
    "log_loss": Metric(
        formulas.log_loss,
        "Lower is better. It punishes confident mistakes hardest.",
        influence=partial(influence.mean_loss, formulas.logarithmic_loss),
        scale="log",
    ),
    "auc": Metric(
        formulas.auc,
        "The chance that an event outscores a non-event; 0.5 is guessing. Blind to calibration.",
        influence=influence.auc,
        ideal=math.inf,
        needs_only_ranks=True,
        scale="logit",
        bounds=(0, 1),
    ),
    "observed_expected": Metric(
        formulas.observed_expected,
        "Events seen over events predicted; above 1, the scores run low.",
        influence=influence.observed_expected,
        ideal=1.0,
        scale="log",
    ),
    "calibration_intercept": Metric(
        partial(_coefficient, "calibration_intercept"),
        "The shift in log-odds that the scores need; 0 is best, and above 0 they run low.",
        influence=influence.calibration_intercept,
    ),
    "calibration_slope": Metric(
        partial(_coefficient, "calibration_slope"),
        "1 is best. Below 1 the scores are too extreme; above 1, not extreme enough.",
        influence=influence.calibration_slope,
        ideal=1.0,
    ),
    "spiegelhalter_z": Metric(
        formulas.spiegelhalter_z,
        "The Brier score against what calibration implies; beyond ±1.96 is evidence against it.",
    ),
    "ece": Metric(
        formulas.ece,
        "Mean gap between score and event rate over bins; 0 is best.",
        on_buckets=BucketErrors.ece,
    ),
    "mce": Metric(
        formulas.mce,
        "The largest of those gaps; a small bin can drive it.",
        on_buckets=BucketErrors.mce,
    ),
    "ici": Metric(
        formulas.ici,
        "Mean gap between the score and a smooth (loess) event rate; 0 is best. Loess can stray "
        "on rare events or grades.",
        on_buckets=BucketErrors.ici,
        doubt=doubts.of_loess,
    ),
    "e50": Metric(
        lambda sample: formulas.loess_gap_quantile(sample, 0.5),
        "Half the rows have a smooth gap below this.",
        on_buckets=partial(BucketErrors.loess_quantile, probability=0.5),
        doubt=doubts.of_loess,
    ),
    "e90": Metric(
        lambda sample: formulas.loess_gap_quantile(sample, 0.9),
        "Nine rows in ten have a smooth gap below this.",
        on_buckets=partial(BucketErrors.loess_quantile, probability=0.9),
        doubt=doubts.of_loess,
    ),
    "qmse": Metric(
        formulas.qmse,
        "Mean squared gap over quantile bins; 0 is best.",
        takes_weights=False,
        on_buckets=BucketErrors.qmse,
    ),
    "wmse": Metric(
        formulas.wmse,
        "Squared gap of a moving average, weighted by where the scores lie; 0 is best. It means "
        "little with rare events or many ties.",
        takes_weights=False,
        on_buckets=BucketErrors.wmse,
        doubt=doubts.of_the_grid,
    ),
    "lcs": Metric(
        formulas.lcs,
        "Squared gap of a local regression, weighted and limited likewise; 0 is best.",
        takes_weights=False,
        on_buckets=BucketErrors.lcs,
        doubt=doubts.of_the_grid,
    ),
    "ece_chapter": Metric(
        formulas.ece_chapter,
        "The chapter's gap between accuracy and score. It is large even for true probabilities: "
        "never rank models by it.",
        takes_weights=False,
    ),
    "scaled_brier": Metric(
        formulas.scaled_brier,
        "The share of the event rate's own Brier score that the model removes; 1 is perfect, and "
        "below 0 is worse than no model.",
        influence=influence.scaled_brier,
        ideal=math.inf,
        scale="log_below_1",
    ),
    "hosmer_lemeshow": Metric(
        formulas.hosmer_lemeshow,
        "Hosmer and Lemeshow's chi-square over quantile bins. The verdict's own test sees more.",
        df=formulas.hosmer_lemeshow_df,
    ),
}
DEFAULT_METRICS = [name for name, metric in METRICS.items() if metric.df is None]
ONLY_OF_CLASSES = CLASS_METRICS.keys() - METRICS.keys()
#: What a first look shows, in this order. Its one measure of the gap is the verdict's own.
LEADING_METRICS = [
    *("observed_expected", "calibration_intercept", "calibration_slope"),
    *("auc", "brier", "scaled_brier"),
]


def choose_metrics(
    names: str | Iterable[str] | None, *, weighted: bool, is_all_shown: bool = True
) -> list[str]:
    """The metrics asked for, or all those that can be had."""
    chosen = DEFAULT_METRICS if names is None else checks.as_list(names, "metrics")
    for name in chosen:
        if name in ONLY_OF_CLASSES:
            raise InputError(f"{name} needs a score for each class, with classes (--class).")
        checks.as_choice(name, "Each metric", METRICS)
    left_out = [name for name in chosen if weighted and not METRICS[name].takes_weights]
    if left_out == chosen:
        raise InputError(f"There is no weighted form of {', '.join(left_out)}.")
    if left_out and (names is not None or is_all_shown):
        caution("left_out", f"Left out, since they have no weighted form: {', '.join(left_out)}.")
    return [name for name in chosen if name not in left_out]


def need_only_ranks(names: Iterable[str]) -> bool:
    """Whether all these metrics take scores of any scale."""
    return all(METRICS[name].needs_only_ranks for name in names)


def compute_metrics(sample: Sample, names: Iterable[str]) -> list[float]:
    return [METRICS[name].compute(sample) for name in names]


def measure(sample: Sample, names: list[str]) -> tuple[list[float], set[str]]:
    """The metrics, with a warning for each that means little on these rows; and those metrics."""
    values, doubted = compute_metrics(sample, names), set()
    checks_of: dict[Callable[[Sample], Doubt], list[str]] = {}
    for name, value in zip(names, values, strict=True):
        if (check := METRICS[name].doubt) and not math.isnan(value):
            checks_of.setdefault(check, []).append(name)
    for check, concerned in checks_of.items():
        if doubt := check(sample):
            subject = "Each of " * (len(concerned) > 1) + ", ".join(concerned)
            caution(doubt[0], f"{subject} {doubt[1]}")
            doubted.update(concerned)
    return values, doubted

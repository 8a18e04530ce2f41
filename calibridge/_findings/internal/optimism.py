"""A model's metrics and curve on new rows, from its refits; and how stable its risks are."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from calibridge._cautions import collect_cautions
from calibridge._findings.internal.refits import Learner
from calibridge._findings.panel import Panel, Plan
from calibridge._metrics.metric_table import METRICS, compute_metrics
from calibridge._metrics.sample import MetricOptions, Sample
from calibridge._numerics.arrays import Floats
from calibridge._numerics.log_odds import log_odds, sigmoid
from calibridge._numerics.scales import SCALES
from calibridge._rows.rows import Rows
from calibridge._rows.units import Spread

NAMES = [
    *("observed_expected", "calibration_intercept", "calibration_slope"),
    *("auc", "brier", "scaled_brier", "log_loss"),
]
_POINTS, _CLIP = 50, 1e-9


class Corrected(NamedTuple):
    """The metrics and then the curve's log-odds at the scores `at`, with their 95% half-widths."""

    at: Floats
    values: Floats
    #: Below and above.
    half_widths: Floats

    def spanning(self, other: "Corrected") -> "Corrected":
        """With its intervals widened to hold the other's, which is our own precaution."""
        theirs = other.half_widths + np.outer([1, -1], self.values - other.values)
        widths = np.maximum(self.half_widths, np.nan_to_num(theirs, posinf=0))
        return self._replace(half_widths=widths)


def curve_points(risks: Floats) -> Floats:
    low, high = np.nanquantile(risks, [0.01, 0.99])
    first, last = log_odds(np.array([low, high]), 1e-6)
    return np.union1d(
        np.linspace(low, high, _POINTS), sigmoid(np.linspace(first, last, _POINTS)[1:-1])
    )


def _measured(rows: Rows, at: Floats) -> Floats:
    sample = Sample(Rows(rows.scores, rows.outcomes), MetricOptions())
    with collect_cautions():  # a metric that does not exist is NaN
        return np.append(compute_metrics(sample, NAMES), log_odds(sample.smooth.at(at), _CLIP))


def by_bootstrap(
    learner: Learner, risks: Floats, refits: dict[int, Floats], at: Floats
) -> Corrected:
    """The apparent value less the mean *optimism*: a refit's value on its own sample, less that on
    the original rows (Efron, 1983; Harrell, Lee and Mark, 1996).

    The optimism imitates the apparent value's own error, so its sd sets the interval.
    """
    optimisms = []
    for number, own in refits.items():
        rows = learner.rows(own)
        optimisms.append(_measured(rows.take(learner.sample(number)), at) - _measured(rows, at))
    table = pd.DataFrame(optimisms).replace([np.inf, -np.inf], np.nan)
    # The refits that have a slope are no fair sample, if most separate the outcomes.
    table.loc[:, table.count() < len(table) / 2] = np.nan
    df = min(len(table), learner.rows(risks).effective_units()) - 1
    spread = Spread(math.sqrt(1 + 1 / len(table)), max(df, 1)).half_width() * table.std()
    values = _measured(learner.rows(risks), at) - table.mean().to_numpy()
    return Corrected(at, values, np.array([spread, spread]))


def by_held_out(learner: Learner, held_out: Floats, at: Floats) -> Corrected:
    """The mean over repeats of what `diagnose` finds of the held-out risks. The variance between
    the repeats is added to theirs.

    Each row also helps to predict those that predict it. Where the model has learnt little, that
    doubles the slope's variance, so it is doubled. This is our own precaution.
    """
    values, widths = [], []
    for risks in held_out:
        sample = Sample(learner.rows(risks).take(~np.isnan(risks)), MetricOptions())
        with collect_cautions():
            panel = Panel(sample, Plan(NAMES, n_resamples=1, random_state=0))
            spreads = [panel.spread(name) for name in NAMES]
        scores, *band = sample.smooth.band(0.95)
        curve, lower, upper = (np.interp(at, scores, log_odds(of, _CLIP)) for of in band)
        values.append([*panel.values.values(), *curve])
        own = [s.half_width() if s and panel.intervals.has_events else math.nan for s in spreads]
        widths.append([*own, *(upper - lower) / 2])
    between = np.var(values, axis=0, ddof=len(values) > 1) * Spread(1, math.inf).half_width() ** 2
    half_widths = np.sqrt(np.square(widths).mean(axis=0) + between)
    half_widths[NAMES.index("calibration_slope")] *= math.sqrt(2)
    return Corrected(at, np.mean(values, axis=0), np.array([half_widths, half_widths]))


def flatters(bootstrap: Corrected, crossed: Corrected) -> bool:
    """Whether its AUC is above cross-validation's by over a standard error."""
    place = NAMES.index("auc")
    return bool(bootstrap.values[place] - crossed.values[place] > crossed.half_widths[1, place] / 2)


def tables(rows: Rows, found: Corrected) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Of the metrics and of the curve. `rows` have the risks of the model of them all."""
    apparent, count = _measured(rows, found.at), len(NAMES)
    metrics = []
    for place, name in enumerate(NAMES):
        before, value = apparent[place], np.clip(found.values[place], *METRICS[name].bounds)
        limits = partial(SCALES[METRICS[name].scale].limits, value)
        below, above = map(limits, found.half_widths[:, place])
        metrics.append((name, before, before - value, value, below[0], above[1]))
    columns = ["metric", "apparent", "optimism", "value", "lower", "upper"]
    curve, (below, above) = found.values[count:], found.half_widths[:, count:]
    logits = {"apparent": apparent[count:], "value": curve}
    logits |= {"lower": curve - below, "upper": curve + above}
    is_seen = (rows.scores.min() <= found.at) & (found.at <= rows.scores.max())
    curves = pd.DataFrame({"at": found.at} | {name: sigmoid(of) for name, of in logits.items()})
    curves["apparent"] = curves["apparent"].where(is_seen)
    return pd.DataFrame(metrics, columns=columns), curves


def stability(
    learner: Learner, risks: Floats, refits: dict[int, Floats], *, memorises: bool
) -> pd.DataFrame:
    """Each row's risk, the middle 95% of its refits' risks, and their mean absolute difference from
    it (Riley and Collins, 2023). A learner that `memorises` is asked only of rows that it lacked.
    """
    matrix = np.array([*refits.values()])
    if memorises:
        for own, number in zip(matrix, refits, strict=True):
            own[learner.sample(number)] = np.nan
    matrix.sort(axis=0)  # with NaN last
    counts = np.count_nonzero(~np.isnan(matrix), axis=0)
    places = (np.outer([0.025, 0.5, 0.975], counts + 1) - 1).round().clip(0, (counts - 1).clip(0))
    lower, middle, upper = np.take_along_axis(matrix, places.astype(np.intp), axis=0)
    risks = middle if memorises else risks
    mape = np.nansum(abs(matrix - risks), axis=0) / np.where(counts, counts, np.nan)
    return pd.DataFrame({"risk": risks, "lower": lower, "upper": upper, "mape": mape})

"""Checks against R packages by other authors, each of which runs where it is installed."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit

from calibridge._calibrators.method_table import make_calibrator
from calibridge._inference.metric_intervals import MetricIntervals
from calibridge._metrics.metric_table import METRICS
from calibridge._metrics.sample import MetricOptions, Sample
from calibridge._numerics.arrays import Floats
from calibridge._numerics.r_stream import RStream
from calibridge._rows.sampling import Sampling
from calibridge._validation.catalogue import EXACT, SOLVED, Check, metrics_of

_PLAIN = ["brier", "log_loss", "auc"]
_LINE = ("calibration_intercept", "calibration_slope")
_MODELLED = ("brier", "auc", "observed_expected")
_MEANS = ("brier", "log_loss", "uncertainty", "scaled_brier", "observed_expected")


def score_checks(obs: Floats, scores: Floats) -> Iterator[Check]:
    """On the user's scores."""
    # val.prob leaves exact 0s and 1s out of its fits, so neither side is given them.
    inside = (scores > 0) & (scores < 1)
    data = {"obs": obs[inside], "scores": scores[inside]}
    yield Check("Brier score and z (rms)", "by_val_prob", data, _sums, package="rms")
    yield Check("calibration line (rms)", "by_val_prob", data, _line, SOLVED, package="rms")
    data = {"obs": obs, "scores": scores}
    quantity, python = "Brier, log loss, AUC (yardstick)", partial(metrics_of, _PLAIN)
    yield Check(quantity, "by_yardstick", data, python, package="yardstick")
    # Its weighted Brier score takes the exponential of the weights, and so is another quantity.
    data = data | {"weight": np.resize([1.0, 2.0, 3.0], len(obs))}
    quantity, python = "weighted log loss, AUC (yardstick)", partial(metrics_of, _PLAIN[1:])
    yield Check(quantity, "by_yardstick", data, python, package="yardstick")


def design_checks() -> Iterator[Check]:
    """On a simulated cohort, since a table of scores has no clusters, weights or follow-up."""
    draw, rows, sites = RStream(1), 1000, 40
    cluster, z = np.floor(sites * draw.uniform(rows) ** 2), draw.normal(rows, 1.1) - 0.7
    risk = expit(z + draw.normal(sites, 0.7)[cluster.astype(int)])
    onset, loss = np.log(draw.uniform(rows)) / np.log1p(-risk), -2 * np.log(draw.uniform(rows))
    p, weight = expit(1.3 * z + 0.2), np.exp(draw.normal(rows, 0.6))
    drawn = {"y": 1.0 * (onset <= 1), "p": p, "weight": weight, "cluster": cluster}
    timed: dict[str, Any] = {
        "y": 1.0 * (onset <= loss),
        "p": p,
        "follow_up": np.minimum(onset, loss),
        "horizon": 1,
    }
    # A quarter of those without the event by then have a competing one, and the risky are lost.
    other = np.where(draw.uniform(rows) < 0.25, 1.5 * draw.uniform(rows), np.inf)
    ends = np.array([loss * np.exp(-0.5 * z), onset, other])
    competing = timed | {"y": 1.0 * ends.argmin(axis=0), "follow_up": ends.min(axis=0)}
    tied = competing | {"weight": weight, "follow_up": np.ceil(4 * ends.min(axis=0)) / 4}
    few = {name: tied[name][:400] for name in ("y", "p", "weight", "follow_up")}  # R is slow here
    few |= {"cluster": cluster[:400] // 5, "horizon": 1}
    for design, package, r_function, data, names in [
        ("clustered, weighted", "survey", "by_survey", drawn, _MEANS + _LINE),
        ("clustered, weighted", "sandwich", "by_sandwich", drawn, _LINE),
        ("censored", "riskRegression", "by_risk_regression", timed, ("brier", "auc")),
        ("competing", "riskRegression", "by_risk_regression", competing, ("brier", "auc")),
        ("competing, tied", "survival", "by_survival", tied, ("risk",)),
        ("loss by score", "survival", "by_loss_model", few, (*_MODELLED, *_LINE)),
    ]:
        # glm's variance is from its last step but one, and riskRegression's is of the first order.
        for part, tolerance in [("estimate", EXACT), ("standard_error", SOLVED)]:
            quantity = f"{design} {part.replace('_', ' ')}s ({package})"
            python = partial(_under_design, part, names, "score" if data is few else None)
            yield Check(quantity, r_function, data, python, tolerance, package=package)


def betacal_opinion(obs: Floats, scores: Floats) -> Check:
    """R's betacal stops short of the maximum, or fails, so it has no tolerance to meet."""
    data = {"obs": obs, "scores": scores}
    return Check("beta (R's betacal)", "by_betacal", data, _beta, np.nan, package="betacal")


def pypi_betacal_opinion(obs: Floats, scores: Floats) -> Check:
    data = {"obs": obs, "scores": scores}
    return Check("beta (PyPI's betacal)", "", data | {"at": scores}, _beta, np.nan)


def _beta(obs: Floats, scores: Floats, **_: Floats) -> Floats:
    return make_calibrator("beta_chapter").fit(scores, obs).predict(scores)


def _sums(obs: Floats, scores: Floats) -> dict[str, float]:
    # Where no line can be fitted, val.prob fails or mislabels its values. The slope warns of that.
    found = metrics_of(["brier", "spiegelhalter_z", "calibration_slope"], obs, scores)
    del found["calibration_slope"]
    return found


def _line(obs: Floats, scores: Floats) -> dict[str, float]:
    found = metrics_of(["calibration_slope"], obs, scores)
    sample = Sample(Sampling(obs.astype(np.int8)).rows(scores), MetricOptions())
    return found | {"intercept_of_line": sample.logistic_fits["calibration_slope"].coefficients[0]}


def _under_design(
    part: str,
    names: tuple[str, ...],
    censoring: str | None,
    y: Floats,
    p: Floats,
    weight: Floats | None = None,
    cluster: Floats | None = None,
    **timing: Any,
) -> dict[str, dict[str, float]]:
    clusters = None if cluster is None else np.unique(cluster, return_inverse=True)[1]
    events = (y == 1).view(np.int8)
    sampling = Sampling(events, None, weight, clusters, **timing, competing=y == 2)
    sample = Sample(sampling.for_rivals([p], censoring).rows(p), MetricOptions())
    intervals, found = MetricIntervals(sample), {}
    if names == ("risk",):
        both = {
            "estimate": sample.cohort.risk,
            "standard_error": intervals.of_risk().standard_error,
        }
        return {part: {"risk": both[part]}}
    for name in names:
        metric = METRICS[name]
        found[name] = value = metric.compute(sample)
        if part == "standard_error":
            assert metric.influence is not None
            spread = metric.influence(intervals.coarse).spread(intervals.coarse.cohort)
            found[name] = intervals.of_smooth(name, value, spread).standard_error
    return {part: found}

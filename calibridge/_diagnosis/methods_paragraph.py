"""The methods of a diagnosis, as its author would write them in a paper."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import calibridge
from calibridge._diagnosis.follow_up import horizons
from calibridge._diagnosis.phrases import exact_percent, p_phrase, some_of
from calibridge._report.document import Section, listing
from calibridge._rows.sampling import DEPENDENT_LOSS

if TYPE_CHECKING:
    from calibridge._diagnosis.diagnosis import Diagnosis

_MEASURES = {
    "observed_expected": "the ratio of observed to expected risk",
    "calibration_intercept": "the calibration intercept (from logistic regression, with the "
    "log-odds of the predictions as an offset)",
    "calibration_slope": "the calibration slope (from logistic regression on the log-odds of the "
    "predictions)",
    "ici": "the integrated calibration index (from a loess curve)",
    "auc": "the area under the ROC curve",
    "brier": "the Brier score",
}


def methods_section(result: Diagnosis) -> Section:
    words = [*_rows(result), *_follow_up(result), *_measures(result), *_further(result)]
    words.append(f"The analysis used calibridge {calibridge.__version__}.")
    return Section("Methods, to paste into a paper", [" ".join(words)])


def _rows(result: Diagnosis) -> list[str]:
    settings, cases = result.settings, result.tests["rows"].iloc[0]
    event = settings.outcome if settings.trials else f"{settings.outcome} = {settings.event}"
    words = [
        f"We assessed the calibration of the predicted risks ({some_of(settings.score, 'models')}) "
        f"of the event ({event}) in {cases:,.0f} observations."
    ]
    if settings.weight:
        kind = "sampling" if settings.has_fractions else "frequency"
        words.append(f"Rows had {kind} weights ({settings.weight}).")
    if settings.sampling_weight:
        words.append(
            "Observations were weighted by the inverse of their probability of being sampled "
            f"({settings.sampling_weight})."
        )
    if settings.stream:
        words.append("Predictions within 0.004 of each other in log-odds were pooled.")
    return words


def _follow_up(result: Diagnosis) -> list[str]:
    settings, words = result.settings, []
    if not (each := horizons(result)):
        return []
    if settings.competing:
        labels = listing(map(str, settings.competing), "or")
        words.append(
            f"Competing events ({settings.outcome} = {labels}) counted as non-events, so the "
            "observed risk is a cumulative incidence."
        )
    for row, when in each:
        words.append(f"At the horizon, {when}, {_weights(row, bool(settings.competing))}.")
        if row.lost and settings.censoring == "auto":
            words.append(
                "That followed a rule set in advance: to model censoring if log-rank tests showed "
                f"it to depend on the predictions at p < {DEPENDENT_LOSS} (here "
                f"{p_phrase(row.loss_p_value)})."
            )
    return [*words, "Median follow-up was estimated by the reverse Kaplan-Meier method."]


def _weights(row: Any, has_competing: bool) -> str:
    if not row.lost:
        return "no observation had been censored"
    how = "observations were weighted by the inverse probability of remaining uncensored, from"
    if row.censoring == "score":
        return (
            f"{how} a proportional hazards model (Prentice-Gloeckler) on the log-odds of the "
            "predictions, with a natural spline where the censored were enough for one"
        )
    risk = "Aalen-Johansen" if has_competing else "Kaplan-Meier"
    return f"{how} a Kaplan-Meier curve, which makes the observed risk the {risk} estimate"


def _measures(result: Diagnosis) -> list[str]:
    settings, measured = result.settings, list(result.metrics["metric"].unique())
    named = [text for name, text in _MEASURES.items() if name in measured] or measured
    words = [
        f"We report {listing(named)}, with 95% confidence intervals where shown, and a calibration "
        "curve from a penalised logistic spline.",
        "Calibration was tested by a minimum-p combination of tests for a shift, a wrong slope and "
        "smooth departures, judged against outcomes simulated from the predictions.",
    ]
    if settings.cluster:
        words.append(
            f"Tests and intervals allowed for {settings.clusters:,} clusters "
            f"({listing(settings.cluster)}), by the wild bootstrap and the sandwich estimator."
        )
    if settings.margin is not None:
        share = settings.relative_margin
        margin = f"{exact_percent(share)} of the observed risk" if share else settings.margin
        words.append(
            "Predictions counted as calibrated enough if the one-sided 95% upper limit of the mean "
            f"absolute difference between predicted and true risk was below {margin}."
        )
    return words


def _further(result: Diagnosis) -> list[str]:
    settings = result.settings
    at = some_of(map(exact_percent, settings.thresholds or [0]), "values")
    chosen = {
        f"Net benefit was calculated at {at}, and compared with acting on all and on none.": (
            settings.thresholds
        ),
        f"The analysis was repeated in each group ({settings.group}).": settings.group,
        "P-values were adjusted by Holm's method.": result.tests["holm_p"].count() > 1,
        f"Drift was monitored by {settings.period}, with a sequential test at the 5% level.": (
            settings.period
        ),
        "Methods of recalibration were compared by five-fold cross-validation.": (
            result.calibrators is not None
        ),
    }
    return [sentence for sentence, applies in chosen.items() if applies]

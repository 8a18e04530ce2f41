"""The methods of a diagnosis, as its author would write them in a paper."""

from __future__ import annotations

from typing import TYPE_CHECKING

import calibridge
from calibridge._diagnosis.follow_up import competing_text, horizons
from calibridge._diagnosis.phrases import exact_percent, p_phrase, some_of
from calibridge._report.document import Section, listing
from calibridge._rows.sampling import DEPENDENT_CENSORING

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
    "scaled_brier": "the scaled Brier score",
    "log_loss": "the log loss",
    "ece": "the expected calibration error",
    "top_label_ece": "the top-label expected calibration error",
    "classwise_ece": "the classwise expected calibration error",
}


def methods_section(result: Diagnosis, metrics: list[str]) -> Section:
    words = [*_rows(result), *_follow_up(result), *_measures(result, metrics), *_further(result)]
    words.append(f"The analysis used calibridge {calibridge.__version__}.")
    return Section("Methods, to paste into a paper", [" ".join(words)])


def _rows(result: Diagnosis) -> list[str]:
    settings, cases = result.settings, result.tests["rows"].iloc[0]
    event = settings.outcome if settings.trials else f"{settings.outcome} = {settings.event}"
    words = [
        f"We assessed the calibration of the predicted risks ({some_of(settings.score, 'models')}) "
        f"of the event ({event}) in {cases:,.0f} observations."
    ]
    if settings.classes:
        words = [
            f"We assessed the calibration of predicted probabilities of {len(settings.classes):,} "
            f"classes ({settings.outcome}) in {cases:,.0f} observations, for the likeliest class "
            "and for each class against the rest. Their tests were combined by Bonferroni's "
            "method, with half of the level for the likeliest class."
        ]
    if settings.drop_missing:
        words.append("Any with a missing value had been left out.")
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
    settings, each = result.settings, horizons(result)
    if not each:
        return []
    words = [f"Risks were assessed at {listing(when for _, when in each)}."]
    has_competing = any(row.competing for row, _ in each)
    if has_competing:
        words.append(f"Competing events ({competing_text(result)}) counted as non-events.")
    risk = "Aalen-Johansen" if has_competing else "Kaplan-Meier"
    sources = {
        "independent": f"a Kaplan-Meier curve, so the observed risk is the {risk} estimate",
        "score": "a proportional hazards model (Prentice-Gloeckler) on a natural spline of the "
        "predictions' log-odds, with one degree of freedom for every 15 censored, from one to six",
    }
    censored = [row for row, _ in each if row.lost]
    for kind, source in sources.items():
        if times := [f"{row.horizon:g}" for row in censored if row.censoring == kind]:
            when = f"For censoring before {listing(times, 'or')}"
            words.append(
                f"{when}, observations were weighted by the inverse probability of remaining "
                f"uncensored, from {source}."
            )
    if censored:
        p_values = listing(p_phrase(row.loss_p_value) for row in censored)
        rule = f"; it was modelled only if p < {DEPENDENT_CENSORING}" * (
            settings.censoring == "auto"
        )
        tested = "Dependence of censoring on the predictions was tested by log-rank tests"
        words.append(f"{tested} ({p_values}){rule}.")
    return [*words, "Median follow-up was estimated by the reverse Kaplan-Meier method."]


def _measures(result: Diagnosis, metrics: list[str]) -> list[str]:
    settings, named = result.settings, listing(_MEASURES.get(name, name) for name in metrics)
    words = [
        f"We report {named}, and a calibration curve from a penalised logistic spline. Intervals "
        "are 95% confidence intervals.",
        "Calibration was tested by a minimum-p combination of tests for a shift, a wrong slope and "
        "smooth departures, against a null distribution from resampling.",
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
            f"absolute difference between predicted and true risk was below {margin}"
            f"{', for the likeliest class and for every class' * bool(settings.classes)}."
        )
    return words


def _further(result: Diagnosis) -> list[str]:
    settings, words = result.settings, []
    if settings.thresholds:
        at = some_of(map(exact_percent, settings.thresholds), "values")
        words.append(
            f"Net benefit was calculated at {at}, and compared with acting on all and on none."
        )
    if settings.group:
        but = ""
        if left_out := settings.groups_left_out:
            but = f", except where follow-up ended too soon ({some_of(left_out, 'groups')})"
        words.append(f"The analysis was repeated in each group ({settings.group}){but}.")
    scanned = [] if result.features is None else result.features["feature"].unique()
    if len(scanned):
        words.append(
            f"Segments of {some_of(scanned, 'variables')} were searched for miscalibration by "
            "Mantel-Haenszel tests within strata of predicted risk, with Hunter's bound for the "
            "search."
        )
    if result.tests["holm_p"].count() > 1 or len(scanned) > 1:
        words.append("P-values were adjusted by Holm's method.")
    if settings.period:
        words.append(
            f"Drift was monitored by {settings.period}, with a sequential test at the 5% level."
        )
    if result.calibrators is not None:
        words.append("Methods of recalibration were compared by five-fold cross-validation.")
    return words

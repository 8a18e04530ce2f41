"""The methods of a diagnosis, as its author would write them in a paper."""

from calibridge._findings.findings import Findings
from calibridge._report.document import Section
from calibridge._version import __version__
from calibridge._words.phrases import some_of
from calibridge._words.topic import Topic


def methods_section(result: Findings, topics: list[Topic]) -> Section:
    words = [*_rows(result), *(sentence for topic in topics for sentence in topic.methods(result))]
    scanned = 0 if result.features is None else result.features["feature"].nunique()
    if result.tests["holm_p"].count() > 1 or scanned > 1:
        words.append("P-values were adjusted by Holm's method.")
    words.append(f"The analysis used calibridge {__version__}.")
    return Section("Methods, to paste into a paper", [" ".join(words)])


def _rows(result: Findings) -> list[str]:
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
    if settings.strata:
        words.append(f"Variances allowed for the survey's strata ({settings.strata}).")
    if settings.imputation:
        words.append(
            f"Results were pooled over {settings.imputations:,} imputed data sets by Rubin's "
            "rules, with Barnard and Rubin's degrees of freedom."
        )
    if settings.stream:
        words.append("Predictions within 0.004 of each other in log-odds were pooled.")
    return words

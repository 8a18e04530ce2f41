"""What a finding rests on, in sentences."""

from calibridge._findings.findings import Findings, by_group
from calibridge._report.document import listing
from calibridge._tables.where import where_words
from calibridge._words.follow_up import follow_up_sentences, horizons
from calibridge._words.phrases import share_text


def _merging(result: Findings) -> list[str]:
    table = result.metrics
    rough = [*table["metric"][table["pooled"]].unique(), "the curves", "tests", "intervals"]
    return [
        "The table was streamed, and scores within 0.004 of each other in log-odds were pooled. "
        f"So {listing(rough)} are close to those of the single rows, but not exact.",
        *["Differences between models have no intervals."] * (len(result.settings.score) > 1),
    ]


def basis_sentences(result: Findings) -> list[str]:
    """The rows, and how they were taken to be sampled."""
    settings, tests = result.settings, result.tests
    rows, events = tests[["rows", "events"]].iloc[0]
    share = share_text(settings._rate_of(settings.score[0]))
    is_binary = not settings.classes
    is_plain = settings.sampling_weight is None and settings.follow_up is None
    counted = f", weighted by {settings.weight}" if settings.weight else ""
    by = "".join(f", by {when}" for _, when in horizons(result)[:1])
    words = [
        f"This rests on {rows:,.0f} rows{counted}, "
        f"of which {events:,.0f}{f' ({share})' * is_plain} {'has' if events == 1 else 'have'} "
        f"the event, {settings.outcome} = {settings.predicted or settings.event}{by}."
    ]
    if not is_binary:
        classes = f"{len(settings.classes):,} classes of {settings.outcome}"
        words = [f"This rests on {rows:,.0f} rows{counted}, and {classes}."]
    if settings.trials is not None:
        words = [
            f"This rests on {rows:,.0f} cases ({settings.trials}){counted}, with {events:,.0f} "
            f"event{'s' * (events != 1)} ({settings.outcome}{f'; {share}' * is_plain})."
        ]
    if settings.where:
        words.append(f"Only rows with {where_words(settings.where)} are used.")
    words += follow_up_sentences(result)
    if settings.weight and settings.has_fractions:
        words.append(
            f"Since {settings.weight} holds fractions, or other numbers that cannot count "
            "independent cases, tests and intervals take it as a sampling weight."
        )
    elif settings.weight:
        words.append(
            f"{settings.weight} is taken as a frequency: a row of weight 3 counts as three cases. "
            "If it is a survey or downsampling weight, the tests and intervals are too sure: name "
            "it as sampling_weight (--sampling-weight)."
        )
    if settings.sampling_weight:
        words.append(f"Rows are weighted by the sampling weight {settings.sampling_weight}.")
        if is_binary and settings.follow_up is None:
            words.append(f"So weighted, the event rate is {share}.")
    if settings.imputation:
        words.append(
            f"Counts are of one copy. The {settings.imputations:,} imputed copies in "
            f"{settings.imputation} are pooled by Rubin's rules."
        )
    if settings.strata:
        words.append(f"Rows were drawn within the strata of {settings.strata}.")
    if settings.cluster:
        words.append(
            f"Tests and intervals allow for dependence within the {settings.clusters:,} "
            f"cluster{'s' * (settings.clusters != 1)} of {listing(settings.cluster)}."
        )
        if settings.groups_are_clusters:
            words.append("Within each, rows are taken as independent.")
    else:
        words.append(
            "Rows are taken as independent; if several come from one person or site, name that "
            "column as cluster (--cluster)."
        )
    if settings.stream:
        words += _merging(result)
    among = "among the models" if is_binary else "among the top label and the classes"
    families = [among] * (len(settings.score) > 1)
    families += ["among all tests in groups"] * bool(by_group(tests)["holm_p"].count() > 1)
    families += ["among all features"] * (result.features is not None and len(result.features) > 1)
    if families:
        words.append(f"The p-values are Holm-adjusted {listing(families)}.")
        words += ["The model's is the least of these."] * (not is_binary)
    return words

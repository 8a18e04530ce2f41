"""What an internal validation shows, in sentences."""

import math

from calibridge._findings.internal.record import InternalFindings
from calibridge._findings.internal.refits import FOLDS
from calibridge._inference.paired import ALPHA
from calibridge._report.document import Figure, Grid, Section, intervals, listing, p_text, percent
from calibridge._version import __version__
from calibridge._words.figures import drawn
from calibridge._words.phrases import estimate_text

_HOW = {
    "bootstrap": "the bootstrap's correction for optimism",
    "cross_validation": f"repeated {FOLDS}-fold cross-validation",
    "centres": "leaving out each centre in turn",
}
_IN_A_CENTRE = {
    "observed_expected": "the ratio of observed to expected events",
    "calibration_slope": "the slope",
    "auc": "the AUC",
}
_INTERVALS = {
    "bootstrap": "Intervals of 95% came from the spread of the optimism over the bootstrap "
    "samples, widened to hold those of cross-validation.",
    "cross_validation": "Intervals of 95% came from the held-out predictions' standard errors.",
    "centres": "Metrics of calibration and the AUC were pooled by a random-effects model.",
}


def _finding(result: InternalFindings) -> Section:
    settings, rows = result.settings, {row.metric: row for row in result.metrics.itertuples()}
    auc, slope = rows["auc"], rows["calibration_slope"]
    where = "In the average centre that it was not fitted to" if settings.centres else "On new rows"
    words = [
        f"{where}, expect an AUC of {estimate_text(auc)}, against {auc.apparent:.2f} on its own."
    ]
    if not math.isnan(slope.value):
        words.append(f"Expect a calibration slope of {estimate_text(slope)}.")
    if slope.upper < 1:
        words.append(
            "So its risks are too extreme. A penalty, fewer terms or more rows would help."
        )
    elif slope.lower > 1:
        words.append("So its risks are not extreme enough.")
    if (level := rows["observed_expected"]).lower > 1 or level.upper < 1:
        words.append(
            f"Its risks are too {'low' if level.lower > 1 else 'high'} on average: expect a ratio "
            f"of observed to expected events of {estimate_text(level)}."
        )
    words += _differing_centres(result)
    mape = result.stability["mape"]
    moves = (
        f"Between refits, a person's risk moves by {percent(mape.mean())} percentage points "
        f"on average, and for one person in twenty by {percent(mape.quantile(0.95))} or more."
    )
    return Section("Finding", [" ".join(words), moves, " ".join(_basis(result))])


def _differing_centres(result: InternalFindings) -> list[str]:
    """The average centre can be right while most single ones are wrong."""
    if (spread := result.heterogeneity) is None:
        return []
    rows = spread[spread["metric"].isin(_IN_A_CENTRE) & (spread["p_value"] < ALPHA)]
    ranges = [
        f"{_IN_A_CENTRE[str(row.metric)]} may be from {row.prediction_lower:z.2f} to "
        f"{row.prediction_upper:z.2f}"
        for row in rows.itertuples()
    ]
    return [f"But the centres differ: in a new one, {listing(ranges)}."] if ranges else []


def _basis(result: InternalFindings) -> list[str]:
    settings = result.settings
    words = [
        f"This rests on {settings.rows:,} rows with {settings.events:,} events, and on "
        f"{_HOW[settings.method]}."
    ]
    if settings.memorises and settings.method != "centres":
        words.append("The bootstrap's correction is apt to flatter this learner.")
    if settings.clusters:
        words.append(f"The {settings.clusters:,} clusters were kept whole.")
    return [*words, "Any step that learnt from these rows outside the model is not allowed for."]


def _tables(result: InternalFindings) -> list[Section]:
    table = result.metrics[["metric", "apparent", "optimism", "value"]]
    table = table.rename(columns={"value": "corrected"})
    sections = [
        Section("Metrics", [Grid.of(table.assign(**{"95% interval": intervals(result.metrics)}))])
    ]
    if (spread := result.heterogeneity) is not None and len(spread):
        columns = {"in a new centre": intervals(spread, "prediction_")}
        table = spread[["metric"]].assign(
            mean=spread["value"], **columns, p=spread["p_value"].map(p_text)
        )
        note = (
            "These metrics are means over the centres; the others are of all held-out rows. 'In a "
            "new centre' is a 95% prediction interval, and a small p shows that the centres differ."
        )
        sections.append(
            Section(f"Spread over {result.settings.centres:,} centres", [Grid.of(table), note])
        )
    return sections


def summary(result: InternalFindings) -> list[Section]:
    return [_finding(result), *_tables(result)]


def main_figure(result: InternalFindings) -> Figure:
    panels = [drawn("corrected_curve", result), drawn("instability", result)]
    return Figure(
        "The corrected curve, and the risks' stability", panels, (8.8, 4.4), shares_axis=False
    )


def report(result: InternalFindings) -> list[Section]:
    settings, figures = result.settings, [main_figure(result)]
    if result.held_out is not None:
        names = "observed_expected", "calibration_slope", "auc"
        panels = [drawn("forest", result.held_out, metric=name) for name in names]
        height = 1.4 + 0.22 * min(settings.centres or 0, 30)
        figures.append(Figure("Each centre, when it was left out", panels, (12, height)))
    methods = (
        f"We validated the model, {settings.model}, in the {settings.rows:,} observations that it "
        f"was fitted to, by {_HOW[settings.method]}. {_INTERVALS[settings.method]} "
        "The stability of its risks was assessed in "
        f"{settings.n_resamples:,} bootstrap samples. The analysis used calibridge {__version__}."
    )
    paper = Section("Methods, to paste into a paper", [methods])
    return [_finding(result), Section("Figures", figures), *_tables(result), paper]

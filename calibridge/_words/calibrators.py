"""Whether to recalibrate, and how each calibrator fared."""

import math
from typing import Any

import pandas as pd

from calibridge._findings.calibrators import ANALYSIS
from calibridge._findings.findings import Findings, of_model
from calibridge._report.document import Grid, Section, intervals, listing, percent
from calibridge._words.topic import Topic


def _gain(after: float, change: float, lower: float, upper: float) -> str:
    """Also as a share of the loss before, since with rare events the loss itself is tiny."""
    decimals = max(1 - math.floor(math.log10(-change)), -math.floor(math.log10(-upper)), 2)
    gain, least, most = (f"{-x:.{decimals}f}" for x in (change, upper, lower))
    return f"{percent(-change / (after - change))}% ({gain}; 95% interval {least} to {most})"


def _sentences(result: Findings, score: str) -> list[str]:
    table = of_model(result.calibrators, score)
    if not table["advised"].any():
        return ["No calibrator is advised, since the default could not be fitted to these rows."]
    fix = next(table[table["advised"]].itertuples())
    changes = {
        "Brier score": (fix.brier, fix.brier_change, fix.lower, fix.upper),
        "log loss": (fix.log_loss, fix.log_loss_change, fix.log_loss_lower, fix.log_loss_upper),
    }
    gains = [
        f"the {loss} by {_gain(*numbers)}" for loss, numbers in changes.items() if numbers[-1] < 0
    ]
    harms = [f"the {loss}" for loss, (*_, lower, _) in changes.items() if lower > 0]
    if gains and not harms:
        return [
            f"Recalibrating is shown to help. The advised calibrator is {fix.method}: in "
            f"cross-validation it lowered {listing(gains)}.",
            f"To use it, fit with that method (--method {fix.method}).",
        ]
    if harms:
        effect = f"raised {listing(harms)}" + (f", but lowered {listing(gains)}" if gains else "")
    elif math.isnan(fix.upper):
        effect = "could not be judged on so few cases"
    else:
        effect = "did not clearly lower the Brier score or the log loss"
    words = [
        f"Recalibrating is not shown to help. If you do it, {fix.method} is advised, but in "
        f"cross-validation it {effect}."
    ]
    rivals = table[~table["advised"] & ((table["upper"] < 0) | (table["log_loss_upper"] < 0))]
    if len(rivals):
        words.append(
            f"A gain is seen with {listing(rivals['method'])}, but among so many calibrators "
            "that can be chance."
        )
    return words


def _sections(result: Findings, on_page: bool) -> list[Section]:
    if not on_page:
        return []
    sections = []
    for score, rows in result.calibrators.groupby("score", sort=False):
        rows = rows.sort_values("log_loss", kind="stable")
        methods = rows["method"].mask(rows["advised"], rows["method"] + " (advised)")
        columns = [methods, *_loss(rows, "brier", ""), *_loss(rows, "log_loss", "log_loss_")]
        header = ["method", "brier", "change", "95% interval", "log_loss", "change", "95% interval"]
        blocks: list[Any] = [
            "Each calibrator is judged by cross-validation, on rows that it was not fitted to. A "
            "change is from no recalibration (none), and below zero is better. The intervals do "
            "not allow for picking the best, so the default is advised unless another is shown "
            "to beat it.",
            Grid.of(pd.DataFrame(zip(*columns, strict=True), columns=header)),
            *(f"{row.method}: {row.note}" for row in rows.itertuples() if row.note),
        ]
        sections.append(Section(f"Would recalibrating {score} help?", blocks))
        sections += _coefficients(result, str(score))
    return sections


def _loss(rows: pd.DataFrame, name: str, prefix: str) -> list[list[str]]:
    """A loss, its change and that change's interval, all to decimals that tell methods apart."""
    least = rows[name].min()
    decimals = min(3 - math.floor(math.log10(least)), 10) if 0 < least < 0.1 else 4

    def written(column: pd.Series) -> list[str]:
        return ["" if math.isnan(x) else f"{x:z.{decimals}f}" for x in column]

    changes = rows[[f"{name}_change", f"{prefix}lower", f"{prefix}upper"]]
    change, lower, upper = (written(changes[c].mask(rows["method"] == "none")) for c in changes)
    limits = [low and f"{low} to {high}" for low, high in zip(lower, upper, strict=True)]
    return [written(rows[name]), change, limits]


def _coefficients(result: Findings, score: str) -> list[Section]:
    rows = of_model(result.coefficients, score)
    table = rows[["method", "term", "estimate", "standard_error"]]
    blocks: list[Any] = [
        "Fitted to all rows. The new log-odds are intercept + slope \u00d7 the score's log-odds; "
        "the intercept method keeps the slope at 1. Platt's method softens the outcomes a little, "
        "so its slope is not quite calibration_slope.",
        Grid.of(table.assign(**{"95% interval": intervals(rows)}), ["term"]),
    ]
    return [Section(f"Coefficients for recalibrating {score}", blocks)] if len(rows) else []


TOPIC = Topic(
    analysis=ANALYSIS,
    sentences=_sentences,
    sections=_sections,
    methods=lambda _: ["Methods of recalibration were compared by five-fold cross-validation."],
)

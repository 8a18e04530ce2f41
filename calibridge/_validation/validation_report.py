"""A cross-check in words and tables."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from calibridge._report.document import Figure, Grid, Section, listing
from calibridge._validation.judging import UNDEFINED

if TYPE_CHECKING:
    from calibridge._validation.validation_result import ValidationResult

_UNJUDGED = {
    "no_reference": "where R has no trustworthy answer",
    "r_error": "where R raised an error",
    "crash": "where R crashed",
    "timeout": "where R ran out of time",
    "skipped": "skipped",
}


def brief(result: ValidationResult) -> list[Section]:
    return [_checks(result), *_details(result), _finding(result)]


def full(result: ValidationResult) -> list[Section]:
    return [_finding(result), *_details(result), _checks(result), _record(result)]


def _finding(result: ValidationResult) -> Section:
    counts, versions = result.counts, result.settings.versions
    compared = counts["pass"] + counts["mismatch"]
    verdict = "agree on" if result.passed else f"DISAGREE on {counts['mismatch']} of"
    what = f"{compared} quantit{'y' if compared == 1 else 'ies'}"
    words = f"Python and R {versions['R']} {verdict} {what} that could be compared."
    if others := [f"{counts[status]} {why}" for status, why in _UNJUDGED.items() if counts[status]]:
        words += f" Neither a pass nor a mismatch: {listing(others)}."
    return Section("Finding", [words])


def _labels(result: ValidationResult, rows: pd.DataFrame) -> pd.Series:
    if len(result.settings.score) == 1:
        return rows["quantity"]
    return (rows["score"] + ": ").where(rows["score"] != "", "") + rows["quantity"]


def _checks(result: ValidationResult) -> Section:
    rows = result.checks.copy()
    # A function that is not defined takes one line at the end, whatever its number of checks.
    undefined = rows["detail"] == UNDEFINED
    rows.loc[undefined, "quantity"] = rows["quantity"].str.partition(" (")[0]
    rows = pd.concat(
        [rows[~undefined], rows[undefined].assign(score="").drop_duplicates("quantity")]
    )
    sizes = rows[["gap", "tolerance"]].map(lambda size: "-" if pd.isna(size) else f"{size:.1e}")
    table = pd.concat([_labels(result, rows), sizes, rows["status"]], axis=1)
    table.columns = pd.Index(["quantity", "largest gap", "tolerance", "status"])
    return Section("Checks", [Grid.of(table, ["status"])])


def _details(result: ValidationResult) -> list[Section]:
    rows = result.checks.assign(label=_labels(result, result.checks))
    wrong = rows[(rows["status"] == "mismatch") & (rows["worst"] != "")]
    blocks: list[Any] = [
        f"{row.label}: {row.worst}, is {row.python!r} in Python and {row.r!r} in R."
        for row in wrong.itertuples()
    ]
    explained = rows[(rows["detail"] != "") & (rows["status"] != "opinion")]
    for detail, same in explained.groupby("detail", sort=False):
        names = same["label"] if len(same) < 4 else same["quantity"].str.partition(" (")[0].unique()
        blocks.append(f"{', '.join(names)}: {detail}")
    return [Section("Details", blocks)] if blocks else []


def _record(result: ValidationResult) -> Section:
    settings = result.settings
    facts = {
        "Data": f"{settings.rows:,} rows of {listing([settings.outcome, *settings.score])}",
        "SHA-256 of the data": settings.data_sha256,
        "R code": listing(settings.r_source) if settings.r_source else "the bundled reference",
        **{f"SHA-256 of {path}": digest for path, digest in settings.r_source.items()},
        "Density form": settings.density,
        **settings.versions,
    }
    table = pd.DataFrame(facts.items(), columns=["item", "value"])
    return Section("For the record", [Grid.of(table, ["value"])])


def main_figure(result: ValidationResult) -> Figure:
    from calibridge.plots._gaps import gaps_to_r

    rows = result.checks[result.checks["status"].isin(["pass", "mismatch"])]
    draw = partial(gaps_to_r, rows.assign(quantity=_labels(result, rows)))
    return Figure("Each quantity's gap against its tolerance", [draw], (7, 1 + 0.2 * len(rows)))

"""A cross-check in words and tables."""

from __future__ import annotations

from collections import Counter
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from calibridge._report.document import Figure, Grid, Section, listing
from calibridge._rows.checks import count
from calibridge._validation.hunt import GENERATED, TALLIES
from calibridge._validation.judging import UNDEFINED
from calibridge._validation.outcome import COMPARED, INCOMPLETE

if TYPE_CHECKING:
    from calibridge._validation.validation_result import ValidationResult

_HEADLINES = {"passed": "Passed.", "failed": "FAILED.", "incomplete": "INCOMPLETE."}
_UNMADE = {
    "r_error": "where R raised an error",
    "crash": "where R crashed",
    "timeout": "where R ran out of time",
    "not_compared": "with nothing to compare",
}
_EXCUSED = {"no_reference": "where R has no trustworthy answer", "skipped": "skipped"}


def brief(result: ValidationResult) -> list[Section]:
    return [_checks(result), *_details(result), *_cases(result), _finding(result)]


def full(result: ValidationResult) -> list[Section]:
    return [_finding(result), *_details(result), *_cases(result), _checks(result), _record(result)]


def _finding(result: ValidationResult) -> Section:
    rows = result.checks
    counts = Counter(rows["status"][rows["detail"] != UNDEFINED])
    compared = counts["pass"] + counts["mismatch"]
    sides = f"Python and R {result.settings.versions['R']}"
    words = [_HEADLINES[result.verdict]]
    if counts["mismatch"]:
        words += [f"{sides} DISAGREE on {counts['mismatch']} of {count(compared, 'comparison')}."]
    elif compared:
        words += [f"{sides} agree on the {count(compared, 'comparison')} made."]
    else:
        words += ["Nothing was compared."]
    if counts["python_error"]:
        words += [f"Python raised an exception in {count(counts['python_error'], 'check')}."]
    if unmade := sum(counts[status] for status in INCOMPLETE):
        causes = listing(f"{counts[name]} {why}" for name, why in _UNMADE.items() if counts[name])
        words += [f"{count(unmade, 'comparison')} could not be made: {causes}."]
    if others := [f"{counts[status]} {why}" for status, why in _EXCUSED.items() if counts[status]]:
        words += [f"Neither a pass nor a mismatch: {listing(others)}."]
    if (cases := result.cases) is not None:
        made, tried = (cases["agreed"] + cases["differed"]).sum(), cases["cases"].sum()
        words += [f"Both sides answered in {made:,} of {count(tried, 'run')} on generated cases."]
    blocks: list[Any] = [" ".join(words)]
    if result.unchecked:
        blocks.append(
            f"Not checked: {', '.join(result.unchecked)}. The sources define "
            f"{'these' if result.unchecked[1:] else 'this'}, but no comparison was made by a "
            "direct call. Name a call in pairs (--pair) to check it."
        )
    return Section("Finding", blocks)


def _labels(result: ValidationResult, rows: pd.DataFrame) -> pd.Series:
    is_generated = rows["score"] == GENERATED
    names = rows["quantity"].str.split().str.join(" ")
    names = names.mask(is_generated, names + f" ({GENERATED})")
    if len(result.settings.score) == 1:
        return names
    return (rows["score"] + ": ").where((rows["score"] != "") & ~is_generated, "") + names


def _cases(result: ValidationResult) -> list[Section]:
    if (cases := result.cases) is None:
        return []
    table = cases[["quantity", "cases", *TALLIES]].rename(columns=lambda n: n.replace("_", " "))
    refusals = [
        f"{row['quantity']} was not compared on some cases, most often because of this: "
        f"{row['commonest_refusal']}"
        for row in cases[cases["commonest_refusal"] != ""].to_dict("records")
    ]
    sections = [Section("Generated cases", [Grid.of(table), *refusals])]
    hunted = result.checks[result.checks["score"] == GENERATED].set_index("quantity")
    for row in cases[cases["rows"] > 0].to_dict("records"):
        found = hunted.loc[row["quantity"]]
        said = _both_values(found) if found.worst else found.detail
        what = "Smallest difference found" if row["differed"] else "An input on which R was lost"
        # A statement to a paragraph, so that lines are folded only within brackets.
        blocks = [f"On these {row['rows']} rows: {said}", "# In R", *row["r_input"].splitlines()]
        blocks += ["# In Python, after import numpy as np", *row["python_input"].splitlines()]
        sections.append(Section(f"{what}: {row['quantity']}", blocks))
    return sections


def _checks(result: ValidationResult) -> Section:
    rows = result.checks.copy()
    # A function that is not defined takes one line at the end, whatever its number of checks.
    undefined = rows["detail"] == UNDEFINED
    rows.loc[undefined, "quantity"] = rows["quantity"].str.partition(" (")[0]
    last = rows[undefined].assign(score="").drop_duplicates("quantity")
    rows = pd.concat([rows[~undefined], last])
    sizes = rows[["gap", "tolerance"]].map(lambda size: "-" if pd.isna(size) else f"{size:.1e}")
    table = pd.concat([_labels(result, rows), sizes, rows["status"]], axis=1)
    table.columns = pd.Index(["quantity", "largest gap", "tolerance", "status"])
    return Section("Checks", [Grid.of(table, ["status"])])


def _both_values(row: Any) -> str:
    place = row.worst + "," * ("," in row.worst)
    return f"{place} is {float(row.python)!r} in Python and {float(row.r)!r} in R."


def _details(result: ValidationResult) -> list[Section]:
    rows = result.checks.assign(label=_labels(result, result.checks))
    wrong = rows[(rows["status"] == "mismatch") & (rows["worst"] != "")]
    blocks: list[Any] = [f"{row.label}: {_both_values(row)}" for row in wrong.itertuples()]
    explained = rows[(rows["detail"] != "") & (rows["status"] != "opinion")]
    for detail, same in explained.groupby("detail", sort=False):
        names = same["label"] if len(same) < 4 else _without_variants(result, same)
        blocks.append(f"{', '.join(names)}: {detail}")
    return [Section("Details", blocks)] if blocks else []


def _without_variants(result: ValidationResult, rows: pd.DataFrame) -> Any:
    names = rows["quantity"]
    return names.where(names.isin(result.settings.pairs), names.str.partition(" (")[0]).unique()


def _record(result: ValidationResult) -> Section:
    settings = result.settings
    without_sources = "the pairs alone" if settings.pairs else "the bundled reference"
    facts = {
        "Data": f"{settings.rows:,} rows of {listing([settings.outcome, *settings.score])}",
        "SHA-256 of the data": settings.data_sha256,
        "R code": ", ".join(settings.r_source) or without_sources,
        **{f"SHA-256 of {path}": digest for path, digest in settings.r_source.items()},
        **({"R packages attached": listing(settings.r_library)} if settings.r_library else {}),
        **{f"Python side of {code}": name for code, name in settings.pairs.items()},
        "Density form": settings.density,
        **settings.versions,
    }
    table = pd.DataFrame(facts.items(), columns=["item", "value"])
    return Section("For the record", [Grid.of(table, ["value"])])


def main_figure(result: ValidationResult) -> Figure:
    from calibridge.plots._gaps import gaps_to_r

    rows = result.checks[result.checks["status"].isin(COMPARED)]
    draw = partial(gaps_to_r, rows.assign(quantity=_labels(result, rows)))
    return Figure("Each quantity's gap against its tolerance", [draw], (7, 1 + 0.2 * len(rows)))

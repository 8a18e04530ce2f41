"""A cross-check in words and tables."""

from collections import Counter
from functools import partial
from typing import Any

import pandas as pd

from calibridge._report.document import Code, Figure, Grid, Section, listing
from calibridge._rows.checks import count
from calibridge._validation.findings import Findings, ValidationSettings
from calibridge._validation.hunt import GENERATED, TALLIES
from calibridge._validation.judging import UNDEFINED
from calibridge._validation.outcome import COMPARED, FAILED, INCOMPLETE
from calibridge._validation.privacy import WITHHELD

_HEADLINES = {"passed": "Passed.", "failed": "FAILED.", "incomplete": "INCOMPLETE."}
_UNMADE = {
    "r_error": "where R raised an error",
    "crash": "where R crashed",
    "timeout": "where R ran out of time",
    "not_compared": "with nothing to compare",
    "not_recorded": "that the record does not answer",
}
_SHOWN = {
    "mismatch": "Smallest difference found",
    "python_error": "Smallest input that Python fails on",
}
_CASE_WITHHELD = (
    "The case has values of your rows, so it is only in result.cases. "
    "record_rows=True (--record-rows) shows it here."
)
_VALUES_WITHHELD = (
    "Values that may point to one of your rows are only in result.checks. "
    "record_rows=True (--record-rows) shows them here."
)
_EXCUSED = {"no_reference": "where R has no trustworthy answer", "skipped": "skipped"}


def brief(result: Findings) -> list[Section]:
    result = result._shared()
    return [_checks(result), *_details(result), *_cases(result), _finding(result)]


def full(result: Findings) -> list[Section]:
    result = result._shared()
    evidence = [*_details(result), *_cases(result), _checks(result)]
    return [_finding(result), *evidence, *_pairs(result), _record(result)]


def in_one_line(result: Findings) -> str:
    """What a failed ``assert`` shows. pytest cuts it short, so the first fault comes first."""
    rows = result._shared().checks
    rows = rows.assign(label=_labels(result, rows))
    faults = pd.concat([rows[rows["status"].isin(kind)] for kind in (FAILED, INCOMPLETE)])
    said = [f"{row.label}: {_what_happened(row)}" for row in faults.head(3).itertuples()]
    said += [f"And {len(faults) - 3:,} more."] * (len(faults) > 3)
    agreed = [f"{count(result.counts['pass'], 'comparison')} agreed."]
    return f"<{_HEADLINES[result.verdict]} {' '.join(said or agreed)}>"


def _what_happened(row: Any) -> str:
    has_values = row.worst and row.status == "mismatch"
    return f"{_both_values(row)} {row.detail}".strip() if has_values else row.detail


def _finding(result: Findings) -> Section:
    rows = result.checks
    counts = Counter(rows["status"][rows["detail"] != UNDEFINED])
    compared = counts["pass"] + counts["mismatch"]
    sides = f"Python and R {result.settings.versions['R']}"
    words = [_HEADLINES[result.verdict]]
    if counts["mismatch"]:
        words += [f"{sides} DISAGREE on {counts['mismatch']} of {count(compared, 'comparison')}."]
    elif compared:
        words += [f"{sides} agree on the {count(compared, 'comparison')} made."]
    elif not counts["python_error"]:
        words += ["Nothing was compared."]
    if counts["python_error"]:
        words += [f"Python raised an exception in {count(counts['python_error'], 'check')}."]
    if unmade := sum(counts[status] for status in INCOMPLETE):
        causes = listing(f"{counts[name]} {why}" for name, why in _UNMADE.items() if counts[name])
        words += [f"{count(unmade, 'comparison')} could not be made: {causes}."]
    if others := [f"{counts[status]} {why}" for status, why in _EXCUSED.items() if counts[status]]:
        words += [f"Neither a pass nor a mismatch: {listing(others)}."]
    if excused := len(_excused(rows)):
        words += [f"{count(excused, 'comparison')} passed only by an allowance for round-off."]
    blocks: list[Any] = [" ".join(words), *_of_cases(result.cases), *_of_record(result.settings)]
    if result.unchecked:
        blocks.append(
            f"Not checked: {', '.join(result.unchecked)}. The sources define "
            f"{'these' if result.unchecked[1:] else 'this'}, but no comparison was made by a "
            "direct call." + " Name a call in pairs (--pair) to check it." * result.passed
        )
    return Section("Finding", blocks)


def _excused(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[(rows["round_off"] > 0) & (rows["status"] == "pass")]


def _of_cases(cases: pd.DataFrame | None) -> list[str]:
    if cases is None:
        return []
    total = cases.sum(numeric_only=True)
    failed, both = total["python_failed"], total["both_refused"]
    others = {
        "Python raised where R answers in {:,}, which fails": failed,
        "Python refused, as it may, in {:,}": total["python_refused"] - failed - both,
        "only R refused in {:,}": total["r_refused"],
        "both refused in {:,}": both,
        "there was nothing to compare in {:,}": total["undefined"],
        "R's answer was lacking in {:,}": total["lost"],
    }
    made, tried = total["agreed"] + total["differed"], count(total["cases"], "run")
    first = f"Both sides answered in {made:,} of {tried} on generated cases"
    return ["; ".join([first, *(words.format(n) for words, n in others.items() if n)]) + "."]


def _of_record(settings: ValidationSettings) -> list[str]:
    if settings.replay is not None:
        said = [f"R was not run: its answers are from {settings.replay}."]
        if settings.not_replayed:
            said += [f"Recorded, but not among this run's pairs: {listing(settings.not_replayed)}."]
        return said
    if settings.record is None:
        return []
    if settings.record_sha256 is None:
        return [f"{settings.record} is left as it was, since this run did not pass."]
    said = [f"R's answers are recorded in {settings.record}."]
    if settings.record_rows:
        said += ["They can show your rows, so guard it as you do the data."]
    return said


def _labels(result: Findings, rows: pd.DataFrame) -> pd.Series:
    is_generated = rows["score"] == GENERATED
    names = rows["quantity"].str.split().str.join(" ")
    names = names.mask(is_generated, names + f" ({GENERATED})")
    if len(result.settings.score) < 2:
        return names
    return (rows["score"] + ": ").where((rows["score"] != "") & ~is_generated, "") + names


def _cases(result: Findings) -> list[Section]:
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
        what = _SHOWN.get(found.status, "An input on which R was lost")
        blocks: list[Any] = [
            f"On {count(row['rows'], 'row')}: {_what_happened(found)}",
            Code(["# In R", *row["r_input"].split("\n")]),
            Code(["# In Python, with np and pd imported", *row["python_input"].split("\n")]),
        ]
        if not row["r_input"]:
            blocks[1:] = [_CASE_WITHHELD]
        if result.settings.replay is not None:
            blocks.insert(1, "A run with R, in place of this replay, would shrink the case.")
        sections.append(Section(f"{what}: {row['quantity']}", blocks))
    return sections


def _checks(result: Findings) -> Section:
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
    if pd.isna(row.python) and pd.isna(row.r):
        return f"{place} has a gap of {row.gap:.1e}. Its values are withheld."
    return f"{place} is {float(row.python)!r} in Python and {float(row.r)!r} in R."


def _details(result: Findings) -> list[Section]:
    rows = result.checks.assign(label=_labels(result, result.checks))
    has_values = (rows["status"] == "mismatch") & (rows["worst"] != "")
    blocks: list[Any] = [f"{r.label}: {_what_happened(r)}" for r in rows[has_values].itertuples()]
    explained = rows[~has_values & (rows["detail"] != "") & (rows["status"] != "opinion")]
    for detail, same in explained.groupby("detail", sort=False):
        names = same["label"] if len(same) < 4 else _without_variants(result, same)
        blocks.append(f"{', '.join(names)}: {detail}")
    blocks += [
        f"{row.label}: tiny values differ by up to {row.round_off:.1e}. That passes as round-off, "
        "since nudging the inputs in their last digits moves them about as much."
        for row in _excused(rows).itertuples()
    ]
    if any(WITHHELD in block or "are withheld" in block for block in blocks):
        blocks.append(_VALUES_WITHHELD)
    return [Section("Details", blocks)] if blocks else []


def _without_variants(result: Findings, rows: pd.DataFrame) -> Any:
    names = rows["quantity"]
    of_pairs = [terms["name"] for terms in result.settings.pair_terms.values()]
    return names.where(names.isin(of_pairs), names.str.partition(" (")[0]).unique()


def _pairs(result: Findings) -> list[Section]:
    settings = result.settings
    rows = [
        {
            "name": "" if terms["name"] == code else terms["name"],
            "R": code,
            "Python": settings.pairs[code],
            "tolerance": _tolerances(terms, result.checks),
            "gaps": "relative" if terms["is_relative"] else "absolute up to 1",
            "may refuse": {True: "yes", False: "no"}.get(terms["may_refuse"], terms["may_refuse"]),
            "options": _options(terms),
        }
        for code, terms in settings.pair_terms.items()
    ]
    table = pd.DataFrame(rows).loc[:, lambda table: (table != "").any()]
    return [Section("Pairs", [Grid.of(table, list(table))])] if rows else []


def _tolerances(terms: dict[str, Any], checks: pd.DataFrame) -> str:
    """A fit that iterates has its own default, which only its check shows."""
    by_column = terms["tolerance_by_column"]
    met = set(checks["tolerance"][checks["quantity"] == terms["name"]]) - {0, *by_column.values()}
    named = [f"{size:g} for {name}" for name, size in by_column.items()]
    return ", ".join([f"{max(met, default=terms['tolerance']):g}", *named])


def _options(terms: dict[str, Any]) -> str:
    options = {
        "fields": ", ".join(f"{theirs} = {ours}" for theirs, ours in terms["fields"].items()),
        "keys": ", ".join(terms["keys"]),
        "ordered": terms["ordered"] and "yes",
        "min_rows": terms["min_rows"],
    }
    return "; ".join(f"{name}: {value}" for name, value in options.items() if value)


def _record(result: Findings) -> Section:
    settings = result.settings
    without_sources = "the pairs alone" if settings.pairs else "the bundled reference"
    named = [] if settings.outcome is None else [settings.outcome, *settings.score]
    facts = {
        "Data": settings.rows
        and count(settings.rows, "row") + (f" of {listing(named)}" if named else ""),
        **{f"SHA-256 of {path}": digest for path, digest in settings.data_file.items()},
        "SHA-256 of the outcomes and scores, as read": named and settings.data_sha256,
        "SHA-256 of the whole table, as read": settings.table_sha256,
        **{f"SHA-256 of the input {name}, as read": key for name, key in settings.inputs.items()},
        "Generated cases": settings.cases and f"{settings.cases:,}",
        "R code": ", ".join(settings.r_source) or without_sources,
        **{f"SHA-256 of {path}": digest for path, digest in settings.r_source.items()},
        "Files that the R code read": ", ".join(settings.r_files),
        **{f"SHA-256 of {path}": digest for path, digest in settings.r_files.items()},
        "R packages attached": ", ".join(settings.r_library),
        "Python code": ", ".join(settings.python_source),
        **{f"SHA-256 of {path}": digest for path, digest in settings.python_source.items()},
        f"SHA-256 of the record {settings.record or settings.replay}": settings.record_sha256,
        "Density form": named and settings.density,
        **settings.versions,
    }
    table = pd.DataFrame([fact for fact in facts.items() if fact[1]], columns=["item", "value"])
    return Section("For the record", [Grid.of(table, ["value"])])


def main_figure(result: Findings) -> Figure:
    from calibridge.plots._gaps import gaps_to_r

    rows = result.checks[result.checks["status"].isin(COMPARED)]
    draw = partial(gaps_to_r, rows.assign(quantity=_labels(result, rows)))
    return Figure("Each quantity's gap against its tolerance", [draw], (7, 1 + 0.2 * len(rows)))

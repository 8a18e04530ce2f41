"""Where along its features a model is wrong, in words."""

from collections import defaultdict
from typing import Any

from calibridge._findings.features import ANALYSIS
from calibridge._findings.findings import Findings, of_model
from calibridge._inference.paired import ALPHA
from calibridge._report.document import Figure, Grid, Section, intervals, listing, p_text
from calibridge._words.commands import fit_command, flagged_features
from calibridge._words.figures import drawn
from calibridge._words.phrases import (
    model_name,
    p_phrase,
    rates_text,
    share_text,
    some_of,
    told_first,
)
from calibridge._words.topic import Topic

_MOST_TOLD, _MOST_DRAWN, _MOST_LISTED = 3, 6, 10


def _sentences(result: Findings, score: str) -> list[str]:
    rows, name = of_model(result.features, score), model_name(score)
    off, is_tested = rows[rows["holm_p"] < ALPHA], rows["holm_p"].notna()
    words = []
    if len(off):
        along = some_of(off["feature"], "features")
        words = [f"Beyond any fault of the whole model, {name} has faults along {along}."]
        words += map(_fault, off[:_MOST_TOLD].itertuples())
    elif is_tested.any():
        along = some_of(rows["feature"][is_tested], "features", "or")
        words = [
            f"No fault of its own is found along {along}, which does not prove that it has none."
        ]
    if not is_tested.all():
        words.append(
            f"It could not be tested along {some_of(rows['feature'][~is_tested], 'features', 'or')}"
            ": too few independent rows or clusters with like scores differ there and in outcome."
        )
        # These were not set against like scores, so the gap may be the whole model's.
        widest = rows[~is_tested & (rows["gap_lower"] > 0)].nlargest(1, "gap_lower")
        words += [f"Its widest gap there is with {_rates(row)}." for row in widest.itertuples()]
    return words + ["To mend that, fit a rule, with your table as FILE:"] * bool(
        _commands(result, score)
    )


def _commands(result: Findings, score: str) -> list[str]:
    """None for a class against the rest, which no rule corrects."""
    is_column = score in result.settings.score and not result.settings.classes
    return [fit_command(result, score, {})] if is_column and flagged_features(result, score) else []


def _rates(row: Any) -> str:
    return f"{row.segment} ({row.rows:,.0f} rows), where {rates_text(row)}"


def _fault(row: Any) -> str:
    # Where the whole model is off too, its scores are not what the segment was set against.
    is_plain = abs(row.recalibrated - row.expected) < abs(row.observed - row.recalibrated) / 4
    against = f", against {share_text(row.recalibrated)} in all rows with like scores"
    return f"It is off with {_rates(row)}{'' if is_plain else against} ({p_phrase(row.holm_p)})."


def _passed_over(result: Findings) -> list[str]:
    names = defaultdict(list)
    for name, why in result.settings.features_left_out.items():
        names[why].append(name)
    return [f"Passed over, since {why}: {some_of(own, 'features')}." for why, own in names.items()]


def _sections(result: Findings, on_page: bool) -> list[Section]:
    sections = []
    for score, rows in result.features.groupby("score", sort=False):
        texts = {"95% interval": intervals(rows), "p": list(map(p_text, rows["holm_p"]))}
        table = rows[["segment", "rows", "expected", "observed"]].assign(**texts)
        table["rows"] = rows["rows"].map("{:,.0f}".format, na_action="ignore")
        table.loc[rows["segment"] == "", "segment"] = rows["feature"].map("{}: untested".format)
        title = f"The worst segment of each feature, for {score}"
        if not on_page and len(table) > _MOST_LISTED:
            table, title = table[:_MOST_LISTED], f"{title}: {_MOST_LISTED} of {len(table):,}"
        blocks: list[Any] = [
            Grid.of(table),
            "Expected is the mean score. p sets a segment against the other rows with like scores, "
            "so a fault of the whole model does not count. It and the intervals allow for the "
            "search of all segments of all features.",
        ]
        if on_page:
            # If none is flagged, the worst shows how little there is to see.
            shown = rows["feature"][: min(max((rows["holm_p"] < ALPHA).sum(), 1), _MOST_DRAWN)]
            for name in shown:
                draw = drawn("feature", result, feature=name, score=str(score))
                blocks.append(Figure(f"{score} along {name}", [draw], (7.4, 3.6)))
        sections.append(Section(title, blocks))
    return sections


def _place(result: Findings, names: list[str]) -> str:
    segments = [f"with {name}" for name in names[:_MOST_TOLD]]
    return listing(segments + ["in other segments"] * (result.passed or len(names) > _MOST_TOLD))


def _methods(result: Findings) -> list[str]:
    if result.features.empty:
        return []
    scanned = some_of(result.features["feature"].unique(), "variables")
    return [
        f"Segments of {scanned} were searched for miscalibration by Mantel-Haenszel tests within "
        "strata of predicted risk, with Hunter's bound for the search."
    ]


TOPIC = Topic(
    analysis=ANALYSIS,
    places={"segment": _place},
    sentences=_sentences,
    commands=_commands,
    remarks=_passed_over,
    sections=_sections,
    methods=_methods,
    told_parts=lambda parts: told_first(parts.features["score"][parts.features["holm_p"] < ALPHA]),
)

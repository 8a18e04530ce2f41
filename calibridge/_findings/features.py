"""Where along its features a model is wrong."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from calibridge._findings.analysis import Analysis
from calibridge._findings.findings import Findings, Part, overall
from calibridge._findings.gate import is_shown
from calibridge._findings.judging import Judged, are_certain, level, with_parts
from calibridge._findings.study import Scanned, Study
from calibridge._inference.paired import ALPHA, holm
from calibridge._inference.scan import most_deviant, rates
from calibridge._numerics.arrays import Flags
from calibridge._rows.strata import Tally
from calibridge._tables.segments import Cells, distinct, mention_passed_over

_COLUMNS = [
    *("score", "feature", "p_value", "holm_p", "segment", "rows", "observed", "expected"),
    *("lower", "upper", "recalibrated", "gap_lower", "gap_segment"),
]


def _measure(study: Study, found: Findings) -> Findings:
    # By Bonferroni's inequality, the limits of all features of all models hold together.
    alpha = ALPHA / len(found.settings.feature) / len(study.overall)
    rows, points, passed_over, parts = [], {}, {}, {}
    for name, scanned in study.features():
        if isinstance(scanned, str):
            passed_over[name] = scanned
            mention_passed_over(name, scanned)
            continue
        cells = scanned.cells
        for score, (strata, codes) in scanned.rows.items():
            sizes = np.bincount(codes, strata.rows.design.frequencies, len(cells.sizes))
            tally = Tally.of(strata, codes)
            searched = _searched(tally, cells)
            row, points[score, name] = _scanned(tally, cells, searched, sizes, alpha)
            rows.append({"score": score, "feature": name} | row)
            if found.settings._has_margin and len(searched):
                parts[score, name] = _part(study, score, scanned, tally, searched)
    settings = replace(found.settings, features_left_out=passed_over)
    found = with_points(replace(found, settings=settings, features=_worst_first(rows)), points)
    return with_parts(found, _news(found, parts))


def with_points(found: Findings, points: dict[tuple[str, str], pd.DataFrame]) -> Findings:
    """Those of each score's figure along each feature."""
    if not points:
        return found
    keys = ["score", "feature"]
    return found._with_drawn(features=pd.concat(points, names=keys).reset_index(keys))


def _worst_first(rows: list[dict[str, Any]]) -> pd.DataFrame:
    table = pd.DataFrame(rows, columns=[*_COLUMNS, "deviate"]).astype({"gap_lower": float})
    table = table.assign(holm_p=holm(table["p_value"]), model=pd.factorize(table["score"])[0])
    table = table.sort_values(["model", "p_value", "deviate"], ascending=[True, True, False])
    return table[_COLUMNS].reset_index(drop=True)


def _searched(tally: Tally, cells: Cells) -> Flags:
    searched = distinct(np.vstack([segments := cells.segments(), cells.opposite(segments)]))
    return searched[tally.can_test(searched)]


def _scanned(
    tally: Tally, cells: Cells, searched: Flags, sizes: np.ndarray, alpha: float
) -> tuple[dict[str, Any], pd.DataFrame]:
    """One row of the table, and the points of its figure."""
    p_value, deviate, segment = most_deviant(tally, cells.families())
    found = rates(tally, searched, alpha / max(len(searched), 1))
    shown_gaps = np.maximum(found["lower"] - found["expected"], found["expected"] - found["upper"])
    row: dict[str, Any] = {"p_value": p_value, "deviate": deviate, "segment": "", "gap_segment": ""}
    row["gap_lower"], chosen = shown_gaps.max(initial=0), None
    if row["gap_lower"]:
        chosen = shown_gaps.argmax()
        row["gap_segment"] = cells.words(searched[chosen])
    if not np.isnan(p_value):
        # The test cannot tell a segment from its opposite. The scores must be wrong in the one
        # that is named, but a gap in most of the rows is rather the whole model's.
        is_either = (searched == segment).all(1) | (searched == cells.opposite(segment)).all(1)
        apartness = shown_gaps.clip(0) / np.sqrt(searched @ sizes)
        chosen = np.lexsort([abs(found["observed"] - found["expected"]), apartness, is_either])[-1]
    if chosen is not None:
        segment = searched[chosen]
        row |= {"segment": cells.words(segment), "rows": float(segment @ sizes)}
        row |= {name: values[chosen] for name, values in found.items()}
    labels, bins = cells.bins(segment)
    marks = {"label": labels, "in_segment": (bins & segment).any(axis=1)}
    marks["is_joined"] = cells.is_ordered & ~bins[:, -1]
    return row, pd.DataFrame(marks | rates(tally, bins, ALPHA))


def _part(study: Study, score: str, scanned: Scanned, tally: Tally, searched: Flags) -> Part:
    settings, cells, (strata, codes) = study.settings, scanned.cells, scanned.rows[score]
    alpha, members = level(settings) / len(settings.feature) / len(searched), searched
    if (certain := are_certain(settings, study.overall[score], strata.rows.scores)).any():
        # They get a further cell, which is in no segment.
        codes = np.where(certain, len(cells.sizes), codes)
        tally, members = Tally.of(strata, codes), np.pad(searched, [(0, 0), (0, 1)])
    sizes = np.bincount(codes, strata.rows.design.frequencies, members.shape[1])
    members = members[members @ sizes > 0]
    found = rates(tally, members, alpha, settings._margin)
    judged = Judged.of(settings, study.overall[score], found | {"rows": members @ sizes})
    name = cells.words(members[judged.worst, : len(cells.sizes)])
    return judged.part(judged.worst, "segment", score, name)


def _news(found: Findings, parts: dict[tuple[str, str], Part]) -> Iterator[Part]:
    """A model that is off on all rows is off in most segments, which blames no feature."""
    tests = overall(found.tests)
    shown = set(tests["score"][is_shown(found.settings, tests)])
    for row in found.features.itertuples():
        is_news = row.holm_p < ALPHA or row.score in shown
        if is_news and (row.score, row.feature) in parts:
            yield parts[row.score, row.feature]


ANALYSIS = Analysis(
    tables=("features",),
    is_asked=lambda asked: bool(asked.feature),
    measure=_measure,
)

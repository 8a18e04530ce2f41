"""A model with few score values, value by value: the table, its sentence and its section."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import betainc

from calibridge._diagnosis.phrases import some_of
from calibridge._inference.paired import ALPHA, holm
from calibridge._metrics.smooth_curve import SmoothCurve
from calibridge._numerics.binomial import binomial_interval
from calibridge._report.document import Grid, Section, intervals, p_text
from calibridge._rows.rows import Rows
from calibridge._rows.units import product

if TYPE_CHECKING:
    from calibridge._diagnosis.diagnosis import Diagnosis

_MOST_UNFOLDED = 25


def grade_table(score: str, cohort: Rows, curve: SmoothCurve) -> pd.DataFrame:
    """The curve's buckets are the grades. The test is the one that the exact interval inverts."""
    grades, bootstrap = curve.buckets, curve.bootstrap
    values, held = grades.scores, grades.holding(cohort.scores)
    seen = product((values[held] == cohort.scores).astype(float), cohort.design.frequencies)
    cases = bootstrap.cases(np.arange(len(grades))) / bootstrap.korn_graubard(ALPHA / 2)
    events = (grades.events * (cases / grades.rows)).clip(max=cases)
    observed, lower, upper = binomial_interval(events, cases, 1 - ALPHA, "exact")
    tails = [
        np.where(count > 0, betainc(count.clip(1e-300), cases - count + 1, chance), 1)
        for count, chance in [(events, values), (cases - events, 1 - values)]
    ]
    p_values = (2 * np.minimum(*tails)).clip(max=1)
    counts = {"rows": np.bincount(held, seen), "events": np.bincount(held, seen * cohort.outcomes)}
    rates = {"observed": observed, "lower": lower, "upper": upper}
    tests = {"p_value": p_values, "holm_p": holm(p_values)}
    return pd.DataFrame({"score": score, "value": values} | counts | rates | tests)


def grade_faults(result: Diagnosis, score: str) -> list[str]:
    """A clause that names the values which fail their own tests, if any do."""
    if result.grades is None:
        return []
    off = result.grades[(result.grades["score"] == score) & (result.grades["holm_p"] < ALPHA)]
    is_low = off["observed"] > off["value"]
    ways = [
        f"scores of {some_of([f'{value:.4g}' for value in values], 'values')} are too {way}"
        for way, values in [("low", off["value"][is_low]), ("high", off["value"][~is_low])]
        if len(values)
    ]
    return [", and ".join(ways)] if ways else []


def grade_sections(result: Diagnosis, *, on_page: bool) -> list[Section]:
    if result.grades is None:
        return []
    sections = []
    for score, rows in result.grades.groupby("score", sort=False):
        counts = {name: rows[name].map("{:,.0f}".format) for name in ("rows", "events")}
        texts = {"95% interval": intervals(rows), "p": list(map(p_text, rows["holm_p"]))}
        texts["value"] = list(rows["value"].map("{:.6g}".format))
        table = rows[["value", "rows", "events", "observed"]].assign(**counts, **texts)
        blocks: list[Any] = [
            Grid.of(table),
            "Each interval is for its own value, and p is adjusted for their number. With so few "
            "values, smallest_margin takes the gap at each. ici smooths them, and may be far off.",
        ]
        if on_page or len(rows) <= _MOST_UNFOLDED:
            sections.append(Section(f"Each value of {score}", blocks, len(rows) > _MOST_UNFOLDED))
    return sections

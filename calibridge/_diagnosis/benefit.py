"""A diagnosis's net benefit: its table, and its section of the report."""

from __future__ import annotations

from functools import partial
from itertools import combinations, groupby
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from calibridge._decisions.net_benefit import benefit_over
from calibridge._metrics.coarse_rows import coarse_rows
from calibridge._metrics.sample import Sample
from calibridge._numerics.arrays import Flags, Floats
from calibridge._numerics.bins import quantiles
from calibridge._report.document import Figure, Grid, Section, intervals, listing

if TYPE_CHECKING:
    from calibridge._diagnosis.diagnosis import Diagnosis

_NONE, _ALL = "act on none", "act on all"
_MOST_THRESHOLDS, _MOST_MODELS = 50, 4


def benefit_table(samples: dict[str, Sample], *, pairs: bool) -> pd.DataFrame:
    """Each model's net benefit less that of acting on none, on all, and on each other model."""
    thresholds = _thresholds(samples)
    contrasts: list[tuple[str, str, Any]] = [
        (score, name, rival) for score in samples for name, rival in [(_NONE, 0.0), (_ALL, 1.0)]
    ]
    if pairs:
        contrasts += [(a, b, samples[b].cohort.scores) for a, b in combinations(samples, 2)]
    coarse = {score: coarse_rows(sample.cohort, thresholds) for score, sample in samples.items()}
    parts = []
    for score, name, rival in contrasts:
        rows = coarse[score] if isinstance(rival, float) else samples[score].cohort
        value, lower, upper = benefit_over(rows, rival, thresholds)
        keys = {"score": score, "less": name, "threshold": thresholds}
        parts.append(pd.DataFrame(keys | {"value": value, "lower": lower, "upper": upper}))
    return pd.concat(parts, ignore_index=True)


def _thresholds(samples: dict[str, Sample]) -> Floats:
    """Round steps up to where nearly no row is acted on, which is low when events are rare."""
    top = max(quantiles(sample.view, np.array([0.995]))[0] for sample in samples.values())
    top = min(max(top, 1e-9), 0.9)
    steps = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(top / _MOST_THRESHOLDS))
    step = steps[steps * _MOST_THRESHOLDS >= top][0]
    return (step * np.arange(1, np.ceil(top / step - 1e-9) + 1)).round(14)


def benefit_sections(result: Diagnosis) -> list[Section]:
    from calibridge import plots

    table, scores = result.net_benefit, result.settings.score[:_MOST_MODELS]
    curves = dict(iter(table.groupby(["score", "less"], sort=False)))
    thresholds, words = table["threshold"].unique(), []
    for score in scores:
        wins = np.all([curves[score, rival]["lower"] > 0 for rival in (_NONE, _ALL)], axis=0)
        loses = np.any([curves[score, rival]["upper"] < 0 for rival in (_NONE, _ALL)], axis=0)
        if wins.any():
            words.append(f"{score} is shown to beat both {_at(thresholds, wins)}.")
        else:
            words.append(f"{score} is nowhere shown to beat both.")
        if loses.any():
            words.append(f"It does worse than one of them {_at(thresholds, loses)}.")
    blocks: list[Any] = [
        "Acting when the score is at least a threshold of 20% says that one event caught is worth "
        "four false alarms. Net benefit is the events caught per row, less the false alarms at "
        "that rate of exchange. A score is of use where it beats both acting on all and acting on "
        "none. Each interval and statement is for one threshold, so choose yours from your costs "
        "and not from this figure.",
        " ".join(words),
        Figure("Decision curves", [partial(plots.net_benefit, result)], (6.6, 3.6)),
    ]
    rows = table[table["threshold"].isin(thresholds[4::5]) & table["score"].isin(scores)]
    shown = rows[["score", "less", "threshold", "value"]].assign(
        threshold=rows["threshold"].map(_percent), **{"95% paired interval": intervals(rows)}
    )
    return [
        Section("Is acting on the scores worth it?", blocks),
        Section("Differences in net benefit", [Grid.of(shown, ["less"])], folded=True),
    ]


def _percent(threshold: float) -> str:
    return np.format_float_positional(100 * threshold, 6, fractional=False, trim="-") + "%"


def _at(thresholds: Floats, chosen: Flags) -> str:
    pairs = zip(chosen, map(_percent, thresholds), strict=True)
    runs = [[text for _, text in run] for kept, run in groupby(pairs, lambda x: x[0]) if kept]
    spans = [run[0] if len(run) == 1 else f"{run[0]} to {run[-1]}" for run in runs]
    return f"at {'thresholds' if chosen.sum() > 1 else 'a threshold'} of {listing(spans)}"

"""A diagnosis's net benefit: its table, and its section of the report."""

from __future__ import annotations

from functools import partial
from itertools import combinations, groupby
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from calibridge._decisions.net_benefit import benefit_over
from calibridge._diagnosis.phrases import exact_percent
from calibridge._metrics.coarse_rows import coarse_rows
from calibridge._metrics.sample import Sample
from calibridge._numerics.arrays import Flags, Floats
from calibridge._numerics.bins import quantiles
from calibridge._report.document import Figure, Grid, Section, intervals, listing

if TYPE_CHECKING:
    from calibridge._diagnosis.diagnosis import Diagnosis

_NONE, _ALL = "act on none", "act on all"
_MOST_THRESHOLDS, _MOST_MODELS = 50, 4


def benefit_table(
    samples: dict[str, Sample], asked: tuple[float, ...], *, pairs: bool
) -> pd.DataFrame:
    """Each model's net benefit less that of acting on none, on all, and on each other model."""
    thresholds = np.union1d(_thresholds(samples), asked)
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

    blocks: list[Any] = [
        "Acting when the score is at least a threshold of 20% says that one event caught is worth "
        "four false alarms. Net benefit is the events caught per row, less the false alarms at "
        "that rate of exchange. A score is of use where it beats both acting on all and acting on "
        "none. Each interval and statement is for one threshold, so choose yours from your costs "
        "and not from this figure."
    ]
    table, settings, shown = result._decision_curves, result.settings, []
    for horizon, scores in settings._design.by_horizon(settings.score).items():
        rows = table[table["score"].isin(scores[:_MOST_MODELS])]
        words = [w for name, own in rows.groupby("score", sort=False) for w in _worth(name, own)]
        draw = partial(plots.net_benefit, result, horizon=horizon)
        blocks += [" ".join(words), Figure("Decision curves", [draw], (6.6, 3.6))]
        shown.append(rows[rows["threshold"].isin(rows["threshold"].unique()[4::5])])
    differences = Section("Differences in net benefit", [_grid(pd.concat(shown))], folded=True)
    worth = Section("Is acting on the scores worth it?", blocks)
    return [worth, *(threshold_sections(result) or [differences])]


def threshold_sections(result: Diagnosis) -> list[Section]:
    note = "Less acting on none, the value is the net benefit itself, in events per row."
    title, is_asked = "Net benefit at your thresholds", bool(result.settings.thresholds)
    return [Section(title, [_grid(result.net_benefit), note])] if is_asked else []


def _worth(score: object, rows: pd.DataFrame) -> list[str]:
    thresholds, rivals = (
        rows["threshold"].unique(),
        [rows[rows["less"] == r] for r in (_NONE, _ALL)],
    )
    wins = np.all([rival["lower"] > 0 for rival in rivals], axis=0)
    loses = np.any([rival["upper"] < 0 for rival in rivals], axis=0)
    if wins.any():
        words = [f"{score} is shown to beat both {_at(thresholds, wins)}."]
    else:
        words = [f"{score} is nowhere shown to beat both."]
    if loses.any():
        words.append(f"It does worse than one of them {_at(thresholds, loses)}.")
    return words


def _grid(rows: pd.DataFrame) -> Grid:
    texts = {
        "threshold": rows["threshold"].map(exact_percent),
        "95% paired interval": intervals(rows),
    }
    return Grid.of(rows[["score", "less", "threshold", "value"]].assign(**texts), ["less"])


def _at(thresholds: Floats, chosen: Flags) -> str:
    pairs = zip(chosen, map(exact_percent, thresholds), strict=True)
    runs = [[text for _, text in run] for kept, run in groupby(pairs, lambda x: x[0]) if kept]
    spans = [run[0] if len(run) == 1 else f"{run[0]} to {run[-1]}" for run in runs]
    return f"at {'thresholds' if chosen.sum() > 1 else 'a threshold'} of {listing(spans)}"

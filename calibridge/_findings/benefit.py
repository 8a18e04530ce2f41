"""The decision curves of a diagnosis (Vickers and Elkin, 2006)."""

from itertools import combinations

import numpy as np
import pandas as pd

from calibridge._decisions.net_benefit import benefits_over
from calibridge._findings.analysis import Analysis
from calibridge._findings.findings import Findings
from calibridge._findings.study import Study
from calibridge._findings.target import Samples
from calibridge._metrics.coarse_rows import coarse_rows
from calibridge._numerics.arrays import Floats
from calibridge._numerics.bins import quantiles

NONE, ALL = "act on none", "act on all"
_MOST_THRESHOLDS = 50


def _measure(study: Study, found: Findings) -> Findings:
    asked = study.settings.thresholds
    pairs = study.settings.n_resamples > 0 and not study.settings.stream
    tables = [_table(rivals, asked, pairs=pairs) for rivals in study.target.rivals(study.overall)]
    table = pd.concat(tables, ignore_index=True)
    if not asked:
        return found._with(net_benefit=table[:0] if study.ranks_only else table)
    chosen = table[table["threshold"].isin(asked)].reset_index(drop=True)
    return found._with(net_benefit=chosen)._with_drawn(net_benefit=table)


def decision_curves(found: Findings) -> pd.DataFrame:
    """Over the whole range, also if ``net_benefit`` has the user's thresholds alone."""
    return found._drawn.get("net_benefit", found.net_benefit)


def _table(samples: Samples, asked: tuple[float, ...], *, pairs: bool) -> pd.DataFrame:
    """Each model's net benefit less that of acting on none, on all, and on each other model."""
    thresholds = np.union1d(_thresholds(samples), asked)
    found: dict[tuple[str, str], Floats] = {}
    for score, sample in samples.items():
        curves = benefits_over(coarse_rows(sample.cohort, thresholds), [0.0, 1.0], thresholds)
        found |= dict(zip([(score, NONE), (score, ALL)], curves, strict=True))
    for a, b in combinations(samples if pairs else (), 2):
        (found[a, b],) = benefits_over(samples[a].cohort, samples[b].cohort.scores, thresholds)
    parts = []
    for (score, name), (value, lower, upper) in found.items():
        keys = {"score": score, "less": name, "threshold": thresholds}
        parts.append(pd.DataFrame(keys | {"value": value, "lower": lower, "upper": upper}))
    return pd.concat(parts, ignore_index=True)


def _thresholds(samples: Samples) -> Floats:
    """Round steps up to where nearly no row is acted on, which is low when events are rare."""
    top = max(quantiles(sample.view, np.array([0.995]))[0] for sample in samples.values())
    top = min(max(top, 1e-9), 0.9)
    steps = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(top / _MOST_THRESHOLDS))
    step = steps[steps * _MOST_THRESHOLDS >= top][0]
    return (step * np.arange(1, np.ceil(top / step - 1e-9) + 1)).round(14)


ANALYSIS = Analysis(tables=("net_benefit",), takes_ranks=True, measure=_measure)

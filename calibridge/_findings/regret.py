"""What acting on the scores at face value loses: in the user's costs, and at every cost ratio."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from calibridge._decisions.regret import Regret, regret_curve
from calibridge._decisions.stakes import Stakes
from calibridge._findings.analysis import Analysis
from calibridge._findings.findings import Findings, Objection, overall
from calibridge._findings.judging import level
from calibridge._findings.latest import latest_windows
from calibridge._findings.settings import ALL_ROWS
from calibridge._findings.study import Study
from calibridge._inference.paired import ALPHA
from calibridge._metrics.coarse_rows import coarse_rows
from calibridge._metrics.sample import MetricOptions, Sample
from calibridge._numerics.arrays import Floats

_CURVE_CELLS = 512


def _measure(study: Study, found: Findings) -> Findings:
    settings, table, parts = study.settings, [], []
    for group, samples in study.groups.items():
        alpha = ALPHA if group == ALL_ROWS else level(settings) / (len(study.groups) - 1)
        for score, sample in samples.items():
            regret = Regret(sample, study.face_values.get((group, score, None), study.costs[group]))
            table.append({"score": score, "group": group, **figures(regret)})
            parts += [_part(score, group, regret, alpha)] if settings.max_regret else []
    frame = pd.DataFrame(table)
    found = found._with_drawn(own_costs=overall(frame))
    if study.costs[ALL_ROWS].varying:
        frame["threshold"] = math.nan
    if settings.max_regret:
        parts += [Objection("regret", score, group) for group, score in study.unfinished]
        parts += _latest(study, settings.max_regret)
        found = found._with_drawn(regret_parts=pd.DataFrame(parts))
    return found._with(regret=frame)


def figures(regret: Regret) -> dict[str, float]:
    cost, never, always = regret.face_value.costs
    found = {"threshold": regret.face_value.threshold, "cost": cost, **regret.of_cutoff._asdict()}
    saved, lower, upper = regret.of_recalibrating[:3]
    found |= {"never": never, "always": always, "recalibrating": saved}
    return found | {"recalibrating_lower": lower, "recalibrating_upper": upper}


def _part(score: str, name: str, regret: Regret, alpha: float) -> Objection:
    """Only the lower limit can object, so only that allows for the number of parts."""
    share, *limits = regret.shares(alpha)
    return Objection("regret", score, name, regret.rows, share, math.nan, *limits)


def _latest(study: Study, allowed: float) -> Iterator[Objection]:
    """One window stands for each run: the furthest beyond, or else the longest that is open."""
    for group, score, rows, ages, names, alpha in latest_windows(study):
        windows = []
        for age, name in names.items():
            own = np.flatnonzero(ages <= age)
            costs = study.face_values.get((group, score, age)) or study.costs[group].take(own)
            regret = Regret(Sample(rows.take(own), MetricOptions()), costs)
            windows.append(_part(score, name, regret, alpha))
        yield max(windows, key=lambda w: (np.fmax(w.lower, allowed), not w.upper < allowed, w.rows))


def _objections(found: Findings) -> Iterator[Objection]:
    """All rows must be shown to lose less than is allowed, and no part to lose more."""
    if (allowed := found.settings.max_regret) is not None:
        parts = list(map(Objection._make, found._drawn["regret_parts"].to_numpy()))
        for part in sorted(parts, key=lambda one: (one.part != ALL_ROWS, -np.fmax(one.lower, 0))):
            if not part.upper < allowed if part.part == ALL_ROWS else part.lower > allowed:
                yield part._replace(expected=allowed)


def _keep_stakes(study: Study, found: Findings) -> Findings:
    """The curve is worked out from these when it is drawn, which most diagnoses never are."""
    kept, costs = {}, study.settings._costs
    own = [] if costs is None else found._drawn["own_costs"]["threshold"].tolist()
    for score, sample in study.overall.items():
        thresholds = _thresholds(study.settings._rate_of(score), own)
        rows = coarse_rows(sample.cohort, thresholds)
        rows = replace(rows, design=rows.design.in_random_groups)
        kept[score] = Stakes.of(rows, thresholds, _CURVE_CELLS), thresholds
    return replace(found, _stakes=kept)


def _thresholds(rate: float, own: list[float]) -> Floats:
    """Even in log-odds: from odds of 1/100 to 100, and to ten times beyond the event rate's."""
    shares = np.clip([rate, *own], 1e-12, 1 - 1e-12)
    centres = np.log10(shares / (1 - shares)) if 0 < rate < 1 else np.zeros(1)
    ends = np.floor(min(-2, centres.min() - 1)), np.ceil(max(2, centres.max() + 1))
    odds = 10 ** np.linspace(*ends, 49)
    return np.union1d(odds / (1 + odds), own)


def regret_curves(found: Findings) -> pd.DataFrame:
    """By score and threshold, the regret and its limits as shares of what the errors cost."""
    curves = []
    for score, (stakes, thresholds) in (found._stakes or {}).items():
        shares = pd.DataFrame(regret_curve(stakes, thresholds)).filter(like="share")
        curves.append(shares.assign(score=score, threshold=thresholds))
    return pd.concat(curves, ignore_index=True)


ANALYSIS = Analysis(
    tables=("regret",),
    is_asked=lambda asked: asked.cost_fp is not None,
    measure=_measure,
    objections=_objections,
)
CURVES = Analysis(is_asked=lambda asked: not asked.classes, measure=_keep_stakes)

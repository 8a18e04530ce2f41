"""How many more rows of the same kind would settle what these rows leave open."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from calibridge._findings.analysis import Analysis
from calibridge._findings.findings import Findings, of_model
from calibridge._findings.study import Study
from calibridge._inference.power import POWER, Population
from calibridge._metrics.sample import Sample
from calibridge._numerics.margin import Margin


def _keep_populations(study: Study, found: Findings) -> Findings:
    """A size is worked out from these when it is told, which it seldom is."""
    kept = {score: _population(own, found.settings._margin) for score, own in study.overall.items()}
    return replace(found, _populations=kept)


def _population(whole: Sample, margin: Margin) -> Population:
    sample = whole.less_certain(margin)
    curve, weight = sample.smooth, sample.buckets.rows.sum()
    (effect,) = curve.bootstrap.design_effects(np.ones((1, len(curve.fitted))), curve.fitted)
    return replace(Population.of(sample), effect=effect * whole.cohort.headcount()[0] / weight)


def rows_to_pass(
    found: Findings, population: Population, test: Any, margin: Margin, gap: float
) -> int | None:
    """As `sample_size` finds them, in this design. None if no more than these rows would do."""
    table, mean = found.follow_up, population.shares @ population.scores
    if not 0 < mean + gap < 1:
        return None
    if table is not None and (fixed := of_model(table, test.score)["unreached"].item()):
        # More rows would not narrow the part that is due to a violation of positivity.
        margin = Margin(float(margin.at(mean + gap)) - fixed, math.inf)
    # Every part of a model of classes must pass, so they share the chance of failing.
    parts = len(found.settings.score) if found.settings.classes else 1
    rows = population.rows_needed(margin, gap, 1 - (1 - POWER) / parts)
    return rows if rows is not None and rows > test.rows else None


ANALYSIS = Analysis(measure=_keep_populations)

"""How large a validation study must be."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from calibridge._errors import InputError
from calibridge._inference.power import POWER, Population, shift_for
from calibridge._inference.riley import CRITERIA, WIDTHS
from calibridge._metrics.sample import MetricOptions, Sample
from calibridge._numerics.margin import Margin
from calibridge._report.document import Grid, Section
from calibridge._report.terminal import as_text
from calibridge._rows import checks
from calibridge._rows.rows import Rows
from calibridge._words.phrases import points, share_text


@dataclass(frozen=True, eq=False)
class StudyPlan:
    """What `sample_size` describes.

    Examples
    --------
    >>> cb.sample_size([0.1, 0.3] * 50, margin=0.05).criteria.criterion.tolist()
    ['gate', 'observed_expected', 'calibration_slope', 'auc']
    """

    rows: int
    events: int
    #: The gap that is allowed at the study's event rate.
    margin: float
    true_gap: float
    power: float
    criteria: pd.DataFrame = field(repr=False)

    def __str__(self) -> str:
        way = "low" if self.true_gap > 0 else "high"
        truth = f"too {way} by {points(abs(self.true_gap))}" if self.true_gap else "calibrated"
        finding = (
            f"About {self.rows:,} independent rows, with {self.events:,} events "
            f"({share_text(self.events / self.rows)}), would pass a margin of "
            f"{points(self.margin)} with {100 * self.power:g}% power, if the scores are {truth}."
        )
        cells = [
            [str(row.criterion), f"{row.width:g}", f"{row.rows:,.0f}", f"{row.events:,.0f}"]
            for row in self.criteria.dropna().itertuples()
        ]
        words = [finding]
        grid = Grid(["metric", "95% width", "rows", "events"], cells, [True, False, False, False])
        return as_text([Section("Sample size", words), Section("Riley's criteria", [grid])])


def sample_size(
    scores: ArrayLike,
    *,
    margin: float | None = None,
    relative_margin: float | None = None,
    true_gap: float = 0,
    power: float = POWER,
    widths: Mapping[str, float] | None = None,
) -> StudyPlan:
    """How many independent rows a study needs, for `diagnose` to pass the model at this margin.

    Parameters
    ----------
    scores : array
        The model's probabilities for some people like those to be studied. No outcomes are needed.
    margin, relative_margin : float
        As in `diagnose`. Give one or both.
    true_gap : float
        The true event rate less the mean score, which a shift in log-odds is taken to cause.
    power : float
        The chance of passing.
    widths : dict, optional
        For the criteria of Riley and others (2021), the widths of the 95% intervals. The defaults
        are 0.2 for ``"observed_expected"`` and ``"calibration_slope"``, and 0.1 for ``"auc"``.

    Returns
    -------
    StudyPlan
        The ``rows`` and ``events`` for the gate; and ``criteria``, with those for each ``width``.

    Examples
    --------
    >>> plan = cb.sample_size(cb.chapter.sim_data(seed=1).p, margin=0.05)
    >>> 1000 < plan.rows < 2000
    True
    """
    margin, relative_margin = checks.as_margins(margin, relative_margin)
    if margin is None and relative_margin is None:
        raise InputError("Give the margin or the relative_margin that the model is to pass.")
    power = checks.as_real(power, "power", 0.05, 0.99)
    true_gap = checks.as_real(true_gap, "true_gap", -1, 1)
    named = {
        checks.as_choice(name, "Each key of widths", WIDTHS): w
        for name, w in (widths or {}).items()
    }
    widths = WIDTHS | {
        name: checks.as_positive(w, f"The width of {name}") for name, w in named.items()
    }
    values, bound = checks.as_scores(scores, "scores"), Margin.of(margin, relative_margin)
    if not (values * (1 - values)).any():
        raise InputError("scores are all 0 or 1. Give the model's probabilities, not outcomes.")
    rate = float(values.mean()) + true_gap
    if not abs(true_gap) < (allowed := float(bound.at(rate))) or not 0 < rate < 1:
        raise InputError(
            f"true_gap is {true_gap:g}, which is not within the margin at that event rate "
            f"({max(allowed, 0):.3g}). No study should pass such a model."
        )
    population = Population.of(
        Sample(Rows(values, np.zeros(len(values), np.int8)), MetricOptions())
    )
    if (rows := population.rows_needed(bound, true_gap, power)) is None:
        raise InputError(
            f"No study has that power. With a true_gap of {true_gap:g} on average, some stretch of "
            "the scores is beyond its own margin, and a large study would show it."
        )
    rates = shift_for(values, np.full(len(values), 1 / len(values)), true_gap)
    sizes = {name: np.ceil(CRITERIA[name](values, rates, width)) for name, width in widths.items()}
    table = pd.DataFrame({"width": widths, "rows": {"gate": rows} | sizes}, ["gate", *sizes])
    table = table.assign(events=np.ceil(table["rows"] * rate)).reset_index(names="criterion")
    return StudyPlan(rows, math.ceil(rows * rate), allowed, true_gap, power, table)

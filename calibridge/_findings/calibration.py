"""What every diagnosis measures: metrics, differences, tests and curves, in each group."""

from dataclasses import replace

import numpy as np
import pandas as pd

from calibridge._cautions import Note, caution
from calibridge._findings.classes import part_weights
from calibridge._findings.findings import Findings
from calibridge._findings.group_tables import RATE_COLUMNS, as_frames, measure_group
from calibridge._findings.panel import Plan
from calibridge._findings.settings import ALL_ROWS, DiagnosisSettings
from calibridge._findings.study import Study
from calibridge._inference.paired import ALPHA, holm
from calibridge._metrics.metric_table import LEADING_METRICS
from calibridge._parallel import Progress, gather

#: More groups than this are tested only if `n_resamples` or `margin` asks for it.
_MOST_TESTED_UNASKED = 50
#: These follow from sums that a streamed table keeps exactly.
_EXACT = ("brier", "log_loss", "observed_expected", "uncertainty", "scaled_brier")
_BINNED = ("ece", "mce")


def calibration(study: Study, n_jobs: int | None, progress: Progress | None) -> Findings:
    settings = study.settings
    of_all, of_groups = _plans(study)
    tasks = [
        (label, rivals, of_all if label == ALL_ROWS else of_groups)
        for label, samples in study.groups.items()
        for rivals in study.target.rivals(samples)
    ]
    shown = progress if settings.n_resamples else None
    groups = gather(measure_group, tasks, n_jobs=n_jobs, progress=shown, label="Groups")
    _raise_a_few([note for group in groups for note in group.notes], 1 if settings.classes else 3)
    tables = as_frames(groups)
    tables["tests"] = _with_verdicts(tables["tests"], settings)
    if settings.stream:
        for table in (tables["metrics"], tables["differences"]):
            table["pooled"] = ~table["metric"].isin(
                _EXACT + _BINNED * (settings.strategy == "uniform")
            )
    if study.ranks_only:  # these tables would take ranks for probabilities
        tables |= {name: tables[name][:0] for name in ("tests", "curves")}
    return Findings(settings, (), **tables)


def _raise_a_few(notes: list[Note], most: int) -> None:
    """Of each kind, since a thousand classes or groups may raise the same."""
    for code in dict.fromkeys(note.code for note in notes):
        texts = [*dict.fromkeys(note.text for note in notes if note.code == code)]
        if (more := len(texts) - most) > 0:
            texts[most - 1] += f" There {'is' if more == 1 else 'are'} {more:,} more like this."
        for text in texts[:most]:
            caution(code, text)


def _plans(study: Study) -> tuple[Plan, Plan]:
    """For all rows, and for each group."""
    asked = study.settings
    of_all = Plan(
        study.metrics,
        asked.n_resamples,
        asked.random_state,
        pairs=not asked.stream,  # counts forget which row was which
        family=study.target.parts_of_a_model,  # a model's gap is the widest of its parts'
        unasked=frozenset(() if asked.metrics else study.metrics) - {*LEADING_METRICS},
        margin=asked._margin,
    )
    groups = [own for label, own in study.groups.items() if own and label != ALL_ROWS]
    is_asked = asked.n_resamples > 0 or asked._has_margin
    of_groups = replace(
        of_all,
        tests=is_asked or len(groups) <= _MOST_TESTED_UNASKED,
        pairs=of_all.pairs and asked.n_resamples > 0,
        family=sum(map(len, groups)),
    )
    return of_all, of_groups


def _with_verdicts(tests: pd.DataFrame, settings: DiagnosisSettings) -> pd.DataFrame:
    """``equivalent`` if the gap's upper limit is below the rows' own margin, or else
    ``miscalibrated`` if the test rejects. The adjustment of Holm (1979) is among the models on all
    rows, and among all tests in groups.
    """
    adjusted, weights = np.empty(len(tests)), part_weights(tests)
    for family in (tests["group"] == ALL_ROWS, tests["group"] != ALL_ROWS):
        adjusted[family] = holm(tests["p_value"][family], weights[family])
    lower, upper = tests.pop("gap_lower"), tests.pop("smallest_margin")
    rate, expected, *ends = (tests.pop(name).to_numpy() for name in RATE_COLUMNS)
    margins = settings._margin.at(rate) if settings._has_margin else np.nan
    # Events that are many by chance would narrow the gap and widen its margin at once.
    is_sure = settings._margin.multiples(np.array(ends), expected).max(axis=0) < 1
    shown = [(upper < margins) & is_sure, adjusted < ALPHA]
    verdicts = np.select(shown, ["equivalent", "miscalibrated"], "inconclusive")
    tests = tests.assign(holm_p=adjusted, smallest_margin=upper, verdict=verdicts, gap_lower=lower)
    return tests.assign(margin=margins)

"""The metrics of bootstrap samples, and of outcomes redrawn from the scores themselves."""

from dataclasses import dataclass

import numpy as np

from calibridge._cautions import collect_cautions
from calibridge._metrics.metric_table import METRICS, compute_metrics
from calibridge._metrics.resampling import Resampler
from calibridge._metrics.sample import GRID, Sample
from calibridge._numerics.arrays import Floats
from calibridge._parallel import Progress, gather

#: The statistic of the headline test. It needs no bins or bandwidth.
TEST_STATISTIC = "miscalibration"
_PER_TASK = 10


@dataclass(frozen=True)
class Draws:
    """Arrays by resample, then model, then metric or point of the band."""

    bootstrap: Floats
    #: The metrics and then `TEST_STATISTIC`; NaN for those that measure no error.
    calibrated: Floats
    curves: Floats


def band_points(sample: Sample) -> Floats:
    """Scores at which to read the band: evenly over the range, and evenly over the rows."""
    scores = sample.view.scores
    even = scores[0] + GRID * (scores[-1] - scores[0])
    return np.sort(np.append(even, scores[(GRID * (len(scores) - 1)).astype(int)]))


def draw(
    groups: list[list[Sample]],
    names: list[str],
    n_resamples: int,
    random_state: int,
    n_jobs: int,
    progress: Progress | None,
) -> list[Draws]:
    """The draws of each group, whose models share their rows."""
    chunks = [range(n_resamples)[i : i + _PER_TASK] for i in range(0, n_resamples, _PER_TASK)]
    tasks = []
    for samples in groups:
        models = [(Resampler(sample), band_points(sample)) for sample in samples]
        tasks += [(models, names, random_state, chunk) for chunk in chunks]
    done = gather(_draw_chunk, tasks, n_jobs=n_jobs, progress=progress, label="Resampling")
    by_group = [done[i : i + len(chunks)] for i in range(0, len(done), len(chunks))]
    return [Draws(*map(np.concatenate, zip(*parts, strict=True))) for parts in by_group]


def _draw_chunk(
    models: list[tuple[Resampler, Floats]], names: list[str], random_state: int, chunk: range
) -> tuple[Floats, Floats, Floats]:
    tested = [*names, TEST_STATISTIC]
    is_error = np.array([METRICS[name].is_error for name in tested])
    errors = [name for name in tested if METRICS[name].is_error]
    shape = len(chunk), len(models)
    bootstrap, calibrated = np.empty((*shape, len(names))), np.full((*shape, len(tested)), np.nan)
    curves = np.empty((*shape, len(models[0][1])))
    with collect_cautions():  # the data themselves have raised those that matter
        for i, number in enumerate(chunk):
            # The same rows for every model make differences paired, and the same seed keeps a
            # model's results from depending on which others are present.
            rows = models[0][0].rows
            counts = rows.design.resample(
                len(rows), np.random.default_rng([random_state, number, 0])
            )
            for j, (resampler, points) in enumerate(models):
                bootstrap[i, j] = compute_metrics(resampler.bootstrap(counts), names)
                redrawn = resampler.calibrated(np.random.default_rng([random_state, number, 1]))
                calibrated[i, j, is_error] = compute_metrics(redrawn, errors)
                curves[i, j] = redrawn.isotonic.linear_map()(points)
    return bootstrap, calibrated, curves

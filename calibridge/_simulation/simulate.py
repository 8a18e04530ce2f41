"""The whole simulation study."""

from collections.abc import Iterable

import numpy as np

from calibridge._calibrators.method_table import METHODS
from calibridge._cautions import caution, collect_cautions, texts
from calibridge._errors import InputError
from calibridge._findings.simulation.record import SAMPLES, SimulationSettings
from calibridge._findings.simulation.replication import RECORD, replicate
from calibridge._findings.simulation.summaries import Summaries
from calibridge._numerics.density import DENSITY_FORMS
from calibridge._parallel import Progress, run_tasks
from calibridge._rows import checks
from calibridge._simulation.simulation_result import SimulationResult

CHAPTER_SCALES = (1 / 3, 2 / 3, 1.0, 3 / 2, 3.0)
CHAPTER_METHODS = (
    *("platt_chapter", "isotonic_chapter", "beta_chapter"),
    *("locfit_0", "locfit_1", "locfit_2"),
)
MOST_OBSERVATIONS = 1_000_000
#: Seeds times distortions times sets of scores. The chapter's study has 32,000.
MOST_RECORDS = 1_000_000


def simulate(
    *,
    replications: int = 200,
    n_obs: int = 2000,
    alpha: float | Iterable[float] | None = None,
    gamma: float | Iterable[float] | None = None,
    methods: str | Iterable[str] | None = None,
    density: str = "r4.4",
    n_jobs: int | None = -1,
    progress: Progress | None = None,
) -> SimulationResult:
    """The chapter's simulation study, on R's random stream.

    Parameters
    ----------
    replications : int
        Seeds 1 to this, for each distortion.
    n_obs : int
        Rows in a replication: 60% to calibrate, 40% to test.
    alpha, gamma : float or list of float, optional
        Distortions, applied one at a time: ``sigmoid(gamma * eta)**alpha``. If neither is given,
        each takes the chapter's 1/3, 2/3, 1, 3/2 and 3.
    methods : str or list of str, optional
        Any method names. The default is the chapter's six.
    density : {"r4.4", "r4.3"}
        The form of R's ``density()``. The published tables need ``"r4.3"``.
    n_jobs : int
        Workers; -1 for all cores. The result does not depend on it.
    progress : callable, optional
        Such as ``tqdm.tqdm``.

    Returns
    -------
    SimulationResult
        ``metrics`` and ``auc`` of every replication, and the ``level`` and ``ratio`` ``tables``.
        For `calibridge.plots`: ``curves``, every seed's quantile ``bins``, the standard metrics
        by ``thresholds``, score ``histograms``, and the first seed's ``maps`` and ``points``.

    Examples
    --------
    >>> result = cb.simulate(replications=2, alpha=3, methods="platt_chapter", n_jobs=1)
    >>> result.metrics.shape
    (12, 11)
    """
    if alpha is None and gamma is None:
        alpha = gamma = CHAPTER_SCALES
    names = checks.as_list(CHAPTER_METHODS if methods is None else methods, "methods")
    settings = SimulationSettings(
        replications=checks.as_whole(replications, "replications", 1, 100_000),
        n_obs=checks.as_whole(n_obs, "n_obs", 50, MOST_OBSERVATIONS),
        alpha=_scales(alpha, "alpha"),
        gamma=_scales(gamma, "gamma"),
        methods=tuple(checks.as_choice(name, "Each method", METHODS) for name in names),
        density=checks.as_choice(density, "density", DENSITY_FORMS),
    )
    shape = settings.replications, len(settings.distortions), len(settings.series), len(SAMPLES)
    if not 0 < np.prod(shape) <= MOST_RECORDS:
        raise InputError(
            f"A simulation measures from 1 to {MOST_RECORDS:,} sets of scores, and these "
            f"replications, distortions and methods make {np.prod(shape):,}."
        )
    records, notes = np.empty(shape, dtype=RECORD), []
    tasks = [(settings, seed) for seed in range(1, settings.replications + 1)]
    done = run_tasks(replicate, tasks, n_jobs=n_jobs, progress=progress, label="Seeds")
    for position, (measured, cautions) in done:
        records[position] = measured
        notes += cautions
    notes = sorted(set(notes))
    for note in notes:
        caution(*note)
    summaries = Summaries(records, settings)
    with collect_cautions():  # the first seed's are among the notes
        maps, points = summaries.first_fit()
    return SimulationResult(
        settings=settings,
        notes=texts(notes),
        metrics=summaries.metrics(),
        tables=summaries.tables(),
        auc=summaries.auc(),
        curves=summaries.curves(),
        bins=summaries.bins(),
        thresholds=summaries.thresholds(),
        histograms=summaries.histograms(),
        maps=maps,
        points=points,
    )


def _scales(values: float | Iterable[float] | None, name: str) -> tuple[float, ...]:
    given = [] if values is None else checks.as_list(values, name, may_be_empty=True)
    return tuple(checks.as_real(value, name, 0.01, 100) for value in given)

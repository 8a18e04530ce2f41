"""What is compared with R, and how closely it must agree."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from calibridge import chapter
from calibridge._calibrators.method_table import make_calibrator
from calibridge._metrics.functions import calibration_metrics, threshold_metrics
from calibridge._metrics.sample import GRID, WINDOW_SHARE
from calibridge._numerics.arrays import Flags, Floats
from calibridge._numerics.binomial import INTERVALS
from calibridge._validation.locfit_precision import precise_in_r

#: Closed forms and sums, which differ by round-off alone.
EXACT = 1e-10
#: R's iterative solvers stop at about 1e-8, and its local parabolas are as ill-conditioned.
SOLVED = 1e-6


@dataclass(frozen=True)
class Check:
    quantity: str
    r_function: str
    #: Passed by name to both sides.
    arguments: dict[str, Any]
    python: Callable[..., Any]
    tolerance: float = EXACT
    #: Arguments without which the check would be another one.
    essential: tuple[str, ...] = ()
    #: For local regression: at which scores R is precise enough to be judged.
    precise_at: Callable[[Floats], Flags] | None = None
    #: An R package by other authors. Without it the check is listed, and nothing is amiss.
    package: str = ""


def _of_chapter(
    name: str, shared: dict[str, Any], variant: str = "", tolerance: float = EXACT, **essential: Any
) -> Check:
    quantity = f"{name} ({variant})" if variant else name
    python = getattr(chapter, name)
    return Check(quantity, name, shared | essential, python, tolerance, tuple(essential))


def generator_checks() -> Iterator[Check]:
    shared = {"n_obs": 2000, "seed": 1, "alpha": 1, "gamma": 1}
    yield _of_chapter("sim_data", shared)
    yield _of_chapter("sim_data", shared, "alpha", alpha=1 / 3)
    yield _of_chapter("sim_data", shared, "gamma", gamma=3)
    yield _of_chapter("get_samples", shared | {"seed": 2})


def chapter_checks(obs: Floats, scores: Floats, density: str) -> Iterator[Check]:
    data = {"obs": obs, "scores": scores}
    # Stand-ins for what a file does not hold: new scores, and true probabilities.
    other = (scores + scores[::-1]) / 2
    sets = {"obs_calib": obs, "scores_calib": scores, "obs_test": obs, "scores_test": other}
    sets["linspace"] = GRID
    for method, tolerance in [("platt", SOLVED), ("isotonic", EXACT), ("beta", SOLVED)]:
        yield _of_chapter("recalibrate", sets, method, tolerance, method=method)
    for degree, tolerance in enumerate([EXACT, EXACT, SOLVED]):
        options = {"method": "locfit", "iso_params": {"nn": WINDOW_SHARE, "deg": degree}}
        check = _of_chapter("recalibrate", sets, f"locfit_{degree}", tolerance, **options)
        yield replace(check, precise_at=partial(precise_in_r, scores, WINDOW_SHARE, degree, "rect"))
    yield _of_chapter("brier_score", data)
    for name in ("e_calib_error", "qmse_error", "get_summary_bins"):
        yield _of_chapter(name, data | {"k": 10, "threshold": 0.5})
    bins = data | {"k": 10, "prob": 0.95, "method": "probit"}
    yield _of_chapter("ci_scores_bins", bins, "probit")
    for method in list(INTERVALS)[1:]:
        tolerance = SOLVED if method == "bayes" else EXACT  # R searches for that interval
        yield _of_chapter("ci_scores_bins", bins, method, tolerance, method=method)
    window = data | {"nn": WINDOW_SHARE, "prob": 0.95, "method": "probit"}
    for tau in (0, 0.5, 0.9):
        yield _of_chapter("local_ci_scores", window, f"at {tau}", tau=tau)
    yield from _density_checks(obs, scores, other, density)
    for threshold in (0, 0.25, 0.5):
        arguments = {"true_prob": other, "obs": obs, "pred": scores, "threshold": threshold}
        essential = {} if threshold == 0.5 else {"threshold": threshold}
        yield _of_chapter("compute_gof", arguments, f"at {threshold}", EXACT, **essential)


def _density_checks(obs: Floats, scores: Floats, truth: Floats, density: str) -> Iterator[Check]:
    def check(name: str, **arguments: Any) -> Check:
        return Check(name, name, arguments, partial(getattr(chapter, name), density=density))

    if round(len(obs) * WINDOW_SHARE):
        windows = chapter.local_ci_scores(obs, scores, GRID, WINDOW_SHARE)
        yield check("weighted_mse", local_scores=windows, scores=scores)
    yield check("local_calib_score", obs=obs, scores=scores)
    yield check("compute_metrics", obs=obs, scores=scores, true_probas=truth, linspace=GRID)


def further_checks(obs: Floats, scores: Floats) -> Iterator[Check]:
    """What the bundled reference covers beyond the chapter."""
    data = {"obs": obs, "scores": scores}

    def fit(quantity: str, r_function: str, method: str, tolerance: float, **options: Any) -> Check:
        arguments = data | {"at": np.append(scores, GRID)} | options
        return Check(quantity, r_function, arguments, partial(_predictions, method), tolerance)

    def metrics(quantity: str, r_function: str, tolerance: float, names: str) -> Check:
        return Check(quantity, r_function, data, partial(metrics_of, names.split()), tolerance)

    yield fit("platt", "study_platt", "platt", SOLVED)
    yield fit("intercept", "study_intercept", "intercept", SOLVED)
    yield fit("isotonic", "study_isotonic", "isotonic", EXACT)
    for form in ("abm", "am", "ab"):
        yield fit(f"beta ({form})", "beta_form", "beta", SOLVED, parameters=form, clip=1e-6)
    for degree, nn, tolerance in [(0, 0.3, EXACT), (1, 1.5, EXACT), (2, 0.7, SOLVED)]:
        name = f"locfit (tricube, degree {degree}, nn {nn})"
        check = fit(name, "tricube_locfit", "locfit_0", tolerance, nn=nn, degree=degree)
        yield replace(check, precise_at=partial(precise_in_r, scores, nn, degree, "tricube"))
    plain = "log_loss observed_expected spiegelhalter_z ece mce"
    yield metrics("log loss, O/E, z, ece, mce", "plain_metrics", EXACT, plain)
    parts = "miscalibration discrimination uncertainty"
    yield metrics("Brier decomposition", "plain_metrics", EXACT, parts)
    yield metrics("scaled Brier score", "plain_metrics", EXACT, "scaled_brier")
    line = "calibration_intercept calibration_slope"
    yield metrics("intercept and slope", "intercept_and_slope", SOLVED, line)
    yield metrics("ici, e50, e90", "loess_errors", SOLVED, "ici e50 e90")
    yield Check("ROC curve and AUC", "roc_curve", data, _roc)


def _predictions(method: str, obs: Floats, scores: Floats, at: Floats, **options: Any) -> Floats:
    kernel = {"kernel": "tricube"} if "nn" in options else {}
    return make_calibrator(method).set_params(**options, **kernel).fit(scores, obs).predict(at)


def metrics_of(
    names: list[str], obs: Floats, scores: Floats, weight: Floats | None = None
) -> dict[str, float]:
    return calibration_metrics(obs, scores, metrics=names, sample_weight=weight).to_dict()


def _roc(obs: Floats, scores: Floats) -> dict[str, Any]:
    corners = threshold_metrics(obs, scores, thresholds=np.append(-np.inf, np.unique(scores)))
    return metrics_of(["auc"], obs, scores) | dict(corners[["sensitivity", "specificity"]])

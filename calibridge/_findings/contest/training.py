"""Train every family on every split, and keep each one's best configuration."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline, make_pipeline

from calibridge._calibrators.folds import seeded, weight_argument
from calibridge._calibrators.responses import TwoClasses, column_of_event, response_methods
from calibridge._errors import InputError, failure_text
from calibridge._files import FilePath
from calibridge._findings.contest.arms import named
from calibridge._findings.contest.families import FAMILIES, as_matrix, draw_configurations
from calibridge._findings.contest.score_cache import ScoreCache
from calibridge._findings.contest.splits import Splits
from calibridge._metrics.formulas import logarithmic_loss, mean_loss
from calibridge._numerics.arrays import Counts, Floats
from calibridge._parallel import Progress, run_tasks
from calibridge._rows import checks
from calibridge._rows.design import Design
from calibridge._rows.rows import Rows


@dataclass(frozen=True)
class _Candidate:
    seed: int
    family: str
    position: int
    estimator: Any
    features: Any
    entry: Path | None


def choose_families(estimators: Any) -> dict[str, str | list[Any]]:
    """Each family's candidates, or the name of the study's family that draws them."""
    families: dict[str, str | list[Any]] = {}
    estimators = FAMILIES.keys() if estimators is None else estimators
    for name, given in named(estimators, "estimators").items():
        candidates = list(given) if isinstance(given, list | tuple) else [given]
        if isinstance(given, str):
            families[name] = checks.as_choice(given, "An estimator's name", FAMILIES)
        elif candidates and all(hasattr(c, "get_params") and hasattr(c, "fit") for c in candidates):
            families[name] = candidates
        else:
            raise InputError(f"{name!r} must be a scikit-learn classifier or a list of them.")
    if not families:
        raise InputError("estimators is empty.")
    return families


def train(
    families: dict[str, str | list[Any]],
    features: pd.DataFrame,
    design: Design,
    splits: Splits,
    cache_folder: FilePath | None,
    n_jobs: int | None,
    progress: Progress | None,
) -> tuple[dict[tuple[int, str], Floats], list[tuple[int, str, str]]]:
    """Scores of the decision and then the test rows by seed and family, and what failed."""
    content = pd.util.hash_pandas_object(features, index=False).to_numpy()
    outcomes, weights, draw = splits.outcomes, design.weights, lru_cache(1)(splits.draw)
    data = content, [*map(str, features.dtypes.items())], outcomes
    cache = ScoreCache(cache_folder, data if weights is None else (*data, weights))
    best: dict[tuple[int, str], tuple[tuple[float, int], Floats]] = {}

    def consider(candidate: _Candidate, scores: Floats) -> None:
        tune, key = draw(candidate.seed).tune, (candidate.seed, candidate.family)
        rows = Rows(scores[: len(tune)], outcomes[tune], design.take(tune))
        loss = mean_loss(rows, logarithmic_loss)
        if key not in best or (loss, candidate.position) < best[key][0]:
            best[key] = (loss, candidate.position), scores[len(tune) :]

    pending = []
    for candidate in _candidates(families, features, splits, cache, progress):
        if (kept := cache.load(candidate.entry)) is None:
            pending.append(candidate)
        else:
            consider(candidate, kept)
    tasks = [(c.estimator, c.features, weights, splits, c.seed) for c in pending]
    failures = []
    done = run_tasks(_fit, tasks, n_jobs=n_jobs, progress=progress, label="Fitting")
    for position, result in done:
        candidate = pending[position]
        if isinstance(result, str):
            failures.append((candidate.seed, candidate.family, result))
        else:
            cache.store(candidate.entry, result)
            consider(candidate, result)
    return {key: scores for key, (_, scores) in best.items()}, sorted(set(failures))


def _candidates(
    families: dict[str, str | list[Any]],
    features: pd.DataFrame,
    splits: Splits,
    cache: ScoreCache,
    progress: Progress | None,
) -> list[_Candidate]:
    matrix, preparation = as_matrix(features)
    candidates = []
    for seed, split in enumerate(splits.each(progress)):
        drawn, split_key = draw_configurations(seed), joblib.hash(split)
        for family, given in families.items():
            is_users = not isinstance(given, str)
            estimators = (
                drawn[given] if isinstance(given, str) else [seeded(e, seed) for e in given]
            )
            for position, estimator in enumerate(estimators):
                takes_table = is_users and _prepares_its_own(estimator)
                if preparation is not None and not takes_table:
                    estimator = make_pipeline(preparation, estimator)
                entry = cache.entry(split_key, estimator, is_users=is_users)
                table = features if takes_table else matrix
                candidates.append(_Candidate(seed, family, position, estimator, table, entry))
    return candidates


def _prepares_its_own(estimator: Any) -> bool:
    parts = estimator, *estimator.get_params().values()
    return any(isinstance(part, Pipeline | ColumnTransformer) for part in parts)


def _fit(
    estimator: Any, features: Any, weights: Floats | None, splits: Splits, seed: int
) -> Floats | str:
    """The scores of the tune, decision and test rows, or why there are none."""
    rows, split = getattr(features, "iloc", features), splits.draw(seed)
    weighting = {} if weights is None else {weight_argument(estimator)[0]: weights[split.train]}
    try:
        fitted = clone(estimator).fit(rows[split.train], splits.outcomes[split.train], **weighting)
        tune = rows[split.tune], splits.outcomes[split.tune]
        reader = _reader(fitted, *tune, None if weights is None else weights[split.tune])
        held = np.concatenate([split.tune, split.decision, split.test])
        return reader.scores(fitted, rows[held])
    except Exception as error:  # a user's estimator may raise anything
        return failure_text(error)


def _reader(fitted: Any, features: Any, outcomes: Counts, weights: Floats | None) -> TwoClasses:
    """It rescales a model with margins alone, if a plain sigmoid would lose their order."""
    reader = TwoClasses(event=1, column=column_of_event(fitted))
    if "predict_proba" in response_methods(fitted):
        return reader
    margins = reader.responses(fitted, features)["margins"]
    return reader.fitted(fitted, {"margins": Rows.of(margins, outcomes, weights)})[1]

"""The study's three model families, and the preparation of a feature table for them."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from calibridge._errors import InputError

CONFIGURATIONS = 10
#: Rarer categories of a column share one indicator, which bounds the width of the table.
MOST_CATEGORIES = 30


def _logreg(draw: np.random.Generator, seed: int) -> Pipeline:
    inverse_penalty = 10 ** draw.uniform(-3, 2)
    model = LogisticRegression(max_iter=5000, random_state=seed)
    # scikit-learn 1.10 replaces C with alpha.
    if hasattr(model, "alpha"):
        return make_pipeline(StandardScaler(), model.set_params(alpha=1 / inverse_penalty))
    return make_pipeline(StandardScaler(), model.set_params(C=inverse_penalty))


def _random_forest(draw: np.random.Generator, seed: int) -> RandomForestClassifier:
    return RandomForestClassifier(
        n_estimators=int(draw.choice([60, 120])),
        max_depth=[None, 8, 16][draw.integers(3)],
        min_samples_leaf=int(draw.choice([1, 2, 5])),
        max_features=["sqrt", 0.3, 0.6][draw.integers(3)],
        random_state=seed,
    )


def _hist_gbdt(draw: np.random.Generator, seed: int) -> HistGradientBoostingClassifier:
    return HistGradientBoostingClassifier(
        learning_rate=10 ** draw.uniform(-1.5, -0.3),
        max_leaf_nodes=int(draw.choice([15, 31, 63])),
        min_samples_leaf=int(draw.choice([5, 20, 50])),
        l2_regularization=10 ** draw.uniform(-3, 1),
        max_iter=int(draw.choice([60, 120])),
        early_stopping=False,
        random_state=seed,
    )


FAMILIES = {"logreg": _logreg, "random_forest": _random_forest, "hist_gbdt": _hist_gbdt}


def draw_configurations(seed: int) -> dict[str, list[Any]]:
    """Every family's candidates. All are drawn, so that none depends on which others run."""
    draw = np.random.default_rng(1000 + seed)
    return {
        name: [make(draw, seed) for _ in range(CONFIGURATIONS)] for name, make in FAMILIES.items()
    }


def as_matrix(features: pd.DataFrame) -> tuple[np.ndarray, ColumnTransformer | None]:
    """The features as numbers, and the unfitted step that completes them, if they need one.

    Categories become codes here and indicators in that step. Missing numbers get the training
    median and an indicator; a missing category is a category.
    """
    matrix, categorical = np.empty(features.shape), []
    for position, (name, column) in enumerate(features.items()):
        if column.dtype.kind in "mM":
            ticks = column.array.asi8.astype(float)
            matrix[:, position] = np.where(column.isna(), np.nan, ticks)
        elif column.dtype.kind in "biuf":
            matrix[:, position] = column.to_numpy(dtype=float, na_value=np.nan)
        else:
            matrix[:, position] = pd.factorize(column.astype("string"), sort=True)[0]
            categorical.append(position)
        if np.isinf(matrix[:, position]).any():
            raise InputError(f"Column {name!r} has infinite values; mend it or ignore it.")
    if not categorical and not np.isnan(matrix).any():
        return matrix, None
    indicators = OneHotEncoder(
        handle_unknown="infrequent_if_exist", max_categories=MOST_CATEGORIES, sparse_output=False
    )
    imputer = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
    return matrix, ColumnTransformer([("categories", indicators, categorical)], remainder=imputer)

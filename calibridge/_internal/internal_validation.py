"""The validation of a model by refitting it."""

from collections.abc import Hashable
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils import indexable

from calibridge._cautions import collect_cautions, recorded_cautions, texts
from calibridge._diagnosis.diagnose import diagnose
from calibridge._diagnosis.diagnosis import Diagnosis
from calibridge._errors import InputError
from calibridge._findings.internal import optimism
from calibridge._findings.internal.record import InternalSettings
from calibridge._findings.internal.refits import Learner, Refits
from calibridge._internal.result import InternalValidation
from calibridge._numerics.arrays import Floats, Indices
from calibridge._parallel import Progress
from calibridge._rows import checks
from calibridge._rows.design import Design
from calibridge._rows.labels import code_clusters, code_groups
from calibridge._rows.outcomes import encode_outcomes
from calibridge._rows.units import FEWEST_UNITS
from calibridge._tables.columns import MOST_GROUPS, column_of
from calibridge._tables.independence import refuse_repeated_features

_MOST_REFITS, _MOST_RISKS = 10_000, 250_000_000
#: Cross-validation is repeated once for so many bootstrap samples.
_SAMPLES_A_REPEAT = 40
_METHODS = ("auto", "bootstrap", "cross_validation")


def internal_validation(
    model: Any,
    X: Any,
    y: ArrayLike | str,
    *,
    n_resamples: int = 200,
    cluster: ArrayLike | str | Literal[False] | None = None,
    by: ArrayLike | str | None = None,
    method: str = "auto",
    pos_label: Hashable | None = None,
    random_state: checks.RandomState = 0,
    n_jobs: int | None = 1,
    progress: Progress | None = None,
) -> InternalValidation:
    """Estimate how a model that is fitted to all these rows will do on new ones, by refitting it.

    Parameters
    ----------
    model : scikit-learn classifier or pipeline
        It is cloned. It must hold every step that learns from the rows, such as imputation, the
        choice of features and tuning, or their share of the overfitting is missed.
    X, y
        Its features and two-class outcomes. If `X` is a pandas frame, `y`, `cluster` and `by` may
        name its columns, which the model then does not get.
    n_resamples : int
        How many bootstrap samples.
    cluster : array, str or False, optional
        Rows that share a label are resampled together. With none, repeated rows are refused. False
        says that the rows are independent, however they look.
    by : array or str, optional
        Labels of centres. Each is predicted by a fit to the others, and their metrics are pooled.
    method : {"auto", "bootstrap", "cross_validation"}
        ``"auto"`` is the bootstrap for a linear model, and cross-validation for a learner that the
        bootstrap would flatter, such as a forest. See ``docs/internal-validation.md``.
    pos_label, random_state, n_jobs, progress
        As in `diagnose`.

    Returns
    -------
    InternalValidation
        ``metrics``: each one's ``apparent`` value, its ``optimism``, and the corrected ``value``
        with its 95% ``lower`` and ``upper``. ``curve``: those of the event rate ``at`` each risk.
        ``stability``: for each row in turn, a ``risk``, the middle 95% of the refits' risks, and
        their mean absolute difference from it, ``mape``. With `by`, the diagnosis ``held_out``, its
        metrics as ``centres``, and their ``heterogeneity``.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> rows = cb.chapter.sim_data(seed=1)[:300]
    >>> tree = DecisionTreeClassifier()
    >>> cb.internal_validation(tree, rows[["p"]], rows.d, n_resamples=10).settings.method
    'cross_validation'
    """
    count = checks.as_whole(n_resamples, "n_resamples", 2, _MOST_REFITS)
    if checks.as_choice(method, "method", _METHODS) != "auto" and by is not None:
        raise InputError("method and by cannot be combined: by leaves out each centre in turn.")
    methods = "get_params", "fit", "predict_proba"
    if isinstance(model, type) or not all(hasattr(model, name) for name in methods):
        raise InputError(
            "model must be a scikit-learn classifier with predict_proba, as LogisticRegression() "
            "is. For one that has only margins, validate CalibratedClassifier(model)."
        )
    if clone(model) is model:
        raise InputError("model is frozen, so it cannot be refitted. Give the model itself.")
    X, given = _apart(X, {"y": y, "cluster": None if cluster is False else cluster, "by": by})
    outcomes, event = encode_outcomes(given["y"], pos_label, "y")
    clusters = code_clusters([given["cluster"]]) if "cluster" in given else None
    seed, design = checks.as_random_state(random_state), Design(clusters=clusters)
    learner = Learner(model, X, np.asarray(given["y"]).ravel(), outcomes, design, seed)
    centres, labels = code_groups(given["by"]) if "by" in given else (None, [])
    _check_sizes(learner, count, centres)
    with recorded_cautions() as notes:
        risks = learner.own_risks()
        if cluster is None:
            refuse_repeated_features(X, outcomes, risks)
        refits, diagnosis = Refits(learner, n_jobs, progress), None
        samples = refits.bootstrapped(count)
        if centres is None:
            method, memorises, corrected = _corrected(refits, risks, samples, method)
            metrics, curve = optimism.tables(learner.rows(risks), corrected)
        else:
            method, memorises = "centres", not learner.is_linear
            held_out = refits.held_out([centres], [[*map(repr, labels)]], "centre")
            corrected = optimism.by_held_out(learner, held_out, optimism.curve_points(held_out))
            metrics, curve = optimism.tables(learner.rows(risks), corrected)
            named = np.array(labels)[centres]
            metrics, diagnosis = _pooled(metrics, learner, named, risks, held_out[0])
    settings = InternalSettings(
        model=" ".join(repr(model).split()),
        event=event,
        rows=len(outcomes),
        events=int(outcomes.sum()),
        clusters=design.cluster_count,
        centres=len(labels) or None,
        n_resamples=count,
        random_state=seed,
        method=method,
        memorises=memorises,
    )
    stability = optimism.stability(learner, risks, samples, memorises=memorises)
    return InternalValidation(settings, texts(notes), metrics, curve, stability, diagnosis)


def _corrected(
    refits: Refits, risks: Floats, samples: dict[int, Floats], method: str
) -> tuple[str, bool, optimism.Corrected]:
    """The method that is used, whether the bootstrap would flatter, and what that method finds."""
    learner = refits.learner
    held_out = refits.cross_validated(int(np.clip(len(samples) // _SAMPLES_A_REPEAT, 3, 10)))
    at = optimism.curve_points(held_out)
    crossed, memorises = optimism.by_held_out(learner, held_out, at), not learner.is_linear
    if method == "bootstrap" or (method == "auto" and not memorises):
        drawn = optimism.by_bootstrap(learner, risks, samples, at)
        memorises |= optimism.flatters(drawn, crossed)
        if method == "bootstrap" or not memorises:
            return "bootstrap", memorises, drawn.spanning(crossed)
    return "cross_validation", memorises, crossed


def _apart(X: Any, roles: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """The features; and by role, the columns that are given or named."""
    given = {role: column for role, column in roles.items() if column is not None}
    if named := [role for role, column in given.items() if isinstance(column, str)]:
        if not isinstance(X, pd.DataFrame):
            raise InputError(f"{named[0]} can name a column only if X is a pandas frame.")
        given |= {role: column_of(X, given[role]) for role in named}
        X = X.drop(columns=list({given[role].name for role in named}))
    (X,) = indexable(X)
    rows = X.shape[0] if hasattr(X, "shape") else len(X)
    columns = {role: checks.as_column(column, role) for role, column in given.items()}
    if "by" in columns and (missing := int(pd.isna(columns["by"]).sum())):
        raise checks.missing_values("by", missing)
    checks.check_same_length({"X": np.empty(rows)} | columns)
    return X, given


def _check_sizes(learner: Learner, count: int, centres: Indices | None) -> None:
    rows = learner.rows(np.zeros(len(learner.outcomes)))
    if not rows.has_enough_of_each_class:
        raise InputError(
            f"Each outcome needs at least {FEWEST_UNITS} independent rows or clusters to refit on, "
            f"and one has {rows.rarer_class():.3g}."
        )
    if centres is not None:
        if not 2 <= (found := centres.max() + 1) <= MOST_GROUPS:
            raise InputError(f"by needs from 2 to {MOST_GROUPS:,} centres, and has {found:,}.")
        clusters = learner.design.clusters
        if clusters is not None and code_clusters([clusters, centres]).max() > clusters.max():
            raise InputError(
                "A cluster lies in several centres of by, so it cannot be left out whole. If the "
                "labels of cluster start afresh in each centre, join the centre's name to them."
            )
    if count * len(rows) > _MOST_RISKS:
        raise InputError(
            f"The rows times n_resamples may be at most {_MOST_RISKS:,}. Give n_resamples="
            f"{_MOST_RISKS // len(rows):,}, or hold out some of so many rows for diagnose."
        )


def _pooled(
    metrics: pd.DataFrame, learner: Learner, centres: Any, risks: Floats, held_out: Floats
) -> tuple[pd.DataFrame, Diagnosis]:
    """With the centres' mean of each metric that has one (Steyerberg and Harrell, 2016)."""
    table = pd.DataFrame(
        {"y": learner.outcomes, "centre": centres, "unit": learner.design.clusters}
    )
    table = table.assign(apparent=risks, held_out=held_out).dropna(subset="held_out")
    options: dict[str, Any] = {"outcome": "y", "group": "centre", "metrics": optimism.NAMES}
    options["cluster"] = table["unit"].nunique() > table["centre"].nunique() and "unit"
    if not options["cluster"] and table["centre"].nunique() >= FEWEST_UNITS:
        options["cluster"] = "centre"
    with collect_cautions():
        before = diagnose(table, score="apparent", **options).heterogeneity.set_index("metric")
    with recorded_cautions(but=["training_rows"]):
        found = diagnose(table, score="held_out", **options, n_resamples=1)
    pooled = found.heterogeneity.set_index("metric").assign(apparent=before["value"])
    overall = found.metrics[: len(optimism.NAMES)].set_index("metric")
    metrics = metrics.set_index("metric").assign(lower=overall["lower"], upper=overall["upper"])
    columns = ["apparent", "value", "lower", "upper"]
    metrics.loc[pooled.index, columns] = pooled[columns]
    return metrics.assign(optimism=metrics["apparent"] - metrics["value"]).reset_index(), found

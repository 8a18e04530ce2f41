"""Shrinkage against other packages' calibrators: the second part of `benchmarks.shrinkage`.

Each peer is optional, and runs at its defaults. probmetrics 1.3.0 needs numba as well, and a
scikit-learn before 1.10.
"""

import importlib.metadata
import itertools
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

import calibridge as cb

#: Fits on held-out scores and outcomes, and returns the probabilities for new scores.
Method = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
MEASURES = ["cost", "brier", "log_loss"]


def both_classes(p: np.ndarray) -> np.ndarray:
    return np.column_stack([1 - p, p])


def shrinkage(p: np.ndarray, y: np.ndarray, new: np.ndarray) -> np.ndarray:
    return cb.ShrinkageCalibrator().fit(p, y).predict(new)


def probmetrics(method: str, p: np.ndarray, y: np.ndarray, new: np.ndarray) -> np.ndarray:
    from probmetrics.calibrators import get_calibrator

    calibrator = get_calibrator(method)
    calibrator.fit(both_classes(p), y)
    return calibrator.predict_proba(both_classes(new))[:, 1]


def spline(p: np.ndarray, y: np.ndarray, new: np.ndarray) -> np.ndarray:
    from splinecalib import SplineCalib

    calibrator = SplineCalib()
    calibrator.fit(p, y)
    return calibrator.calibrate(new)


def venn_abers(p: np.ndarray, y: np.ndarray, new: np.ndarray) -> np.ndarray:
    from venn_abers import VennAbers

    calibrator = VennAbers()
    calibrator.fit(both_classes(p), y)
    return calibrator.predict_proba(both_classes(new))[0][:, 1]


PEERS: dict[str, tuple[str, Method]] = {
    "quadratic": ("probmetrics", partial(probmetrics, "quadratic-scaling")),
    "affine": ("probmetrics", partial(probmetrics, "affine-scaling")),
    "spline": ("splinecalib", spline),
    "Venn-Abers": ("venn-abers", venn_abers),
}


def installed_peers() -> dict[str, Method]:
    found = {}
    for name, (package, method) in PEERS.items():
        try:
            print(f"{name}: {package} {importlib.metadata.version(package)}")
            found[name] = method
        except importlib.metadata.PackageNotFoundError:
            print(f"{name}: not run, as {package} is not installed")
    return found


def scored_splits(table: pd.DataFrame, learners: dict, splits: int) -> Iterator[tuple]:
    """For each split and learner, the scores and outcomes of its held-out rows and test rows."""
    x = pd.get_dummies(table.drop(columns="event"), dtype=float).to_numpy()
    y = table.event.to_numpy(dtype=int)
    for split in range(splits):
        divide = partial(train_test_split, random_state=split)
        train, rest = divide(np.arange(len(y)), train_size=0.45, stratify=y)
        held, test = divide(rest, test_size=len(y) // 5, stratify=y[rest])
        scaled = StandardScaler().fit(x[train]).transform(x)
        for name, learner in learners.items():
            model = clone(learner)
            if "random_state" in model.get_params():
                model.set_params(random_state=split)
            model.fit(scaled[train], y[train])
            p, new = (model.predict_proba(scaled[rows])[:, 1] for rows in (held, test))
            yield split, name, (p, y[held]), (new, y[test])


def losses(method: Method, held: tuple, test: tuple, ratios: list[float]) -> dict[str, object]:
    """One fit's losses on the test rows, or why it failed."""
    new, y = test
    try:
        # Copies, in case a peer writes to its input.
        p = np.asarray(method(*(values.copy() for values in (*held, new))), dtype=float)
    except Exception as error:
        return {"failure": f"{type(error).__name__}: {error}"}
    if not ((p >= 0) & (p <= 1)).all():
        return {"failure": "Returned values that are not probabilities"}
    return {
        "failure": "",
        "sure_and_wrong": bool((p == 1 - y).any()),
        "brier": cb.brier_score(y, p),
        "log_loss": log_loss(y, p),
    } | {
        f"cost {r}": cb.expected_cost(y, p, threshold=r / (r + 1), cost_fp=r, cost_fn=1)
        for r in ratios
    }


def all_fits(
    sets: dict[str, pd.DataFrame],
    learners: dict,
    methods: dict[str, Method],
    *,
    ratios: list[float],
    sizes: list[int],
    splits: int,
) -> pd.DataFrame:
    fits = []
    for data, table in sets.items():
        for split, learner, (p, y), test in scored_splits(table, learners, splits):
            fits += [
                {"method": name, "data": data, "learner": learner, "size": size, "split": split}
                | losses(method, (p[:size], y[:size]), test, ratios)
                for size, (name, method) in itertools.product(sizes, methods.items())
            ]
        print(f"{data}: done", flush=True)
    return pd.DataFrame(fits)


def paired_ratio(pairs: pd.DataFrame) -> str:
    """The geometric mean over cells of a peer's mean loss over shrinkage's, and its standard error.

    The error comes from how the paired differences vary between splits, by the delta
    method: a single split's loss can be zero, and then has no logarithm.
    """
    both = pairs[["loss", "default"]]
    means = both.groupby(pairs.cell)
    cells = means.mean()
    assert (cells > 0).all(axis=None), "A mean loss is zero: use more splits."
    ratio = np.exp(np.log(cells.loss / cells.default).mean())
    relative = both / means.transform("mean")
    differences = (relative.loss - relative.default).groupby(pairs.split).mean()
    return f"{ratio:.3f} ({ratio * differences.sem():.3f})"


def report(fits: pd.DataFrame) -> None:
    failed = fits.failure != ""
    counts = fits.assign(failed=failed).groupby("method", sort=False)
    print("\nFits; those that failed; those that gave a test row's outcome a probability of 0")
    print(
        counts.agg(
            fits=("failed", "size"), failed=("failed", "sum"), zero=("sure_and_wrong", "sum")
        ).to_string()
    )
    for (method, why), count in fits[failed].groupby(["method", "failure"]).size().items():
        print(f"{method} failed {count} times. {why}")
    if failed.any():
        print("A peer's ratios cover only the fits in which both it and shrinkage succeeded.")

    keys = ["data", "learner", "size", "split"]
    long = fits[~failed].drop(columns=["failure", "sure_and_wrong"])
    long = long.melt(["method", *keys], var_name="column", value_name="loss")
    is_default = long.method == "shrinkage"
    default = long[is_default].drop(columns="method").rename(columns={"loss": "default"})
    pairs = long[~is_default].merge(default, on=[*keys, "column"])
    if pairs.empty:
        return
    pairs["cell"] = pairs.groupby(["data", "learner", "column"]).ngroup()
    pairs["measure"] = pairs.column.str.split().str[0]
    print("\nPeer over shrinkage (standard error). Below 1, shrinkage loses.")
    for by in ([], ["learner"], ["data"]):
        ratios = pairs.groupby([*by, "method", "size", "measure"]).apply(
            paired_ratio, include_groups=False
        )
        print(ratios.unstack("measure")[MEASURES].to_string(), end="\n\n")


def compare(sets: dict[str, pd.DataFrame], learners: dict, **design: object) -> None:
    print(f"\nPeers, with scikit-learn {importlib.metadata.version('scikit-learn')}")
    if peers := installed_peers():
        report(all_fits(sets, learners, {"shrinkage": shrinkage} | peers, **design))

"""Public calls beside their peers and one argsort, on one thread: python -m benchmarks.speed"""

import argparse
import shutil
import subprocess
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_curve
from threadpoolctl import threadpool_limits

import calibridge as cb
from benchmarks.timing import cpu_seconds, peak_bytes

Work = Callable[[], object]
CHAPTER_METRICS = ["brier", "ece_chapter", "qmse", "wmse", "lcs"]
R_PEERS = """
read <- function(name) readBin(name, "double", file.size(name) / 8)
s <- read("s"); y <- read("y"); new <- read("new")
library(locfit)
seconds <- function(work) system.time(work)[["user.self"]]
cat("\n",
  seconds(predict(glm(y ~ qlogis(s), binomial), data.frame(s = new), type = "response")),
  seconds(as.stepfun(isoreg(s, y))(new)),
  seconds(predict(locfit(y ~ lp(s, nn = 0.15, deg = 1), kern = "rect", maxk = 200), new)))
"""


def draw(rows: int, shape: str = "continuous") -> list[np.ndarray]:
    """Outcomes, scores and new scores."""
    generator = np.random.default_rng(0)
    both = expit(generator.normal(-0.5, 1.5, (2, rows)))
    if shape == "Beta(2, 3)":
        both = generator.beta(2, 3, both.shape)
    if shape == "rare events":
        both = expit(generator.normal(-4, 1, both.shape))
    if shape == "tied":
        both = both.round(2)
    if shape == "one tie group":
        both[generator.random(both.shape) < 0.8] = 0.3
    return [(generator.random(rows) < both[0] ** 1.3).astype(int), *both]


def ours(y: np.ndarray, s: np.ndarray, new: np.ndarray) -> dict[str, Work]:
    def calibrate(method: str) -> np.ndarray:
        return cb.make_calibrator(method).fit(s, y).predict(new)

    methods = ("platt", "beta", "isotonic", "locfit_1", "shrinkage")
    return {method: partial(calibrate, method) for method in methods} | {
        "chapter metrics": lambda: cb.calibration_metrics(y, s, metrics=CHAPTER_METRICS),
        "all metrics": lambda: cb.calibration_metrics(y, s),
        "best_threshold": lambda: cb.best_threshold(y, s, cost_fp=10, cost_fn=1),
    }


def python_peers(y: np.ndarray, s: np.ndarray, new: np.ndarray) -> dict[tuple[str, str], Work]:
    def regress(features: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        model = LogisticRegression(tol=1e-8)
        model.set_params(**{"alpha": 0} if "alpha" in model.get_params() else {"C": np.inf})
        return model.fit(features(s), y).predict_proba(features(new))

    def cheapest() -> float:
        fpr, tpr, thresholds = roc_curve(y, s, drop_intermediate=False)
        return thresholds[np.argmin(10 * fpr * (1 - y.mean()) + (1 - tpr) * y.mean())]

    isotonic = IsotonicRegression(out_of_bounds="clip")
    peers = {
        ("platt", "scikit-learn"): lambda: regress(lambda p: logit(p)[:, None]),
        ("beta", "scikit-learn"): lambda: regress(lambda p: np.c_[np.log(p), -np.log(1 - p)]),
        ("isotonic", "scikit-learn"): lambda: isotonic.fit(s, y).predict(new),
        ("best_threshold", "scikit-learn"): cheapest,
    }
    if find_spec("betacal"):
        from betacal import BetaCalibration

        peers["beta", "betacal"] = lambda: BetaCalibration().fit(s, y).predict(new)
    return peers


def r_seconds(y: np.ndarray, s: np.ndarray, new: np.ndarray) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        for name, values in {"y": y, "s": s, "new": new}.items():
            values.astype(float).tofile(f"{folder}/{name}")
        done = subprocess.run(
            ["Rscript", "-e", R_PEERS], cwd=folder, capture_output=True, check=True
        )
    return dict(
        zip(["platt", "isotonic", "locfit_1"], map(float, done.stdout.split()[-3:]), strict=True)
    )


def measure(rows: int, with_r: bool) -> pd.DataFrame:
    data = draw(rows)
    works = {"argsort": data[1].argsort} | ours(*data)
    seconds = pd.Series({name: cpu_seconds(work) for name, work in works.items()})
    table = pd.DataFrame({"ms": 1000 * seconds, "argsorts": seconds / seconds["argsort"]})
    for name, work in works.items():
        inputs = (
            data if name in ("platt", "beta", "isotonic", "locfit_1", "shrinkage") else data[:2]
        )
        table.loc[name, "memory / input"] = peak_bytes(work) / sum(array.nbytes for array in inputs)
    for (name, peer), work in python_peers(*data).items():
        table.loc[name, f"{peer} / ours"] = cpu_seconds(work) / seconds[name]
    if with_r:
        table["R / ours"] = pd.Series(r_seconds(*data)) / seconds
    for shape in ("tied", "one tie group") if rows == 10**6 else ():
        tied = {name: cpu_seconds(work) for name, work in ours(*draw(rows, shape)).items()}
        table[f"{shape} / continuous"] = pd.Series(tied) / seconds
    return table


def by_kind_of_score(rows: int, with_r: bool) -> pd.DataFrame:
    """How many times faster than each peer, whose time depends on the kind of scores."""
    ratios: dict[str, dict[tuple[str, str], float]] = {}
    for shape in ("continuous", "Beta(2, 3)", "rare events", "tied"):
        y, s, new = draw(rows, shape)
        data = y, s.clip(1e-6, 1 - 1e-6), new.clip(1e-6, 1 - 1e-6)
        own = ours(*data)
        peers = {key: cpu_seconds(work) for key, work in python_peers(*data).items()}
        if with_r:
            peers |= {(name, "R"): seconds for name, seconds in r_seconds(*data).items()}
        ratios[shape] = {key: seconds / cpu_seconds(own[key[0]]) for key, seconds in peers.items()}
    return pd.DataFrame(ratios)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=float, nargs="+", default=[1e4, 1e6, 1e7])
    parser.add_argument("--without-r", action="store_true")
    parser.add_argument("--only", choices=["calls", "peers"])
    options = parser.parse_args()
    with_r = not options.without_r and shutil.which("Rscript") is not None
    warnings.simplefilter("ignore")
    tables = {}
    with threadpool_limits(1):
        if options.only != "calls":
            print("peer / ours, 1,000,000 rows")
            ratios = by_kind_of_score(10**6, with_r)
            print(ratios.to_string(float_format="{:.2f}".format), flush=True)
        for rows in map(int, () if options.only == "peers" else options.rows):
            table = tables[rows] = measure(rows, with_r)
            if rows // 10 in tables:
                table["growth / argsort's"] = table["argsorts"] / tables[rows // 10]["argsorts"]
            print(f"\n{rows:,} rows{'' if with_r else ', without R'}")
            print(table.to_string(float_format="{:.2f}".format, na_rep=""), flush=True)


if __name__ == "__main__":
    main()

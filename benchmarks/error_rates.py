"""False alarms and coverage in seeded simulations: python -m benchmarks.error_rates"""

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import special
from scipy.stats import norm

import calibridge as cb

DATA_SETS, ROWS, RESAMPLES = 1000, 500, 199
CONTESTS, SPLITS = 300, 15
MEAN, SD = -0.5, 1.5


def true_values() -> dict[str, float]:
    """Of a calibrated model with normal log-odds, by quadrature."""
    p = special.expit(norm.ppf((np.arange(200_000) + 0.5) / 200_000, MEAN, SD))
    auc = p @ (np.cumsum(1 - p) - (1 - p) / 2) / (p.sum() * (1 - p).sum())
    return {"brier": float(np.mean(p * (1 - p))), "auc": float(auc), "calibration_slope": 1.0}


def one_diagnosis(seed: int, truth: dict[str, float]) -> dict[str, bool]:
    draw = np.random.default_rng([1, seed])
    p = special.expit(draw.normal(MEAN, SD, ROWS))
    options = {"metrics": list(truth), "n_resamples": RESAMPLES, "random_state": seed}
    found = cb.diagnose({"y": draw.random(ROWS) < p, "p": p}, outcome="y", score="p", **options)
    covered = {
        f"{row.metric} interval covers": row.lower <= truth[row.metric] <= row.upper
        for row in found.metrics.itertuples()
    }
    return {"calibration test rejects": found.tests.p_value[0] < 0.05} | covered


def one_contest(seed: int) -> dict[str, bool]:
    """Two models that are equally good by symmetry, each with its cut-off tuned on the splits."""
    draw = np.random.default_rng([2, seed])
    signal = draw.normal(MEAN, SD, ROWS)
    table = {name: special.expit(signal + draw.normal(size=ROWS)) for name in "ab"}
    table["y"] = draw.random(ROWS) < special.expit(signal)
    options = {"cost_ratio": 2, "size": ROWS // 2, "seeds": SPLITS, "n_jobs": 1}
    result = cb.run_contest(table, outcome="y", score=["a", "b"], **options)
    alarms = {}
    for rule in ("empirical_raw", "platt_tstar"):
        costs = result.costs[result.costs.rule == rule].pivot(
            index="seed", columns="family", values="cost"
        )
        for test, share in {"plain": 0, "corrected": result.settings.test_share}.items():
            found = cb.paired_comparison(costs.a, costs.b, margin=0.01, test_share=share)
            alarms[f"{test} test rejects, {rule}"] = found.p_value < 0.05
    return alarms


def main() -> None:
    truth = true_values()
    for runs in (
        [delayed(one_diagnosis)(seed, truth) for seed in range(DATA_SETS)],
        [delayed(one_contest)(seed) for seed in range(CONTESTS)],
    ):
        outcomes = pd.DataFrame(Parallel(-1)(runs)).astype(float)
        rates = outcomes.agg(["mean", "sem"]).T.set_axis(["rate", "standard error"], axis=1)
        print(rates.to_string(float_format="{:.1%}".format), flush=True)


if __name__ == "__main__":
    main()

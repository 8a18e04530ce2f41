"""The contest's false alarms in a seeded simulation: python -m benchmarks.error_rates"""

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import special

import calibridge as cb

CONTESTS, ROWS, SPLITS = 300, 500, 15
MEAN, SD = -0.5, 1.5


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
    outcomes = pd.DataFrame(Parallel(-1)(map(delayed(one_contest), range(CONTESTS)))).astype(float)
    rates = outcomes.agg(["mean", "sem"]).T.set_axis(["rate", "standard error"], axis=1)
    print(rates.to_string(float_format="{:.1%}".format))


if __name__ == "__main__":
    main()

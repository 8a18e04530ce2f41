"""Rewrites size_answers.csv. Run it as a script, with PyPI's pmvalsampsize installed."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit, ndtri
from sklearn.metrics import roc_auc_score


def main():
    from pmvalsampsize.pmvalsampsize import pmvalsampsize

    answers = []
    for mean, sd, width in [(-1.5, 1, 0.2), (-4.5, 1.5, 0.4), (0.3, 0.6, 0.1)]:
        p = expit(mean + sd * ndtri((np.arange(20_000) + 0.5) / 20_000))
        area = roc_auc_score(
            np.repeat([1, 0], len(p)), np.tile(p, 2), sample_weight=np.append(p, 1 - p)
        )
        widths = {"oeciwidth": width, "csciwidth": width, "cstatciwidth": width / 2}
        found = pmvalsampsize(
            "b", float(p.mean()), float(area), lpnormal=(mean, sd), noprint=True, **widths
        )
        answers.append([mean, sd, width, *(line[1] for line in found["results_table"][:3])])
    columns = ["mean", "sd", "width", "observed_expected", "calibration_slope", "auc"]
    pd.DataFrame(answers, columns=columns).to_csv(
        Path(__file__).parent / "size_answers.csv", index=False
    )


if __name__ == "__main__":
    main()

"""The simulation against the chapter's own numbers."""

import numpy as np
import pandas as pd
import pytest

import calibridge as cb
from tests.reference import read_csv

KEYS = ["distortion", "scale", "method", "metric", "sample"]


def splits_ties_in_r(rows):
    """Round-off in R breaks ties on the flat stretches of locfit_0, which moves these metrics."""
    return (rows.method == "locfit_0") & rows.metric.isin(["ece_chapter", "qmse", "wmse"])


def test_the_stored_replications():
    def long(table):
        return table.melt(["distortion", "scale", "seed", "method", "sample"], var_name="metric")

    stored = read_csv("chapter_replications.csv")
    found = cb.simulate(replications=5, alpha=[1 / 3, 1, 3], gamma=[1 / 3, 3], n_jobs=1).metrics
    assert list(found) == list(stored)
    rows = long(stored).merge(long(found), on=[*KEYS, "seed"])
    assert len(rows) == 5 * 16 * 6
    assert (abs(rows.value_x - rows.value_y) <= np.where(splits_ties_in_r(rows), 2e-4, 1e-6)).all()


@pytest.mark.slow
@pytest.mark.published
def test_all_published_cells(run):
    run("simulate --density r4.3 --out out")
    rows = read_csv("chapter_tables.csv").merge(
        pd.read_csv("out/tables.csv", engine="pyarrow"), on=["kind", *KEYS]
    )
    assert len(rows) == 1512
    loose = np.where(rows.kind == "level", 2e-4, 0.01)
    tolerance = np.where(splits_ties_in_r(rows), loose, 0.5e-4)  # half of the last printed digit
    assert (abs(rows.mean_x - rows.mean_y) <= tolerance).all()
    assert (abs(rows.sd_x - rows.sd_y) <= tolerance).all()

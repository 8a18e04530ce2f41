"""Training rows, or several models, in one table."""

from itertools import product

import numpy as np
import pytest

import calibridge as cb
from tests.helpers.inputs import NAMED

pytestmark = pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")


def test_training_and_test_rows_are_not_mixed(table, run):
    table["part"] = np.repeat(["Train", "Test"], 300)
    table.to_csv("t.csv", index=False)
    table.to_parquet("t.parquet")
    for data, stream in product([table, "t.csv", "t.parquet"], [False, True]):
        with pytest.raises(cb.InputError, match="--where 'part=Test'"):
            cb.diagnose(data, **NAMED, stream=stream)
    with pytest.raises(cb.InputError, match="training rows"):
        cb.fit_rule(table, outcome="y", score="good")
    assert cb.diagnose(table, **NAMED, where={"part": ["Train", "Test"]}).tests.rows[0] == 600
    assert len(cb.diagnose(table, **NAMED, group="part").tests) == 3
    for harmless in (["train", "bus"], ["valid", "test"]):
        assert cb.diagnose(table.assign(part=harmless * 300), **NAMED).tests.rows[0] == 600


def test_a_long_table_of_models_is_not_pooled(table):
    long = table.melt("y", ["good", "bold"], "model", "p").sample(frac=1, random_state=0)
    for stream in (False, True):
        with pytest.raises(cb.InputError, match=r"names 2 models.*--where 'model=bold"):
            cb.diagnose(long, outcome="y", score="p", stream=stream)
    assert cb.diagnose(long, outcome="y", score="p", where={"model": "good"}).tests.rows[0] == 600
    with pytest.raises(cb.InputError, match="names 2 models"):
        cb.diagnose(long[37:], outcome="y", score="p")
    for honest in ({"model": table.w > 0}, {"method": table.site}):
        assert cb.diagnose(table.assign(**honest), **NAMED).tests.rows[0] == 600


@pytest.mark.parametrize(
    ("name", "values", "picked"),
    [
        ("is_train", [True, False], "False"),
        ("is_test", [0, 1], "1"),
        ("part", ["DEV", "OOT"], "OOT"),
    ],
)
def test_other_marks_of_training_rows(table, name, values, picked):
    with pytest.raises(cb.InputError, match=f"--where '{name}={picked}'"):
        cb.diagnose(table.assign(**{name: values * 300}), **NAMED)
    assert (
        cb.diagnose(table.assign(**{name: values * 300}), **NAMED, where={name: picked}).tests.rows[
            0
        ]
        == 300
    )


def test_a_dask_frame_is_looked_at_for_training_rows(table):
    frames = pytest.importorskip("dask.dataframe")
    for marked in ({"part": ["train", "test"] * 300}, {"is_train": [0, 1] * 300}):
        with pytest.raises(cb.InputError, match="training rows"):
            cb.diagnose(frames.from_pandas(table.assign(**marked), npartitions=2), **NAMED)

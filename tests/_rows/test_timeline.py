import numpy as np
import pytest

import calibridge as cb
from calibridge._findings.contest.splits import plan_splits
from calibridge._rows.design import Design
from tests.helpers.contests import run_small, words


@pytest.mark.parametrize("trains", [False, True])
def test_each_part_is_later_than_the_last_and_no_row_is_tested_twice(table, trains):
    dates = np.random.default_rng(0).integers(70, size=600)
    splits = plan_splits(table.y.to_numpy(), Design(), dates, 6, trains=trains)
    drawn = [splits.draw(seed) for seed in range(6)]
    for split in drawn:
        parts = [dates[part] for part in vars(split).values() if len(part)]
        assert len(parts) == (4 if trains else 2)
        assert all(parts[i].max() < parts[i + 1].min() for i in range(len(parts) - 1))
    tested = np.concatenate([split.test for split in drawn])
    assert sorted(tested) == list((dates >= dates[tested].min()).nonzero()[0])
    assert len(tested) == pytest.approx(300, abs=10)


def test_few_dates_give_few_windows(table, tmp_path):
    table.assign(day=[f"2024-{i % 8 + 1:02}-01" for i in range(600)]).to_csv(tmp_path / "t.csv")
    with pytest.warns(cb.CalibrationWarning, match="4 test windows"):
        result = run_small(tmp_path / "t.csv", score="good", date="day", seeds=15)
    assert "From 4 test windows by day" in words(result)

import numpy as np
import pytest

import calibridge as cb
from calibridge._findings.contest.splits import plan_splits
from calibridge._rows.design import Design
from tests.helpers.contests import run_small


def test_slow_splitting_shows_progress(table, monkeypatch):
    def stop(items, total, desc):
        raise LookupError(f"{desc} {total}")

    monkeypatch.setattr("calibridge._findings.contest.splits._ROWS_WORTH_PROGRESS", 1800)
    for seeds, first in [(2, "Rules 2"), (3, "Splits 3")]:
        with pytest.raises(LookupError, match=first):
            cb.run_contest(
                table, outcome="y", score="good", cost_ratio=1, seeds=seeds, progress=stop
            )


@pytest.mark.parametrize("trains", [False, True])
def test_a_group_stays_in_one_split(table, trains):
    groups = np.arange(600) // 7
    parts = vars(
        plan_splits(table.y.to_numpy(), Design(clusters=groups), None, 1, trains=trains).draw(0)
    ).values()
    assert sorted(np.concatenate(list(parts))) == list(range(600))
    assert sum(len(set(groups[rows])) for rows in parts) == groups.max() + 1
    shares = [0.45, 0.15, 0.2, 0.2] if trains else [0, 0, 0.5, 0.5]
    assert [len(rows) / 600 for rows in parts] == pytest.approx(shares, abs=0.03)


def test_a_cluster_is_split_as_a_group_is(table):
    table["id"] = np.arange(600) // 6
    clustered, grouped, plain = (
        run_small(table, score="good", **design).costs.query("rule == 'raw_tstar'").cost.tolist()
        for design in ({"cluster": "id"}, {"group": "id"}, {})
    )
    assert clustered == grouped != plain

"""A table of costs, as people write one."""

import json

import pandas as pd
import pytest

import calibridge as cb

COSTS = {"pay": {"0": 0, "1": 9}, "block": {"0": 4, "1": 0}}


def costs_of(table, costs):
    return cb.fit_rule(table, outcome="y", score="good", costs=costs).costs


@pytest.mark.parametrize(
    "saved",
    [
        COSTS,
        {action: dict(reversed(own.items())) for action, own in COSTS.items()},
        pd.DataFrame(COSTS).T.to_dict(),
        [{"action": action} | own for action, own in COSTS.items()],
    ],
    ids=["mapping", "event first", "pandas", "records"],
)
def test_costs_in_json(table, tmp_path, saved):
    (tmp_path / "c.json").write_text(json.dumps(saved))
    assert costs_of(table, tmp_path / "c.json") == COSTS


def test_json_that_could_be_either_way_round_is_refused(table, tmp_path):
    table["y"] = table.y.map({0: "no", 1: "yes"})
    saved = {"no": {"no": 0, "yes": 9}, "yes": {"no": 4, "yes": 0}}
    (path := tmp_path / "c.json").write_text(json.dumps(saved))
    with pytest.raises(cb.InputError, match="which keys are actions"):
        costs_of(table, path)
    path.write_text(json.dumps([{"action": action} | own for action, own in saved.items()]))
    assert costs_of(table, path) == saved

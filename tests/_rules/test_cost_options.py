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


def test_the_actions_of_a_costs_file_may_stand_anywhere_beside_remarks(table, tmp_path):
    (tmp_path / "c.csv").write_text("1,0,action,note\n$9,0,pay,as of 2024\n0,$4,block,\n")
    rule = cb.fit_rule(table, outcome="y", score="good", costs=tmp_path / "c.csv")
    assert rule.costs == {"pay": {"0": 0, "1": 9}, "block": {"0": 4, "1": 0}}


def test_a_total_of_costs_that_took_in_the_header_is_known_by_its_name(table, tmp_path):
    (tmp_path / "c.csv").write_text("action,0,1\npay,0,9\nblock,4,0\nTotal,4,10\n")
    with pytest.raises(cb.InputError, match="'Total'"):
        cb.fit_rule(table, outcome="y", score="good", costs=tmp_path / "c.csv")


@pytest.mark.parametrize("shape", ["index", "column", "sorted", "column and an index"])
def test_remarks_in_a_frame_of_costs_are_no_actions(table, shape):
    costs = pd.DataFrame(
        {"note": ["usual", "rare"], "action": ["pay", "block"], 0: [0, 4], 1: [9, 0]}
    )
    costs = {
        "index": costs.set_index("action").rename_axis(None),
        "column": costs,
        "sorted": costs.drop(columns="note").rename(columns={"action": "do"}).set_axis([7, 3]),
        "column and an index": costs.set_index("note"),
    }[shape]
    rule = cb.fit_rule(table, outcome="y", score="good", costs=costs)
    assert rule.costs == {"pay": {"0": 0, "1": 9}, "block": {"0": 4, "1": 0}}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (",0,1\ntrue 0,0,1\ntrue 1,5,0\n", "Its rows are outcomes"),
        ("y,0,1\n0,0,1\n1,5,0\n", "could be actions or outcomes"),
        ("class,0,1\n1,5,0\n0,0,1\n", "could be actions or outcomes"),
        ("approve,0,1\nreview,0.2,0.3\ndecline,1,0\n", "a header, or the costs of 'approve'"),
        ("decline,1,0\nreview,0.2,0.3\napprove,0,1\n", "a header, or the costs of 'decline'"),
    ],
)
def test_costs_whose_rows_may_not_be_the_actions_are_refused(table, tmp_path, text, cause):
    (path := tmp_path / "c.csv").write_text(text)
    with pytest.raises(cb.InputError, match=cause):
        costs_of(table, path)


@pytest.mark.parametrize("mark", ",;\t")
@pytest.mark.parametrize(
    ("corner", "no", "yes"),
    [
        *((corner, "do nothing", "send letter") for corner in ("", "action", "what to do")),
        *((corner, "0", "1") for corner in ("", "action", "Predicted")),
    ],
)
def test_costs_whose_rows_are_actions_are_read(table, tmp_path, mark, corner, no, yes):
    text = f"{corner},0,1\n{no},0,5\n{yes},1,0\n"
    (path := tmp_path / "c.csv").write_text(text.replace(",", mark))
    rule = cb.fit_rule(table, outcome="y", score="good", costs=path)
    assert rule.costs == {no: {"0": 0, "1": 5}, yes: {"0": 1, "1": 0}}


@pytest.mark.parametrize("corner", ["actual", "Truth", "y_true", "actual\\predicted"])
def test_costs_with_a_row_for_each_outcome_are_refused(table, tmp_path, corner):
    (path := tmp_path / "c.csv").write_text(f"{corner},0,1\n0,0,1\n1,5,0\n")
    for costs in (path, pd.read_csv(path, index_col=0)):
        with pytest.raises(cb.InputError, match="Its rows are outcomes"):
            costs_of(table, costs)

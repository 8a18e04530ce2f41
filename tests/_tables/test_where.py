import pandas as pd
import pytest

import calibridge as cb

NAMED = {"outcome": "y", "score": "good"}


@pytest.fixture
def mixed(table):
    """The rows that are not wanted have every kind of fault."""
    others = table.assign(split="train", good="none", y=0.5)
    return pd.concat([others, table.assign(split="test")], ignore_index=True)


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    "where", [{"SPLIT": "test"}, {"y": [0, 1]}, {"split": ["test"], "y": ["1.0", 0]}]
)
def test_it_is_as_if_there_were_no_other_rows(table, mixed, where, stream, tmp_path):
    mixed.to_csv(tmp_path / "t.csv", index=False)
    expected = cb.diagnose(table, **NAMED, metrics="brier", stream=stream)
    for data in mixed, tmp_path / "t.csv":
        found = cb.diagnose(data, **NAMED, metrics="brier", stream=stream, where=where)
        pd.testing.assert_frame_equal(found.metrics, expected.metrics)
        assert "Only rows with" in str(found)


def test_rules_and_contests_take_it(table, mixed, run):
    mixed.to_csv("t.csv", index=False)
    given = (
        "t.csv --outcome y --score good --cost-fp 1 --cost-fn 2 --where split=test --where site=NA"
    )
    own = table[table.site == "NA"]
    assert f"rests on {len(own)} rows" in run(f"fit {given} --out r.json").stdout
    assert cb.load_rule("r.json").predict(0.3) == pytest.approx(
        cb.fit_rule(own, **NAMED).predict(0.3)
    )
    said = " ".join(run(f"contest {given} --seeds 2 --size 100").stdout.split())
    assert f"of {len(own)} rows" in said
    assert "Only rows with split = test and site = NA" in said
    assert "as in split=test" in run(f"fit {given} --where y!=1 --out r.json", status=2).output


def test_the_findings_command_keeps_it(mixed):
    options = {"score": "bold", "cost_fp": 1, "cost_fn": 9, "where": {"split": "test"}}
    assert "--where split=test" in str(cb.diagnose(mixed, outcome="y", **options))


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("where", "cause"),
    [
        (
            {"split": ["test", "Tset"]},
            "no row has 'Tset' in column 'split', which has 'test', 'train'",
        ),
        ({"split": "test", "y": 0.5}, "no row has all of those values"),
        ({"fold": 1}, "'fold'"),
        ({"split": []}, "one value or a list"),
        ("split == 'test'", "as in .'split': 'test'."),
    ],
)
def test_a_slip_is_named(mixed, where, cause, stream):
    with pytest.raises(cb.InputError, match=cause):
        cb.diagnose(mixed, **NAMED, where=where, stream=stream)

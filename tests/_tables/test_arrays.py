import json

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

import calibridge as cb
from calibridge._cli import main
from tests.helpers.formats import DATA, assert_is_data


def test_json_values_stay_as_written(tmp_path, rule):
    (path := tmp_path / "t.jsonl").write_text(
        '{"p": 0.5, "id": 123456789012345678901, "day": "2024-01-31"}\n{"p": 1, "tags": [1]}\n'
    )
    cb.apply_rule(rule, path, out=tmp_path / "out.parquet")
    found = pq.read_table(tmp_path / "out.parquet").to_pydict()
    assert found["id"] == ["123456789012345678901", None]
    assert (found["day"], found["tags"]) == (["2024-01-31", None], [None, "[1]"])


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("orient", ["columns", "records", "index", "split", "table"])
def test_each_layout_of_pandas(saved, orient, indent):
    frame = pd.DataFrame({"y": [0, 1] * 6, "p": np.arange(12) / 16, "site": ["a", None] * 6})
    text = frame.to_json(orient=orient, indent=indent, index=False if orient == "table" else None)
    for wanted in [], ["P", "y"]:
        found = cb.read_table(saved(text, "t.json"), columns=wanted, keep_others=True)
        pd.testing.assert_frame_equal(found, frame, check_dtype=False)


@pytest.mark.parametrize("orient", ["columns", "index", "split"])
def test_pandas_row_labels_are_kept(saved, orient):
    path = saved(pd.DataFrame({"p": [0.5, 0.25]}, [7, 3]).to_json(orient=orient), "t.json")
    assert cb.read_table(path).to_dict("list") == {"p": [0.5, 0.25], "__index_level_0__": [7, 3]}


def test_named_lists_are_columns_and_one_record_is_a_row(saved):
    path = saved('{"y": [0, 1], "p": [0.2, 0.7]}', "t.json")
    assert cb.read_table(path).to_dict("list") == {"y": [0, 1], "p": [0.2, 0.7]}
    assert_is_data(saved(json.dumps(DATA | {"model": "net", "sizes": [3, 1]}), "t.json"))
    for name, wanted in ("t.json", ["p"]), ("t.jsonl", []):
        found = cb.read_table(
            saved('{"p": 0.5, "tags": [1, 2]}', name), columns=wanted, keep_others=True
        )
        assert found.to_dict("list") == {"p": [0.5], "tags": ["[1, 2]"]}


def test_json_on_standard_input(saved, rule, tmp_path):
    cb.save_rule(rule, path := tmp_path / "rule.json")
    for text in '[\n {"p": 0.9}]', '{"p": [0.9]}', '{"p": 0.9}':
        printed = CliRunner().invoke(main, ["apply", str(path), "-"], input=text).stdout
        assert printed.splitlines() == ["p,probability,decision", "0.9,1,1"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"y": [0, 1], "p": [0.5]}', r"shapes are 'y' \(2,\), 'p' \(1,\)"),
        ("[[0, 0.5]]", "Row 1 must be an object"),
        ('[{"y": 0, "p": 0.5},', "as JSON .*line 1"),
        ("[]", "no rows"),
    ],
)
def test_json_that_is_no_table(saved, text, words):
    with pytest.raises(cb.InputError, match=words):
        cb.read_table(saved(text, "t.json"), columns=["y", "p"])


class Trap:
    def __reduce__(self):
        return pytest.fail, ("It was unpickled.",)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_named_arrays(tmp_path, save):
    p, path = np.array(DATA["p"], np.float16), tmp_path / "t.npz"
    columns = {
        "y": np.array(DATA["y"], ">i4"),
        "p": p[:, None],
        "site": np.array(DATA["site"], "S"),
    }
    others = {
        "both": np.c_[1 - p, p],
        "epoch": 3,
        "losses": [1.0] * 9,
        "notes": np.array([Trap()] * 4),
    }
    save(path, **columns, **others)
    assert_is_data(path)
    assert list(cb.read_table(path, text="site")) == list(DATA)
    assert cb.read_table(path, columns="both[1]")["both[1]"].tolist() == DATA["p"]
    refused = {"both": r"\(4, 2\).*both\[1]", "epoch": r"'epoch' \(\)", "losses": r"\(9,\)"}
    for name, words in (refused | {"notes": "pickled objects"}).items():
        with pytest.raises(cb.InputError, match=words):
            cb.read_table(path, columns=["y", name])

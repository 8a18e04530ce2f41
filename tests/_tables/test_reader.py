import sys

import pandas as pd
import pytest

import calibridge as cb


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.orc", "x", r"\.orc files are not read"),
        ("t.parquet.gz", "x", "unpack it first"),
        ("t.jsonl", '[{"p": 1}]', "JSON Lines.*Line 1"),
        ("t.jsonl", '{"p": 1}\n{"p": 1, "p": 2}', "occurs twice.*Line 2"),
        ("t.feather", "x", "cannot be read as Feather"),
        ("t.dta", "x", r"Stata files need an extra.*calibridge\[readstat\]"),
    ],
)
def test_what_is_not_read_is_named(tmp_path, monkeypatch, name, text, message):
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    (tmp_path / name).write_text(text)
    with pytest.raises(cb.InputError, match=message):
        cb.read_table(tmp_path / name)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("y,p\n", "no rows"),
        ("y,prob\n1,0.5\n", "no column 'p'"),
        ("y,pp\n1,0.5\n", "nearest names are: 'pp'"),
        ("y,p,p\n1,0.5,0.6\n", "2 columns could be 'p'"),
        ("y,p\n1,0.5\n0,0,25\n1,0.5\n", "Line 3 has 3 cells"),
        ("y,p\n1,0,5\n0,0,25\n", "Line 2 has 3 cells"),
        ('y,p,note\n1,0.5,a\n1,0.5,"5 inch\n0,0.25,b\n', "Line 3 has a quote"),
        ("y;p\n1;0.5;\n0;0.5;note\n1;0.5;\n", "Line 2 has 3 cells"),
        ("y,p\n1,0.5\n0,high\n", "1 other value, such as 'high'"),
        ("y,p,id\n1,0.5,a\n,,b\n", "'y' has 1 missing value"),
        ("y,p\nyes,0.5\nNA,#N/A\n", "'p' has 1 missing value"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not a? ?text"),
    ],
)
def test_faults_are_named(saved, content, message):
    with pytest.raises(ValueError, match=message):
        cb.diagnose(saved(content), outcome="y", score="p")


@pytest.mark.parametrize("ending", ["xlsx", "parquet", "rds", "rda"])
def test_a_damaged_file_is_refused_by_name(saved, ending):
    with pytest.raises(ValueError, match=rf"bad\.{ending}: It cannot be read as"):
        cb.read_table(saved("not what it claims", f"bad.{ending}"))


def test_types_are_kept_on_request(tmp_path):
    dose = pd.Categorical(["high", None], ["low", "high"], ordered=True)
    table = pd.DataFrame({"dose": dose, "n": pd.array([1, None], "Int64"), "x": [1.0, None]})
    table["code"] = ["1.10", "NA"]
    table.to_parquet(tmp_path / "t.parquet")
    table.assign(x=["2.0", ""]).to_csv(tmp_path / "t.csv", index=False)
    pd.testing.assert_frame_equal(cb.read_table(tmp_path / "t.parquet", keep_types=True), table)
    assert list(cb.read_table(tmp_path / "t.csv", keep_types=True).dtypes[1:3]) == ["Int64", float]
    assert cb.read_table(tmp_path / "t.parquet").n.dtype == float

import warnings

import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

import calibridge as cb


@pytest.mark.parametrize(
    ("text", "weights"),
    [
        ("p;w\n0,5;1.234\n0,25;12\n", [1234, 12]),
        ("p;w\n0.5;1,234\n0.25;12\n", [1234, 12]),
        ("p;w\n0,5;1,234\n0,25;12\n", [1.234, 12]),
        ("p;w\n1;1 234,5\n0;1.234.567\n", [1234.5, 1234567]),
    ],
)
def test_thousands(saved, text, weights):
    assert cb.read_table(saved(text)).w.tolist() == weights


def test_a_doubtful_mark_is_not_guessed(saved):
    path = saved("p;w\n1;1,234\n0;12\n")
    with pytest.raises(ValueError, match=r"'1,234'.*--decimal"):
        cb.read_table(path)
    assert cb.read_table(path, decimal=".").w[0] == 1234


@pytest.mark.parametrize("code", ["007", "12345678901234567891"])
def test_codes_that_lose_digits_as_numbers_warn(saved, code):
    path = saved(f"id,p\n1,0.5\n{code},0.25\n")
    with pytest.warns(cb.CalibrationWarning, match=code):
        cb.read_table(path)
    assert cb.read_table(path, text="id").id[1] == code


def test_in_a_file_with_semicolons_a_point_may_mark_thousands(saved):
    with pytest.raises(cb.InputError, match=r"'1\.000'.*--decimal"):
        cb.read_table(saved("action;cost\nwait;1.000\nact;50\n"))


def fitted(data, **options):
    rule = cb.fit_rule(data, outcome="y", score="good", method="platt", **options)
    return rule.frames()["performance"]


@pytest.mark.parametrize(
    "spell",
    [
        "${:,.2f}".format,
        "USD {:,.2f}".format,
        lambda x: f"{x:_.2f}\xa0€".replace(".", ",").replace("_", ".") if x else "0",
    ],
)
def test_costs_written_as_money(table, tmp_path, spell):
    plain = table.assign(loss=[375.59, 1200.0, 0.0] * 200)
    written = plain.assign(loss=plain.loss.map(spell))
    written.to_csv(path := tmp_path / "t.csv", index=False)
    costs = {"cost_fp": 300, "cost_fn": "loss"}
    for data in written, path:
        pd.testing.assert_frame_equal(fitted(data, **costs), fitted(plain, **costs))
    rule = cb.fit_rule(plain, outcome="y", score="good", method="platt", **costs)
    cb.apply_rule(rule, path, out=tmp_path / "out.csv")
    decided = cb.read_table(tmp_path / "out.csv", text="site", keep_others=True)
    assert decided.decision.tolist() == rule.decide(plain.good, cost_fn=plain.loss).tolist()
    assert decided.loss.tolist() == written.loss.tolist()


def test_a_table_of_costs_in_money(table, saved):
    path = saved('action,0,1\nwait,$0,"$1,200.50"\nact,$20,($5)\n')
    rule = cb.fit_rule(table, outcome="y", score="good", costs=path)
    assert rule.costs == {"wait": {"0": 0, "1": 1200.5}, "act": {"0": 20, "1": -5}}


def test_whole_dollars_are_read_by_the_files_marks(table, tmp_path):
    (written := table.assign(loss="$1,200")).to_csv(path := tmp_path / "t.csv", index=False)
    costs = {"cost_fp": 300, "cost_fn": "loss"}
    pd.testing.assert_frame_equal(fitted(path, **costs), fitted(table.assign(loss=1200), **costs))
    with pytest.raises(cb.InputError, match="'1,200', whose mark"):
        fitted(written, **costs)


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        (["$5", "€5"], r"in both \$ and €"),
        (["5k", "7k"], "such as '5k'"),
        (["$5", "free"], "300 other values, such as 'free'"),
        (["$5", "($5"], r"such as '\(\$5'"),
    ],
)
def test_costs_that_are_not_plain_money(table, cells, words):
    with pytest.raises(cb.InputError, match=words):
        fitted(table.assign(loss=cells * 300), cost_fp=1, cost_fn="loss")


def never_cost(path, **options):
    named = {"outcome": "y", "score": "p", "cost_fp": 1, "cost_fn": "due", "metrics": "brier"}
    with warnings.catch_warnings(action="ignore", category=cb.CalibrationWarning):
        return cb.diagnose(path, **named, **options).regret.never[0]


def test_money_with_three_decimals_is_in_doubt_whatever_the_other_columns(tmp_path):
    (path := tmp_path / "t.csv").write_text('y,p,due\n1,0.5,"$1,234"\n0,0.25,$850\n')
    assert never_cost(path) == 617
    path.write_text("y,p,due\n1,0.5,1.234 €\n0,0.25,850 €\n", encoding="utf-8")
    with pytest.raises(cb.InputError, match="may set off decimals or thousands"):
        never_cost(path)


def test_money_as_long_text_in_parquet(tmp_path):
    due = pa.array(["$1,200.00", "$3.50"], pa.large_string())
    parquet.write_table(
        pa.table({"y": [1, 0], "p": [0.5, 0.25], "due": due}), tmp_path / "t.parquet"
    )
    assert never_cost(tmp_path / "t.parquet") == 600


def test_a_column_that_mixes_per_cent_with_plain_numbers_is_refused(tmp_path):
    (path := tmp_path / "rows.csv").write_text("y,p\n0,0\n1,1%\n0,NA\n1,5%\n")
    assert cb.read_table(path).p.dropna().tolist() == [0, 0.01, 0.05]
    path.write_text("y,p\n0,0.2\n1,1%\n0,5%\n")
    for data in path, {"y": [0, 1, 0], "p": ["0.2", "1%", "5%"]}:
        with pytest.raises(cb.InputError, match=r"'p' mixes per cent, such as '1%', .* '0.2'"):
            cb.diagnose(data, outcome="y", score="p")

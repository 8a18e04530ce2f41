import sqlite3
import subprocess
import sys
import unicodedata
from contextlib import closing

import pytest

import calibridge as cb
from tests.helpers.round_trips import fitted_labels, rows_for
from tests.label_cases import DIFFERENT, OLDER, SAME, numbered_rule


@pytest.mark.parametrize("label", SAME)
def test_one_label_by_every_route(tmp_path, label):
    rule = numbered_rule(tmp_path / "rule.json", ["other", label])
    for form in SAME[label]:
        assert rule.predict([0.5], group=[form]).tolist() == [0.02], form
        frame = rows_for([form])
        assert fitted_labels(frame) == [label], form
        frame.to_parquet(tmp_path / "in.parquet")
        for ending in ("csv", "xlsx", "parquet"):
            cb.apply_rule(rule, tmp_path / "in.parquet", out=(out := tmp_path / f"out.{ending}"))
            assert fitted_labels(out) == [label], (form, ending)


def test_labels_that_only_look_alike_stay_apart():
    assert len(fitted_labels(rows_for(DIFFERENT))) == len(DIFFERENT)


@pytest.mark.parametrize(("stored", "label"), OLDER)
def test_older_spellings_still_match(tmp_path, stored, label):
    rule = numbered_rule(tmp_path / "rule.json", ["other", stored])
    for form in [stored, *SAME.get(label, [label])]:
        assert rule.predict([0.5], group=[form]).tolist() == [0.02], form


def test_an_old_rule_keeps_its_two_parts_for_what_is_now_one_label(tmp_path):
    labels = [unicodedata.normalize(form, "Genève") for form in ("NFD", "NFC")]
    rule = numbered_rule(tmp_path / "rule.json", labels)
    assert rule.predict([0.5, 0.5], group=labels).tolist() == [0.01, 0.02]
    table = "CREATE TABLE t AS SELECT 0.5 AS p, ? AS g"
    for label, expected in zip(labels, [0.01, 0.02], strict=True):
        with closing(sqlite3.connect(":memory:")) as database:
            database.execute(table, [label])
            assert database.execute(rule.to_sql("t")).fetchone()[-2] == expected


def test_deciding_on_days_loads_no_table_library(tmp_path):
    numbered_rule(tmp_path / "rule.json", ["2024-01-05 00:00:00"])
    script = (
        "import sys, datetime, calibridge as cb\n"
        "cb.load_rule('rule.json').decide([0.5], group=[datetime.date(2024, 1, 5)])\n"
        "assert not {'pandas', 'pyarrow', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)

import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import calibridge as cb
from calibridge._calibrators.method_table import METHODS
from tests.helpers.score_ranges import P, rule_on
from tests.helpers.sql import IDENTITY, constant_groups, quoted, store
from tests.reference import FOLDER
from tests.rule_cases import (
    BY_ROW,
    HERMITE,
    LINEAR,
    MAPS,
    NAMES,
    in_python,
    part,
    probing_rows,
    rule_of,
    write_every_rule,
)

AWKWARD = ["O'Brien", 'a"b', "x'); DROP TABLE t; --", "two\nlines", "/* c", "back\\", "é 日本", "?"]


@pytest.mark.parametrize("method", ["none", "shrinkage"])
def test_sql_tolerates_the_same_round_off(method):
    rule = rule_on(P, method)
    with closing(sqlite3.connect(":memory:")) as database:
        pd.DataFrame({"p": [-1e-9, 1.0000001, 1.000001]}).to_sql("t", database, index=False)
        low, high, beyond = (row[1:] for row in database.execute(rule.to_sql("t")))
    assert_allclose([low[0], high[0]], rule.predict([0, 1]), rtol=1e-12)
    assert (low[1], high[1], beyond) == (0, 1, (None, None))


def in_sql(database, query):
    """Probabilities and any decisions, as numbers, with NaN for NULL."""
    found = database.execute(f"{query} ORDER BY id")
    added = 1 if found.description[-1][0] == "probability" else 2
    rows = [[NAMES.index(x) if x in NAMES else x for x in row[-added:]] for row in found.fetchall()]
    return np.array(rows, dtype=float).T


def assert_same(database, rule, rows, note="", **options):
    probabilities, *decisions = in_sql(database, rule.to_sql("t", **options))
    expected = in_python(rule, rows, **options)
    assert_allclose(probabilities, expected[0], rtol=0, atol=1e-12, err_msg=note)
    assert_array_equal(decisions, expected[1:], err_msg=note)


def test_every_map_under_every_policy(database, tmp_path):
    write_every_rule(tmp_path)
    store(database, rows := probing_rows([*MAPS, "unseen"]))
    for path in tmp_path.glob("*.json"):
        rule = cb.load_rule(path)
        options = {"unseen_group": "pooled"} if rule.group else {}
        assert_same(database, rule, rows, path.name, **options)


def test_version_1_files(database):
    rule = cb.load_rule(FOLDER / "rule_v1.json")
    store(database, rows := probing_rows(list(rule.threshold)))
    assert_same(database, rule, rows)
    with pytest.raises(cb.InputError, match="pooled"):
        rule.to_sql("t", unseen_group="pooled")


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
@pytest.mark.parametrize("options", [{"cutoff": "empirical"}, {"prevalence": 0.3}])
def test_fitted_rules_on_their_own_rows(database, table, options):
    store(database, rows := {"bold": table["bold"]})
    given = {"outcome": "y", "score": "bold", "cost_fp": 1, "cost_fn": 2, **options}
    for method in METHODS:
        assert_same(database, cb.fit_rule(table, method=method, **given), rows, method)


@pytest.mark.filterwarnings("ignore:The rule was given .* far outside")
def test_scores_beyond_0_and_1(database, rule_path):
    store(database, rows := {"p": [-1e150, -800.0, -1.0, 0.5, 2.0, 800.0, 1e150]})
    for name in "logistic", "steep", "linear", "step", "extended_linear", "hermite", "odds_ratio":
        assert_same(database, rule_of(rule_path, [part(MAPS[name])]), rows, name)


@pytest.mark.parametrize("kind", ["INTEGER", "DECIMAL(5, 2)", "REAL", "VARCHAR"])
def test_scores_of_any_type_are_doubles(database, rule_path, kind):
    store(database, {"p": [0, 1, 2, 10, 25]}, p=kind)
    line = {"kind": "linear", "knots": [0, 20], "values": [0, 1]}
    probabilities, _ = in_sql(database, rule_of(rule_path, [part(line)]).to_sql("t"))
    assert probabilities.tolist() == [0, 0.05, 0.1, 0.5, 1]


def test_text_that_sqlite_would_read_as_0_gets_null(rule_path):
    with closing(sqlite3.connect(":memory:")) as database:
        store(database, {"p": ["0.75", "", "NA", "0,75"]})
        probabilities, _ = in_sql(database, rule_of(rule_path, [part(IDENTITY)]).to_sql("t"))
    assert_array_equal(probabilities, [0.75, np.nan, np.nan, np.nan])


def test_rows_that_python_refuses_get_null(database, rule_path):
    good = {"p": 0.5, "kind": "a", "amount": 9.0, "fee": 1.0}
    faults = [("p", value) for value in (None, np.nan, np.inf, -0.1, 1.1)]
    faults += [("amount", value) for value in (None, np.nan, np.inf, -1.0)]
    faults += [("kind", None), ("kind", "b")]
    records = [good, *(good | {name: value} for name, value in faults)]
    store(database, {name: [record[name] for record in records] for name in good})
    parts = [part(MAPS["beta"], "gain", "a"), part(LINEAR, "always")]
    rule = rule_of(rule_path, parts, group="kind", **BY_ROW)
    for record in records[1:]:
        with pytest.raises(cb.InputError):
            in_python(rule, {name: [value] for name, value in record.items()})
    for unseen, answered in ("refuse", [0]), ("pooled", [0, len(faults)]):
        for column in in_sql(database, rule.to_sql("t", unseen_group=unseen)):
            assert np.flatnonzero(~np.isnan(column)).tolist() == answered


@pytest.mark.parametrize(
    ("labels", "cells"),
    [
        (["1", "-2", "100000"], [1, -2, 100000]),
        (["1", "2.5", "1e-05", "10000000000000000"], [1.0, 2.5, 1e-5, 1e16]),
        (["TRUE", "FALSE"], [True, False]),
        (["TRUE", "1", "01", "a", "A", "nan"], ["true", "1.0", "01", " a ", "A", "nan"]),
        (AWKWARD, AWKWARD),
    ],
)
def test_labels_match_as_in_python(database, rule_path, labels, cells):
    store(database, rows := {"p": [0.5] * len(cells), "kind": cells})
    rule = constant_groups(rule_path, labels)
    assert_allclose(in_sql(database, rule.to_sql("t"))[0] * 100, np.arange(len(cells)) + 1)
    assert_same(database, rule, rows)


@pytest.mark.parametrize("name", AWKWARD)
def test_names_stay_text_and_no_other_column_appears(database, rule_path, name):
    rows = {name: [0.6], f"{name}g": ["a"], f"{name}c": [4.0]}
    store(database, rows, quoted(name))
    rule = constant_groups(rule_path, ["a"], score=name, group=f"{name}g", cost_fn=f"{name}c")
    result = database.execute(rule.to_sql(name, prefix=name))
    added = [f"{name}probability", f"{name}decision"]
    assert [column[0] for column in result.description] == ["id", *rows, *added]
    assert result.fetchall() == [(0, 0.6, "a", 4.0, 0.01, 1)]


def test_dots_name_a_schema_unless_quoted(database, rule_path):
    rule = rule_of(rule_path, [part(IDENTITY)])
    store(database, {"p": [0.25]})
    store(database, {"p": [0.75]}, '"main.t"')
    for table, p in ("main.t", 0.25), ('"main.t"', 0.75), ('main."main.t"', 0.75):
        assert in_sql(database, rule.to_sql(table))[0] == [p]


def test_an_old_probability_does_not_decide_and_a_missing_column_is_an_error(database, rule_path):
    store(database, {"p": [0.9], "probability": [0.0]})
    rule = rule_of(rule_path, [part(IDENTITY)])
    assert in_sql(database, rule.to_sql("t")).tolist() == [[0.9], [1]]
    with pytest.raises((sqlite3.Error, duckdb.Error), match="absent"):
        database.execute(rule.to_sql("t", score="absent"))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"table": ""}, "table must be a name"),
        ({"table": "a..b"}, "table must be a name"),
        ({"table": "a\0"}, "cannot hold"),
        ({"score": [0.5]}, "score must be a name"),
        ({"score": "Probability"}, "prefix"),
        ({"group": "site"}, "without groups"),
        ({"unseen_group": "drop"}, "unseen_group"),
        ({"cost_fn": "amount"}, "cost_fn"),
    ],
)
def test_bad_options(rule_path, options, words):
    with pytest.raises(cb.InputError, match=words):
        rule_of(rule_path, [part(IDENTITY)]).to_sql(**{"table": "t"} | options)


@pytest.mark.slow
def test_thousands_of_knots(database, rule_path):
    knots = np.sort(np.random.default_rng(1).random(2100))
    line = {"kind": "linear", "knots": knots.tolist(), "values": (knots**2).tolist()}
    store(database, rows := {"p": np.r_[0, knots, knots - 1e-7, 1]})
    assert_same(database, rule_of(rule_path, [part(line, "score")]), rows)


@pytest.mark.slow
def test_nesting_does_not_multiply_the_text(database, rule_path):
    record = HERMITE
    # Before 3.46, SQLite's parser has a stack of 100, which six levels overflow. A fit makes one.
    is_shallow = isinstance(database, sqlite3.Connection) and sqlite3.sqlite_version_info < (3, 46)
    for _ in range(5 if is_shallow else 10):
        record = {"kind": "odds_ratio", "ratio": 1.1, "map": record}
    rule = rule_of(rule_path, [part(record, "gain")], **BY_ROW)
    assert len(rule.to_sql("t")) < 400_000
    assert "AS named" in rule.to_sql("t")
    store(database, rows := probing_rows(["a"]))
    assert_same(database, rule, rows)

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import calibridge as cb
from calibridge._calibrators.method_table import METHODS
from tests.helpers.score_ranges import P, rule_on
from tests.helpers.sql import AWKWARD, IDENTITY, constant_groups, in_sql
from tests.reference import FOLDER
from tests.rule_cases import (
    BY_ROW,
    HERMITE,
    LINEAR,
    MAPS,
    in_python,
    part,
    probing_rows,
    rule_of,
    write_every_rule,
)

SPACES = [chr(code) for code in range(2**16) if not chr(code).strip()]


@pytest.mark.parametrize("method", ["none", "shrinkage"])
def test_sql_tolerates_the_same_round_off(method):
    rule = rule_on(P, method)
    with closing(sqlite3.connect(":memory:")) as database:
        pd.DataFrame({"p": [-1e-9, 1.0000001, 1.000001]}).to_sql("t", database, index=False)
        low, high, beyond = (row[1:] for row in database.execute(rule.to_sql("t")))
    assert_allclose([low[0], high[0]], rule.predict([0, 1]), rtol=1e-12)
    assert (low[1], high[1], beyond) == (0, 1, (None, None))


def assert_same(database, rule, rows, note="", **options):
    probabilities, *decisions = in_sql(database, rule, **options)
    expected = in_python(rule, rows, **options)
    assert_allclose(probabilities, expected[0], rtol=0, atol=1e-12, err_msg=note)
    assert_array_equal(decisions, expected[1:], err_msg=note)


@pytest.mark.slow
def test_every_map_under_every_policy(database, tmp_path):
    write_every_rule(tmp_path)
    database.store(rows := probing_rows([*MAPS, "unseen"]))
    for path in tmp_path.glob("*.json"):
        rule = cb.load_rule(path)
        options = {"unseen_group": "pooled"} if rule.group else {}
        assert_same(database, rule, rows, path.name, **options)


def test_version_1_files(database):
    rule = cb.load_rule(FOLDER / "rule_v1.json")
    database.store(rows := probing_rows(list(rule.threshold)))
    assert_same(database, rule, rows)
    with pytest.raises(cb.InputError, match="pooled"):
        rule.to_sql("t", unseen_group="pooled")


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
@pytest.mark.parametrize("options", [{"cutoff": "empirical"}, {"prevalence": 0.3}])
def test_fitted_rules_on_their_own_rows(database, table, options):
    database.store(rows := {"bold": table["bold"]})
    given = {"outcome": "y", "score": "bold", "cost_fp": 1, "cost_fn": 2, **options}
    for method in METHODS:
        assert_same(database, cb.fit_rule(table, method=method, **given), rows, method)


@pytest.mark.filterwarnings("ignore:The rule was given .* far outside")
def test_scores_beyond_0_and_1(database, rule_path):
    database.store(rows := {"p": [-1e150, -800.0, -1.0, 0.5, 2.0, 800.0, 1e150]})
    for name in "logistic", "steep", "linear", "step", "extended_linear", "hermite", "odds_ratio":
        assert_same(database, rule_of(rule_path, [part(MAPS[name])]), rows, name)


@pytest.mark.parametrize("kind", ["INTEGER", "DECIMAL(5, 2)", "REAL", "VARCHAR"])
def test_scores_of_any_type_are_doubles(database, rule_path, kind):
    database.store({"p": [0, 1, 2, 10, 25]}, p=kind)
    line = {"kind": "linear", "knots": [0, 20], "values": [0, 1]}
    probabilities, _ = in_sql(database, rule_of(rule_path, [part(line)]))
    assert probabilities.tolist() == [0, 0.05, 0.1, 0.5, 1]


def test_text_that_is_no_number_gets_null(database, rule_path):
    database.store({"p": ["0.75", " 25e-2 ", "1e-999", "", "NA", "0,75", "0.5 kg", "1e999", "NaN"]})
    rule = rule_of(rule_path, [part(IDENTITY)])
    if (database.kind, database.dialect) == ("duckdb", None):
        with pytest.raises(Exception, match="Could not convert"):
            in_sql(database, rule)
    else:
        tiny = np.nan if database.kind == "postgres" else 0  # which cannot cast it
        assert_array_equal(in_sql(database, rule)[0], [0.75, 0.25, tiny, *[np.nan] * 6])


def test_tiny_numbers_neither_abort_the_query_nor_are_lost(database, rule_path):
    scores = np.r_[0, 5e-324, 10.0 ** -np.arange(2, 323, 10), 1]
    database.store(rows := {"p": scores, "amount": scores[::-1], "fee": scores})
    close = {"kind": "linear", "knots": [1e-303, 1e-301, 1e-200, 9], "values": [0, 0.4, 0.5, 0.6]}
    flat = HERMITE | {"knots": [0, 0.5], "values": [0, 0.1], "slopes": [0, 0.6], "curvature": 0}
    odds = [{"kind": "odds_ratio", "ratio": 1e-30, "map": MAPS[m]} for m in ("steep", "identity")]
    for record in close, flat, *odds, {"kind": "average", "maps": [IDENTITY, flat, flat]}:
        rule = rule_of(rule_path, [part(record, "gain")], cost_fn="amount", cost_fp=0.25)
        assert_same(database, rule, rows, record["kind"])


def test_rows_that_python_refuses_get_null(database, rule_path):
    good = {"p": 0.5, "kind": "a", "amount": 9.0, "fee": 1.0}
    faults = [("p", value) for value in (None, np.nan, np.inf, -0.1, 1.1)]
    faults += [("amount", value) for value in (None, np.nan, np.inf, -1.0)]
    faults += [("kind", None), ("kind", "b")]
    records = [good, *(good | {name: value} for name, value in faults)]
    database.store({name: [record[name] for record in records] for name in good})
    parts = [part(MAPS["beta"], "gain", "a"), part(LINEAR, "always")]
    rule = rule_of(rule_path, parts, group="kind", **BY_ROW)
    for record in records[1:]:
        with pytest.raises(cb.InputError):
            in_python(rule, {name: [value] for name, value in record.items()})
    for unseen, answered in ("refuse", [0]), ("pooled", [0, len(faults)]):
        for column in in_sql(database, rule, unseen_group=unseen):
            assert np.flatnonzero(~np.isnan(column)).tolist() == answered


@pytest.mark.parametrize(
    ("labels", "cells"),
    [
        (["1", "-2", "100000"], [1, -2, 100000]),
        (["1", "2.5", "1e-05", "10000000000000000"], [1.0, 2.5, 1e-5, 1e16]),
        (["TRUE", "FALSE"], [True, False]),
        (["TRUE", "1", "01", "a", "A", "nan"], ["true", "1.0", "01", " a ", "A", "nan"]),
        (AWKWARD, AWKWARD),
        (["a", "A", "á", "e", "ss", "ß", "${x}"], ["a", "A", "á", "e", "ss", "ß", "${x}"]),
        (["12345678", "123456789012345"], [12345678.0, 123456789012345.0]),
        ([str(2**53 + i) for i in range(3)], [2**53 + i for i in range(3)]),
        ([f"x{i}" for i in range(len(SPACES))], [f"{s}x{i}{s} " for i, s in enumerate(SPACES)]),
    ],
)
def test_labels_match_as_in_python(database, rule_path, labels, cells):
    database.store(rows := {"p": [0.5] * len(cells), "kind": cells})
    rule = constant_groups(rule_path, labels)
    assert_allclose(in_sql(database, rule)[0] * 100, np.arange(len(cells)) + 1)
    assert_same(database, rule, rows)


@pytest.mark.parametrize("name", AWKWARD)
def test_names_stay_text_and_no_other_column_appears(database, rule_path, name):
    rows = {name: [0.6], f"{name}g": ["a"], f"{name}c": [4.0]}
    database.store(rows, name)
    rule = constant_groups(rule_path, ["a"], score=name, group=f"{name}g", cost_fn=f"{name}c")
    table = '"{}"'.format(name.replace('"', '""')) if "." in name else name
    names, found = database.run(rule.to_sql(table, dialect=database.dialect, prefix=name))
    assert names == ["id", *rows, f"{name}probability", f"{name}decision"]
    assert found == [(0, 0.6, "a", 4.0, 0.01, 1)]


def test_dots_name_a_schema_unless_quoted(database, rule_path):
    rule = rule_of(rule_path, [part(IDENTITY)])
    database.store({"p": [0.25]})
    database.store({"p": [0.75]}, "main.t")
    cases = ('"main.t"', 0.75), ("main.t", 0.25), ('main."main.t"', 0.75)
    for table, p in cases[:1] if database.kind == "spark" else cases:  # its views have no schema
        assert in_sql(database, rule, table)[0] == [p]


def test_an_old_probability_does_not_decide_and_a_missing_column_is_an_error(database, rule_path):
    database.store({"p": [0.9], "probability": [0.0]})
    rule = rule_of(rule_path, [part(IDENTITY)])
    assert in_sql(database, rule).tolist() == [[0.9], [1]]
    with pytest.raises(Exception, match="absent"):
        in_sql(database, rule, score="absent")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"dialect": "oracle"}, "dialect must be one of sqlite, duckdb, postgres"),
        ({"dialect": "spark", "score": "${env:HOME}"}, "variable"),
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
    database.store(rows := {"p": np.r_[0, knots, knots - 1e-7, 1]})
    assert_same(database, rule_of(rule_path, [part(line, "score")]), rows)


@pytest.mark.slow
def test_nesting_does_not_multiply_the_text(database, rule_path):
    record = HERMITE
    # Before 3.46, SQLite's parser has a stack of 100, which six levels overflow. A fit makes one.
    is_shallow = database.kind == "sqlite" and sqlite3.sqlite_version_info < (3, 46)
    for _ in range(5 if is_shallow else 10):
        record = {"kind": "odds_ratio", "ratio": 1.1, "map": record}
    rule = rule_of(rule_path, [part(record, "gain")], **BY_ROW)
    assert len(rule.to_sql("t", dialect=database.dialect)) < 400_000
    assert "AS named" in rule.to_sql("t")
    database.store((rows := probing_rows(["a"])) | {"x": rows["fee"]})  # the subquery's own name
    assert_same(database, rule, rows)

from dataclasses import replace

import numpy as np
import pytest
import sqlglot
from numpy.testing import assert_allclose
from sqlglot import exp

import calibridge as cb
from calibridge._sql.dialects import DIALECTS
from tests.helpers import databases
from tests.helpers.sql import AWKWARD, constant_groups, in_sql
from tests.label_cases import numbered_rule
from tests.rule_cases import ENTRIES, HERMITE, NAMES, part, rule_of, write_every_rule

WAREHOUSES = ["bigquery", "snowflake", "spark"]


@pytest.mark.parametrize(
    ("label", "cell", "kind"),
    [
        ("2024-01-05", "2024-01-05", "DATE"),
        ("2024-01-05", "2024-01-05 00:00:00", "TIMESTAMP"),
        ("2024-01-05", "2024-01-05T00:00:00.000Z", "VARCHAR"),
        ("2024-01-05 00:00:00", "2024-01-05", "DATE"),
        ("2024-01-05 09:30:00.25", "2024-01-05 09:30:00.25", "TIMESTAMP"),
        ("Genève", "Gene\u0300ve", "VARCHAR"),
        ("Gene\u0300ve", "Genève", "VARCHAR"),
        ("9007199254740993", "9007199254740993", "BIGINT"),
    ],
)
def test_labels_in_sql(database, tmp_path, label, cell, kind):
    rule = numbered_rule(tmp_path / "rule.json", ["2024-01-05 09:30:00", str(2**53), label])
    kind = "DATETIME(6)" if (database.kind, kind) == ("mysql", "TIMESTAMP") else kind
    database.store({"p": [0.5], "g": [cell]}, g=kind)
    assert in_sql(database, rule)[0] == [0.03]


def test_a_duration_is_a_label(database, tmp_path):
    kind = {"duckdb": "INTERVAL", "postgres": "INTERVAL", "mysql": "TIME"}.get(database.kind)
    database.store({"p": [0.5], "g": ["30:00:00"]}, g=kind)
    assert in_sql(database, numbered_rule(tmp_path / "rule.json", ["30", "30:00:00"]))[0] == [0.02]


def test_a_columns_collation_does_not_merge_labels(database, rule_path):
    kinds = {"mysql": "VARCHAR(9) CHARACTER SET latin1", "spark": "STRING COLLATE UTF8_LCASE"}
    kinds |= {"postgres": 'TEXT COLLATE "und-x-icu"', "sqlite": "TEXT COLLATE NOCASE"}
    kinds |= {"duckdb": "TEXT COLLATE NOCASE" if database.dialect else None}
    database.store({"p": [0.5] * 2, "kind": ["é", "É"]}, kind=kinds[database.kind])
    assert in_sql(database, constant_groups(rule_path, ["é", "É"]))[0].tolist() == [0.01, 0.02]


def parsed(rule, dialect, table="t", **options):
    (query,) = sqlglot.parse(rule.to_sql(table, dialect=dialect, **options), dialect)
    assert isinstance(query, exp.Select)
    return query


def texts_in(query):
    return {literal.this for literal in query.find_all(exp.Literal) if literal.is_string}


@pytest.mark.slow
@pytest.mark.parametrize("dialect", WAREHOUSES)
def test_every_map_and_policy_is_parsed(tmp_path, dialect):
    write_every_rule(tmp_path)
    for path in tmp_path.glob("grouped-*.json"):
        query = parsed(cb.load_rule(path), dialect, unseen_group="pooled")
        added = ["probability"] + ["decision"] * ("none" not in path.name)
        assert [name.lower() for name in query.named_selects] == ["*", *added]
        assert (set(NAMES) <= texts_in(query)) == ("actions" in path.name)


@pytest.mark.slow
@pytest.mark.parametrize("dialect", ["postgres", "mysql", *WAREHOUSES])
def test_names_and_labels_are_parsed_as_the_text_they_were(rule_path, dialect):
    for name in (text for text in AWKWARD if "." not in text):
        rule = constant_groups(rule_path, AWKWARD, score=name, group=f"{name}g")
        query = parsed(rule, dialect, name, prefix=name)
        assert {column.name for column in query.find_all(exp.Column)} == {"*", name, f"{name}g"}
        assert [table.name for table in query.find_all(exp.Table)] == [name]
        assert query.named_selects == ["*", f"{name}probability", f"{name}decision"]
        assert set(AWKWARD) <= texts_in(query)


def test_a_long_formula_is_named_or_else_refused(rule_path):
    def nested(depth):
        return {"kind": "odds_ratio", "ratio": 1.1, "map": nested(depth - 1)} if depth else HERMITE

    rule = rule_of(rule_path, [part(nested(5), "none")], **ENTRIES["none"])
    assert parsed(rule, "bigquery").find(exp.Unnest)
    with pytest.raises(cb.InputError, match="too long"):
        rule_of(rule_path, [part(nested(10))]).to_sql("t", dialect="snowflake")


@pytest.mark.parametrize("name", ["q1 (final)", "claims--old", "sales-2024", "O'Brien"])
def test_a_tables_name_is_kept_whole(rule_path, name):
    query = parsed(rule_of(rule_path, [part(HERMITE)]), "postgres", f"main.{name}")
    assert [found.name for found in query.find(exp.Table).parts] == ["main", name]


def test_snowflakes_plain_names_mean_what_they_would_unquoted(rule_path):
    rule = constant_groups(rule_path, ["a"], score="p", group="Site")
    query = parsed(rule, "snowflake", "sales.claims")
    assert query.named_selects == ["*", "PROBABILITY", "DECISION"]
    assert {column.name for column in query.find_all(exp.Column)} == {"*", "P", "Site"}
    assert [part.name for part in query.find(exp.Table).parts] == ["SALES", "CLAIMS"]
    exact = parsed(rule, "snowflake", '"sales".claims', score='"p"')
    assert [part.name for part in exact.find(exp.Table).parts] == ["sales", "CLAIMS"]
    assert "p" in {column.name for column in exact.find_all(exp.Column)}


@pytest.mark.slow
def test_bigquerys_terse_form_fits_a_view_and_gives_the_same_answers(monkeypatch, rule_path):
    draw = np.random.default_rng(0)
    p, group = draw.uniform(size=6000), draw.integers(30, size=6000)
    table = {"p": p, "y": draw.random(6000) < p**1.3, "g": group}
    rule = cb.fit_rule(table, outcome="y", score="p", group="g", cost_fp=1, cost_fn=3)
    assert len(rule.to_sql("t", dialect="bigquery")) < 200_000
    monkeypatch.setitem(DIALECTS, "duckdb", replace(DIALECTS["duckdb"], longest=10**6))
    p[:2] = 0, 1
    with databases.in_memory("duckdb", "duckdb") as database:
        database.store({"p": p[:200], "g": group[:200]})
        found = in_sql(database, rule)
    assert_allclose(found[0], rule.predict(p, group=group)[:200], atol=1e-12)
    assert_allclose(found[1], rule.decide(p, group=group)[:200])
    steps = {
        "kind": "step",
        "knots": sorted(p[:200].tolist()),
        "values": sorted(p[200:400].tolist()),
    }
    long = rule_of(rule_path, [part(steps, "score", str(i)) for i in range(100)], group="g")
    with pytest.raises(cb.InputError, match="bigquery takes 1,000,000"):
        long.to_sql("t", dialect="bigquery")

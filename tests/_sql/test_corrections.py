import numpy as np
import pytest
import sqlglot
from numpy.testing import assert_allclose, assert_array_equal

from calibridge._sql.dialects import DIALECTS
from tests.correction_cases import (
    BY_HAND,
    ODDS,
    ROWS,
    answers,
    corrected_rule,
    fitted_rules,
    fork,
    planted,
)
from tests.helpers.sql import in_sql


@pytest.fixture(scope="module")
def rules():
    return list(fitted_rules(planted(0, 4000)))


def test_a_file_written_by_hand(database, rule_path):
    database.store(ROWS)
    probabilities, decisions = in_sql(database, rule := corrected_rule(rule_path))
    assert_allclose(probabilities, ODDS / (1 + ODDS), rtol=1e-13)
    assert_array_equal(decisions, rule.threshold <= ODDS / (1 + ODDS))


def test_a_value_that_cannot_be_read_gets_null(database, rule_path):
    rows = {"p": [0.5, 0.5, 0.5, 2.0], "age": ["1", "old", "1", "1"], "shop": ["west"] * 4}
    database.store(rows | {"day": ["2024-01-01", "2024-01-01", "1/2/2024", "2024-01-01"]})
    rule = corrected_rule(rule_path)
    if (database.kind, database.dialect) == ("duckdb", None):
        with pytest.raises(Exception, match="Could not convert"):
            in_sql(database, rule)
    else:
        assert np.isnan(in_sql(database, rule)).tolist() == [[0, 1, 1, 1]] * 2


@pytest.mark.slow
def test_fitted_rules_on_typed_columns(database, rules):
    rows = planted(1, 150)
    cells = rows.assign(day=rows.day.astype(str)).astype(object).where(rows.notna(), None)
    database.store(cells.to_dict("list"), day="DATE", income="DOUBLE")
    for rule in rules:
        expected = answers(rule, rows)
        _, found = database.run(f"{rule.to_sql('t', dialect=database.dialect)} ORDER BY id")
        probabilities, *decisions = list(zip(*found, strict=True))[-len(expected) :]
        assert_allclose(probabilities, expected[0], rtol=0, atol=1e-12)
        assert_array_equal(decisions, expected[1:])


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_parses(dialect, rule_path):
    query = corrected_rule(rule_path, "gain").to_sql("t", dialect=dialect)
    added = sqlglot.parse_one(query, dialect).named_selects[-2:]
    assert [name.lower() for name in added] == ["probability", "decision"]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
def test_the_most_trees_run_and_fit_a_view(database, rule_path):
    """BigQuery's views have the least room: 256,000 characters."""
    child = fork("age", 10.123456, 80.123456, -0.0123, 0.0123)
    trees = [fork("day", 19_000 + i, 20_000, child, child) for i in range(155)]
    rule = corrected_rule(rule_path, "actions", BY_HAND | {"trees": trees})
    database.store(ROWS)
    assert_allclose(in_sql(database, rule)[0], rule.predict(ROWS["p"], features=ROWS), atol=1e-12)
    assert len(rule.to_sql("t", dialect="bigquery")) < 256_000

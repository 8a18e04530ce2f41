from contextlib import closing

import duckdb
import pytest

from tests.label_cases import numbered_rule


@pytest.mark.parametrize(
    ("label", "cell"),
    [
        ("2024-01-05", "DATE '2024-01-05'"),
        ("2024-01-05", "TIMESTAMP '2024-01-05'"),
        ("2024-01-05", "'2024-01-05T00:00:00.000Z'"),
        ("2024-01-05 00:00:00", "DATE '2024-01-05'"),
        ("2024-01-05 09:30:00.25", "TIMESTAMP '2024-01-05 09:30:00.25'"),
        ("30:00:00", "INTERVAL 30 HOUR"),
        ("Genève", "'Gene\u0300ve'"),
        ("Gene\u0300ve", "'Genève'"),
        ("9007199254740993", "9007199254740993"),
    ],
)
def test_labels_in_sql(tmp_path, label, cell):
    rule = numbered_rule(tmp_path / "rule.json", ["2024-01-05 09:30:00", str(2**53), label])
    with closing(duckdb.connect()) as database:
        database.execute(f"CREATE TABLE t AS SELECT 0.5 AS p, {cell} AS g")
        assert database.execute(rule.to_sql("t")).fetchone()[-2] == pytest.approx(0.03)

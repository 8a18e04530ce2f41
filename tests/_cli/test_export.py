from tests.helpers.sql import IDENTITY, store
from tests.rule_cases import BY_ROW, LINEAR, part, rule_of


def test_the_export_command(database, run, rule_path, tmp_path):
    rule_of(rule_path, [part(LINEAR, "never", "a"), part(IDENTITY, "gain")], group="kind", **BY_ROW)
    store(database, {"s": [0.5, 0.5], "g": ["b", "b"], "loss": [100.0, 1.0], "fee": [2, 2]})
    line = "export rule.json --to sql --table t --score s --group g --cost-fn loss --prefix new_"
    line += " --unseen-group pooled"
    printed = run(line).stdout
    assert [row[-2:] for row in database.execute(printed).fetchall()] == [(0.5, 1), (0.5, 0)]
    assert '"new_decision"' in printed
    run(line, "--out", "rule.sql")
    assert (tmp_path / "rule.sql").read_text() == printed
    assert "should end in .sql" in run(line, "--out", "rule.json", status=2).stderr

from tests.helpers.sql import IDENTITY
from tests.rule_cases import BY_ROW, LINEAR, part, rule_of


def test_the_export_command(database, run, rule_path, tmp_path):
    rule_of(rule_path, [part(LINEAR, "never", "a"), part(IDENTITY, "gain")], group="kind", **BY_ROW)
    database.store({"s": [0.5, 0.5], "g": ["b", "b"], "loss": [100.0, 1.0], "fee": [2, 2]})
    line = "export rule.json --to sql --table t --score s --group g --cost-fn loss --prefix new_"
    line += " --unseen-group pooled" + f" --dialect {database.dialect}" * bool(database.dialect)
    printed = run(line).stdout_bytes.decode()
    assert [row[-2:] for row in database.run(printed)[1]] == [(0.5, 1), (0.5, 0)]
    assert database.quoted("new_decision") in printed
    run(line, "--out", "rule.sql")
    assert (tmp_path / "rule.sql").read_bytes().decode() == printed
    assert "should end in .sql" in run(line, "--out", "rule.json", status=2).stderr

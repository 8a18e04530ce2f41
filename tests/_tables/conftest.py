import pytest

from tests.rule_cases import MAPS, part, rule_of


@pytest.fixture
def saved(tmp_path):
    def save(content, name="table.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


@pytest.fixture
def identity_rule(tmp_path):
    return rule_of(tmp_path / "rule.json", [part(MAPS["identity"])])

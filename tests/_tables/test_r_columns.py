import calibridge as cb
from tests.helpers.round_trips import ODD, cells_of


def test_r_columns_are_copied(identity_rule, tmp_path):
    cb.apply_rule(identity_rule, ODD, table="typed", out=tmp_path / "out.csv")
    found = cells_of(tmp_path / "out.csv")
    expected = {
        "g": ["1", "2", ""],
        "h": ["1e+05", "2", ""],
        "id": ["3000000001", "9007199254740993", ""],
        "level": ["b", "", "a"],
        "day": ["2024-01-05", "", "9999-12-31"],
        "time": ["2024-01-05 00:00:00.000000+0100", "2024-07-05 10:30:00.100000+0200", ""],
        "never": ["Inf", "2024-01-05", ""],
        "listed": ["[1, 2]", '["a"]', ""],
        "matrix": ["[1, 4]", "[2, 5]", "[3, 6]"],
        "survival": ["[1.5, 1.0]", "[2.0, 0.0]", "[3.0, 1.0]"],
    }
    assert {name: found[name] for name in expected} == expected

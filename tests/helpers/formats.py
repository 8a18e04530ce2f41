from calibridge._tables.selection import select_columns

DATA = {"y": [0, 1, 0, 1], "p": [0.125, 0.25, 0.5, 0.75], "site": ["007", "007", "a b", "a b"]}
NAMES = {"outcome": "y", "scores": ["p"], "group": ["site"]}


def assert_is_data(data):
    found = select_columns(data, **NAMES)
    assert found.sampling.events.tolist() == DATA["y"]
    assert found.scores["p"].tolist() == DATA["p"]
    assert [found.group_labels[code] for code in found.group_codes] == DATA["site"]

import numpy as np

from tests.rule_cases import MAPS, NAMES, part, rule_of

IDENTITY = MAPS["identity"]
AWKWARD = ["O'Brien", 'a"b', "x'); DROP TABLE t; --", "two\nlines", "/* c", "back\\", "é 日本", "?"]
AWKWARD += ["\\' OR 1 = 1 --", "a`b\\`", "@ $1 :x", "bell\a\x1a."]


def in_sql(database, rule, table="t", **options):
    """Probabilities and any decisions, as numbers, with NaN for NULL."""
    query = rule.to_sql(table, dialect=database.dialect, **options)
    names, found = database.run(f"{query} ORDER BY id")
    added = 1 if names[-1] == "probability" else 2
    assert all(isinstance(row[-added], float | None) for row in found)
    rows = [[NAMES.index(x) if x in NAMES else x for x in row[-added:]] for row in found]
    return np.array(rows, dtype=float).T


def constant_groups(path, labels, **entries):
    """The first label's probability is 0.01, the next one's 0.02, and so on."""
    maps = [{"kind": "step", "knots": [0], "values": [i / 100]} for i in range(1, len(labels) + 1)]
    parts = [part(record, "score", label) for record, label in zip(maps, labels, strict=True)]
    return rule_of(path, parts, **{"group": "kind"} | entries)

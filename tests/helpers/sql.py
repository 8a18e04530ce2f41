import numpy as np

from tests.rule_cases import MAPS, part, rule_of

IDENTITY = MAPS["identity"]


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def store(database, rows, table="t", **types):
    columns = {"id": range(len(next(iter(rows.values())))), **rows}
    cells = [np.asarray(column, dtype=object).tolist() for column in columns.values()]
    usual = {int: "BIGINT", float: "DOUBLE", str: "VARCHAR", bool: "BOOLEAN"}
    declared = [
        f"{quoted(name)} {types.get(name) or usual[type(column[0])]}"
        for name, column in zip(columns, cells, strict=True)
    ]
    database.execute(f"CREATE TABLE {table} ({', '.join(declared)})")
    marks = ", ".join([f"({', '.join('?' * len(cells))})"] * len(cells[0]))
    values = [cell for row in zip(*cells, strict=True) for cell in row]
    database.execute(f"INSERT INTO {table} VALUES {marks}", values)


def constant_groups(path, labels, **entries):
    """The first label's probability is 0.01, the next one's 0.02, and so on."""
    maps = [{"kind": "step", "knots": [0], "values": [i / 100]} for i in range(1, len(labels) + 1)]
    parts = [part(record, "score", label) for record, label in zip(maps, labels, strict=True)]
    return rule_of(path, parts, **{"group": "kind"} | entries)

"""A rule's correction by features in SQL."""

from collections.abc import Iterator, Mapping
from functools import reduce
from operator import add

import numpy as np

from calibridge._rows.spelling import MISSING
from calibridge._rules.correction import Correction, Feature, Fork, Tree
from calibridge._sql.dialects import DIALECT, written
from calibridge._sql.expressions import BREAK, ONE, Sql, as_sql, case, if_number, naming
from calibridge._sql.text import by_label, literal, trimmed

#: Databases limit the depth of an expression, which a long sum would pass.
_MOST_TERMS = 16
_DAY = "____-__-__"


def corrected_sql(correction: Correction, p: Sql, score: Sql, columns: Mapping[str, str]) -> Sql:
    """`columns` are by feature. Neither `p` nor `score` may raise an error in any row."""
    features = correction.features

    def formula(p: Sql, *values: Sql) -> Sql:
        named = dict(zip([None, *features], values, strict=True))
        terms = [_tree(tree, named, features) for tree in correction.trees]
        runs = (terms[i : i + _MOST_TERMS] for i in range(0, len(terms), _MOST_TERMS))
        added = reduce(add, (reduce(add, (Sql(f"{BREAK}{term}") for term in run)) for run in runs))
        return p / (p + (ONE - p) * Sql(f"EXP(-({added}))"))

    values = (_value(columns[name], feature) for name, feature in features.items())
    return naming([p, score, *values], formula)


def readable(correction: Correction, columns: Mapping[str, str]) -> Iterator[str]:
    """What Python asks of each number and date."""
    for name, feature in correction.features.items():
        if feature.kind != "label":
            value = _value(columns[name], feature)
            yield f"({_is_missing(columns[name], feature)} OR {value} IS NOT NULL)"


def _is_missing(column: str, feature: Feature) -> str:
    words = ", ".join(map(literal, dict.fromkeys([*MISSING, *map(str.lower, feature.missing)])))
    return f"COALESCE(LOWER({trimmed(column)}), '') IN ({words})"


def _value(column: str, feature: Feature) -> Sql:
    """As in Python, but for a day, which is text in ISO form: that sorts alike everywhere."""
    missing = _is_missing(column, feature), Sql("NULL")
    if feature.kind == "label":
        places = {label: Sql(str(place)) for label, place in feature.labels.items()}
        return case([*by_label(column, places), missing], Sql("-1"))
    if feature.kind == "number":
        return case([missing], if_number(column))
    day = f"SUBSTR({written(DIALECT.get().text, column)}, 1, {len(_DAY)})"
    return case([(f"{day} LIKE '{_DAY}'", Sql(day))])


def _tree(tree: Tree, values: Mapping[str | None, Sql], features: Mapping[str, Feature]) -> Sql:
    if not isinstance(tree, Fork):
        return as_sql(tree)
    name, *bounds = tree.question
    is_day = name is not None and features[name].kind == "date"
    tests = [
        f"{values[name]} {sign} {_day(bound) if is_day else as_sql(bound)}"
        for sign, bound in zip((">", "<="), bounds, strict=True)
        if bound is not None
    ]
    yes, no = (_tree(side, values, features) for side in (tree.yes, tree.no))
    holds = " AND ".join(tests) or f"{values[name]} IS NULL"
    return Sql(f"CASE WHEN {holds} THEN {yes} ELSE {no} END")


def _day(days: float) -> str:
    return literal(str(np.datetime64(int(np.clip(days // 1, -719_162, 2_932_896)), "D")))

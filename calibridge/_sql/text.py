"""Users' names and labels in SQL, where they stay text."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from calibridge._errors import InputError
from calibridge._rows.spelling import spelling
from calibridge._sql.dialects import DIALECT, written
from calibridge._sql.expressions import Sql, as_sql

# sqlglot's `to_table` parses SQL, so it takes "q1 (final)" for q1 and "claims--old" for claims.
_TABLE_PART = r'"((?:[^"]|"")+)"(?=\.|\Z)|[^.]+'


def literal(text: str) -> str:
    from sqlglot import exp

    quoted = _quoted(exp.Literal.string(text))
    # Spark fills in its variables before it reads a query, even within quotes.
    return quoted.replace("${", r"\u0024{") if DIALECT.get().quoting == "spark" else quoted


def identifier(name: object, role: str, *, is_exact: bool = False) -> str:
    from sqlglot import exp

    if not isinstance(name, str) or not name:
        raise InputError(f"{role} must be a name; got {name!r}.")
    if DIALECT.get().quoting == "spark" and "${" in name:
        raise InputError(f"Spark would read the ${{ in {name!r} as the start of a variable.")
    if DIALECT.get().folds_up and not is_exact:
        # A plain name in lower case means what it would mean unquoted. Quotes keep it as it is.
        is_plain = re.fullmatch(r"[a-z_][a-z0-9_$]*", name)
        name = name.upper() if is_plain else re.sub(r'^"(.+)"$', r"\1", name)
    return _quoted(exp.Identifier(this=name, quoted=True))


def _quoted(node: Any) -> str:
    if re.search("[\0\ud800-\udfff]", node.this):
        raise InputError(f"{node.this!r} has a character that SQL cannot hold.")
    return str(node.sql(DIALECT.get().quoting))


def table_name(table: object) -> str:
    """Dots part a schema from its table, except within double quotes."""
    parts = list(re.finditer(_TABLE_PART, table)) if isinstance(table, str) else []
    if not parts or ".".join(part[0] for part in parts) != table:
        raise InputError(f"table must be a name such as cases or sales.cases; got {table!r}.")
    names = [part[1].replace('""', '"') if part[1] else part[0] for part in parts]
    return ".".join(
        identifier(name, "table", is_exact=bool(part[1]))
        for name, part in zip(names, parts, strict=True)
    )


def trimmed(column: str) -> str:
    return written(DIALECT.get().trimmed, _as_text(column))


def by_label(column: str, values: Mapping[str, Sql]) -> Iterator[tuple[str, Sql]]:
    """Branches that find each label in a column of any type, as `code_groups` spells it."""
    text = trimmed(column)
    # SQLite has no booleans but 1 and 0, which are first tried as labels of their own.
    for label in sorted(values, key=lambda label: label in ("TRUE", "FALSE")):
        spelt = f"UPPER({text})" if label in ("TRUE", "FALSE") else text
        # A rule from the first release may have a part for another spelling, which keeps its rows.
        others = [literal(other) for other in _other_texts(label) if other not in values]
        yield f"{spelt} IN ({', '.join(dict.fromkeys(_spellings(label) + others))})", values[label]


def _other_texts(label: str) -> list[str]:
    """SQL has no common way to compose letters or to read a time, so the usual forms are listed."""
    own = spelling(label)
    texts = [own, unicodedata.normalize("NFD", own)]
    if found := re.fullmatch(r"(\d{4}-\d\d-\d\d)(?: (\d\d:\d\d:\d\d)(\.\d+)?)?", own):
        day, clock, fraction = found[1], found[2] or "00:00:00", found[3] or ""
        fractions = [fraction, *((fraction or ".").ljust(digits + 1, "0") for digits in (3, 6))]
        zones = ("", "Z", "+00", "+00:00")
        texts += [
            f"{day}{mark}{clock}{f}{zone}" for mark in " T" for f in fractions for zone in zones
        ]
    return [text for text in texts if spelling(text) == own]


def _spellings(label: str) -> list[str]:
    """Each database writes booleans and doubles in its own way, so it is asked how."""
    plain = literal(label)
    if label in ("TRUE", "FALSE"):
        return [plain, _as_text("1 = 1" if label == "TRUE" else "1 = 0")]
    texts = [plain, f"'{label}.0'"] if re.fullmatch("-?[0-9]+", label) else [plain]
    with suppress(ValueError):
        number = float(label)
        own = str(int(number) if number.is_integer() else number)
        # None gives an exponent to a whole number of seven digits.
        if abs(number) < 1e300 and label == own and not re.fullmatch("-?[0-9]{1,7}", label):
            texts.append(_as_text(as_sql(number).text))
    return texts


def _as_text(expression: str) -> str:
    return written(DIALECT.get().text, expression)

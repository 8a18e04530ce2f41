"""A rule as one SELECT."""

from collections.abc import Callable, Iterator, Mapping
from contextvars import copy_context

from calibridge._decisions.costs import ROLES
from calibridge._errors import InputError
from calibridge._numerics.sql import BREAK, Sql, as_sql, case, clipped
from calibridge._numerics.sql_dialects import DIALECT, DIALECTS, written
from calibridge._rows import checks
from calibridge._rules.part import RulePart
from calibridge._rules.rule import Rule
from calibridge._rules.sql_text import by_label, identifier, table_name


def rule_sql(
    rule: Rule,
    table: str,
    renamed: Mapping[str, str | None],
    prefix: str,
    unseen_group: str,
    dialect: str | None,
) -> str:
    """`renamed` has the columns, by role, whose names differ from those in the rule."""
    context = copy_context()
    if dialect is not None:
        context.run(DIALECT.set, DIALECTS[checks.as_choice(dialect, "dialect", DIALECTS)])
    return context.run(_select, rule, table, renamed, prefix, unseen_group)


def _select(
    rule: Rule, table: str, renamed: Mapping[str, str | None], prefix: str, unseen_group: str
) -> str:
    pooled = rule._part_for_unseen(unseen_group)
    names = rule._columns(renamed)
    # Without the table's name, SQLite would take a misspelt column for a string.
    columns = {role: f"t.{identifier(name, role)}" for role, name in names.items()}
    added = rule._added(prefix)
    if taken := [name for name in names.values() if name.lower() in map(str.lower, added)]:
        raise InputError(
            f"The table has a column {taken[0]!r} already. "
            "Rename the new ones with prefix (--prefix)."
        )
    score = _double(columns["score"])
    costs = {
        name: _double(columns[name]) if name in columns else as_sql(getattr(rule, name) or 0)
        for name in ROLES
    }
    any_range = all(part.map.takes_any_score for part in rule._parts.values())
    is_usable = f"{BREAK}  AND ".join(_conditions(columns, any_range))

    def probability(part: RulePart) -> Sql:
        if any_range:
            return part.map.to_sql(score)
        ends = [(f"{score} < 0", part.map._sql_at(0)), (f"{score} > 1", part.map._sql_at(1))]
        return case(ends, part.map.to_sql(score))

    def decision(part: RulePart) -> Sql:
        return part.policy.to_sql(score if any_range else clipped(score), probability(part), costs)

    def for_each_row(value_of: Callable[[RulePart], Sql]) -> Sql:
        if rule.group is None:
            return case([(is_usable, value_of(rule._parts[None]))])
        values = {label: value_of(part) for label, part in rule._parts.items() if label is not None}
        otherwise = value_of(pooled) if pooled else None
        return case([(is_usable, case(by_label(columns["group"], values), otherwise))])

    # The decision repeats the probability's formula. Were it to use its name, a column of the
    # table that had the same name would silently take its place.
    selected = "".join(
        f",{BREAK}{for_each_row(value_of)} AS {identifier(name, 'prefix')}"
        for value_of, name in zip([probability, decision], added, strict=False)
    )
    return f"SELECT{BREAK}t.*{selected}\nFROM {table_name(table)} AS t".replace(BREAK, "\n  ")


def _double(column: str) -> Sql:
    return Sql(written(DIALECT.get().double, column))


def _conditions(columns: Mapping[str, str], any_range: bool) -> Iterator[str]:
    """What Python asks of a row. NULL, NaN and infinity fail them."""
    most, slack = checks.LARGEST_NUMBER, checks.END_ROUND_OFF
    ranges = {"score": (-most, most) if any_range else (-slack, 1 + slack)}
    ranges |= {"cost_fp": (0, most), "cost_fn": (0, most)}
    for role, column in columns.items():
        if role == "group":
            yield f"{column} IS NOT NULL"
            continue
        low, high = map(as_sql, ranges.get(role, (-most, most)))
        number = case([(written(DIALECT.get().is_number, column), _double(column))])
        yield f"{number} BETWEEN {low} AND {high}"

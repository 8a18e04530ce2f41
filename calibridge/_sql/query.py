"""A rule as one SELECT."""

from collections.abc import Callable, Iterator, Mapping

from calibridge._decisions.costs import ROLES, Costs
from calibridge._errors import InputError
from calibridge._rows import checks
from calibridge._rules.part import RulePart
from calibridge._rules.record import RuleRecord
from calibridge._sql.dialects import COMMON, DIALECT, DIALECTS, written
from calibridge._sql.expressions import BREAK, Sql, as_sql, case, clipped
from calibridge._sql.maps import map_sql, value_at
from calibridge._sql.policies import policy_sql
from calibridge._sql.text import by_label, identifier, table_name


def rule_sql(
    rule: RuleRecord,
    table: str,
    renamed: Mapping[str, str | None],
    prefix: str,
    unseen_group: str,
    dialect: str | None,
) -> str:
    """`renamed` has the columns, by role, whose names differ from those in the rule."""
    is_common = dialect is None
    DIALECT.set(COMMON if is_common else DIALECTS[checks.as_choice(dialect, "dialect", DIALECTS)])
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
    costs = [
        _double(columns[role]) if role in columns else as_sql(getattr(rule, role) or 0)
        for role in ROLES
    ]
    any_range = rule._takes_any_score
    is_usable = f"{BREAK}  AND ".join(_conditions(columns, any_range))

    def probability(part: RulePart) -> Sql:
        if any_range:
            return map_sql(part.map, score)
        ends = [(f"{score} < 0", value_at(part.map, 0)), (f"{score} > 1", value_at(part.map, 1))]
        return case(ends, map_sql(part.map, score))

    def decision(part: RulePart) -> Sql:
        raw = score if any_range else clipped(score)
        return policy_sql(part.policy, raw, probability(part), Costs(*costs))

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

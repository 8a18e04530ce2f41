"""A rule as one SELECT."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import cast

from calibridge._decisions.costs import ROLES, Costs
from calibridge._errors import InputError
from calibridge._rows import checks
from calibridge._rules.correction import Correction
from calibridge._rules.part import RulePart
from calibridge._rules.policy import Cutoff
from calibridge._rules.record import RuleRecord
from calibridge._sql.corrections import corrected_sql, readable
from calibridge._sql.dialects import COMMON, DIALECT, DIALECTS
from calibridge._sql.expressions import (
    BREAK,
    ONE,
    Sql,
    as_sql,
    case,
    clipped,
    double,
    if_number,
    naming_score,
)
from calibridge._sql.maps import map_sql, value_at
from calibridge._sql.policies import Setting, policy_sql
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
    longest = DIALECT.get().longest
    pooled = rule._part_for_unseen(unseen_group)
    names = rule._columns(renamed)
    # Without the table's name, SQLite would take a misspelt column for a string.
    columns = {role: f"t.{identifier(name, role)}" for role, name in names.items()}
    features = {name: f"t.{identifier(name, 'feature')}" for name in rule.feature}
    added, lowered = rule._added(prefix), {n.lower(): n for n in (*names.values(), *features)}
    if taken := [lowered[name.lower()] for name in added if name.lower() in lowered]:
        raise InputError(
            f"The table has a column {taken[0]!r} already. "
            "Rename the new ones with prefix (--prefix)."
        )
    score = double(columns["score"])
    costs = [
        double(columns[role]) if role in columns else as_sql(getattr(rule, role) or 0)
        for role in ROLES
    ]
    any_range, correction = rule._takes_any_score, rule._correction or Correction()
    raw = score if any_range else clipped(score)
    is_usable = f"{BREAK}  AND ".join(
        [*_conditions(columns, any_range), *readable(correction, features)]
    )

    def mapped(part: RulePart, score: Sql) -> Sql:
        if any_range:
            return map_sql(part.map, score)
        ends = [(f"{score} < 0", value_at(part.map, 0)), (f"{score} > 1", value_at(part.map, 1))]
        return case(ends, map_sql(part.map, score))

    def by_group(value_of: Callable[[RulePart], Sql]) -> Sql:
        if rule.group is None:
            return value_of(rule._parts[None])
        values = {label: value_of(part) for label, part in rule._parts.items() if label is not None}
        return case(by_label(columns["group"], values), value_of(pooled) if pooled else None)

    def decided(part: RulePart, probability: Sql, setting: Setting | None = None) -> Sql:
        own: Setting = setting or (lambda read: as_sql(read(cast(Cutoff, part.policy))))
        return policy_sql(part.policy, own, raw, probability, Costs(*costs))

    def of_score(value_of: Callable[[RulePart, Sql], Sql]) -> Sql:
        def formula(own: Sql) -> Sql:
            return by_group(lambda part: value_of(part, own))

        return naming_score(columns["score"], formula) if longest else formula(score)

    # The decision repeats the probability's formula. Were it to use its name, a column of the
    # table that had the same name would silently take its place.
    values = [of_score(mapped)]
    if correction.trees:
        # The trees are long, so they are written once for all groups.
        p, raw = (case([(is_usable, value)]) for value in (values[0], raw))
        values = [corrected_sql(correction, p, raw, features)]
        if rule._decision_type:
            decision = decided(
                next(iter(rule._parts.values())),
                values[0],
                lambda read: by_group(lambda part: as_sql(read(cast(Cutoff, part.policy)))),
            )
            values.append(case([(f"{by_group(lambda part: ONE)} = 1", decision)]))
    elif rule._decision_type:
        values.append(of_score(lambda part, own: decided(part, mapped(part, own))))
    selected = "".join(
        f",{BREAK}{case([(is_usable, value)])} AS {identifier(name, 'prefix')}"
        for value, name in zip(values, added, strict=True)
    )
    query = f"SELECT{BREAK}t.*{selected}\nFROM {table_name(table)} AS t"
    query = re.sub(f"{BREAK} *", "\n", query) if longest else query.replace(BREAK, "\n  ")
    if longest and len(query) > longest:
        raise InputError(
            f"The query has {len(query):,} characters, and {dialect} takes {longest:,}. Fit the "
            'rule with fewer groups, or with a shorter map such as method="beta" (--method).'
        )
    return query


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
        yield f"{if_number(column)} BETWEEN {low} AND {high}"

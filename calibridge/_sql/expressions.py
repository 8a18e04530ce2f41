"""Arithmetic as SQL, on doubles and in the order in which Python does it."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from calibridge._errors import InputError
from calibridge._numerics.log_odds import LOG_ODDS_LIMIT
from calibridge._sql.dialects import DIALECT, written

#: Stands for a line break until the end, so that indenting spares those in names and labels.
BREAK = "\0"
_SUM, _PRODUCT, _ATOM = range(3)
#: The branches of one CASE. Databases limit nesting, and try the branches one by one.
_MOST_BRANCHES = 16
#: In characters. A longer expression is named, so that nesting cannot multiply it.
_LONGEST_REPEATED = 20_000


@dataclass(frozen=True)
class Sql:
    """An expression. Python's operators combine it with others, and with numbers."""

    text: str
    #: How tightly its outermost operator binds.
    binding: int = _ATOM
    #: Of a score, a name that already holds its log-odds.
    log_odds: "Sql | None" = None

    def __str__(self) -> str:
        return self.text

    def _with(self, operator: str, other: "Sql | float", binding: int) -> "Sql":
        right = as_sql(other)
        # Rounding makes a + (b + c) differ from a + b + c, so the right keeps its brackets.
        first = f"({self})" if self.binding < binding else self
        second = f"({right})" if right.binding <= binding else right
        return Sql(f"{first} {operator} {second}", binding)

    def __add__(self, other: "Sql | float") -> "Sql":
        return self._with("+", other, _SUM)

    def __sub__(self, other: "Sql | float") -> "Sql":
        return self._with("-", other, _SUM)

    def __mul__(self, other: "Sql | float") -> "Sql":
        if isinstance(other, Sql):
            return self._fit_for(1e-161)._with("*", other._fit_for(1e-161), _PRODUCT)
        return self._fit_for(other)._with("*", other, _PRODUCT)

    def __truediv__(self, other: "Sql | float") -> "Sql":
        # No rule divides a tiny number by an expression above 1.
        factor = 1.0 if isinstance(other, Sql) else 1 / max(abs(other), 1)
        return self._fit_for(factor)._with("/", other, _PRODUCT)

    def _fit_for(self, factor: float) -> "Sql":
        """Either 0, or large enough that this factor will not round it to 0."""
        if not (DIALECT.get().refuses_underflow and 0 < abs(factor) <= 0.5):
            return self
        # Adding a number and taking it away leaves 0 or at least 5e-17 of it. What is 1e17 times
        # as large stays as it was.
        tiny = float(f"1e{math.ceil(-306 - math.log10(abs(factor)))}")
        return self + tiny - tiny


def as_sql(value: Sql | float) -> Sql:
    """A number gets an exponent, without which SQL reads it as a decimal or an integer."""
    if isinstance(value, Sql):
        return value
    short = f"{value:.10g}"
    # SQLite 3.40 misreads the last bit of a few numbers that have 16 digits, but not with 17.
    digits = short if float(short) == value else f"{value:.17g}"
    text = digits if "e" in digits else f"{digits}e0"
    return Sql(written(DIALECT.get().literal, text), _SUM if text[0] == "-" else _ATOM)


#: It only ever meets doubles, so every dialect takes it as one.
ONE = Sql("1e0")


def case(branches: Iterable[tuple[str, Sql]], otherwise: Sql | None = None) -> Sql:
    """The value of the first condition that holds; else `otherwise`, or NULL."""
    lines = [f"WHEN {condition} THEN {value}" for condition, value in branches]
    lines += [] if otherwise is None else [f"ELSE {otherwise}"]
    if sum(map(len, lines)) < 80:
        return Sql(f"CASE {' '.join(lines)} END")
    return Sql(BREAK.join(["CASE", *lines]).replace(BREAK, f"{BREAK}  ") + f"{BREAK}END")


def piecewise(x: Sql, edges: Sequence[float], pieces: Sequence[Sql], below: str = "<") -> Sql:
    """The piece of the first edge that x is below, or else the last piece, which has no edge."""
    changes = [i for i in range(len(edges)) if pieces[i] != pieces[i + 1]]
    tests = [f"{x} {below} {as_sql(edges[i])}" for i in changes]
    values = [pieces[i] for i in (*changes, -1)]
    while len(values) > 1:
        runs = [slice(i, i + _MOST_BRANCHES) for i in range(0, len(values), _MOST_BRANCHES)]
        values = [_first_of(tests[run], values[run]) for run in runs]
        tests = tests[_MOST_BRANCHES - 1 :: _MOST_BRANCHES]
    return values[0]


def _first_of(tests: list[str], values: list[Sql]) -> Sql:
    *others, last = values
    return case(zip(tests, others, strict=False), last) if others else last


def naming(values: Sequence[Sql], formula: Callable[..., Sql]) -> Sql:
    """A formula of values that are written only once, where the dialect allows.

    A database may work out a subquery even for rows that an outer CASE keeps from it, so a value
    must not rely on one to keep it from an error.
    """
    if (named := DIALECT.get().named) is None:
        if len((whole := formula(*values)).text) > 500 * _LONGEST_REPEATED:
            raise InputError("The rule's formula is too long to be written out in this dialect.")
        return whole
    listed = f",{BREAK}".join(f"{value} AS x{i}" for i, value in enumerate(values))
    names = (Sql(f"named.x{i}") for i in range(len(values)))
    return Sql(named.format(formula=formula(*names), values=listed))


def reusing(value: Sql, formula: Callable[[Sql], Sql]) -> Sql:
    """A formula that mentions `value` more than once."""
    return naming([value], formula) if len(value.text) > _LONGEST_REPEATED else formula(value)


def double(column: str) -> Sql:
    return Sql(written(DIALECT.get().double, column))


def if_number(column: str) -> Sql:
    """Its value, or NULL for one that is no number."""
    return case([(written(DIALECT.get().is_number, column), double(column))])


def clipped(x: Sql) -> Sql:
    """Cut to [0, 1]."""
    return reusing(x, lambda x: piecewise(x, [0, 1], [as_sql(0), x, ONE]))


def ln(x: Sql) -> Sql:
    return Sql(f"LN({x})")


def log_odds(p: Sql) -> Sql:
    """For p strictly between 0 and 1."""
    return p.log_odds or ln(p / (ONE - p))


def naming_score(column: str, formula: Callable[[Sql], Sql]) -> Sql:
    """A formula of a column of scores, which is cast, and has its log-odds taken, only once."""
    score = if_number(column)
    inside = case([(f"{score} > 0 AND {score} < 1", log_odds(score))])
    return naming([score, inside], lambda x, logit: formula(Sql(x.text, log_odds=logit)))


def sigmoid(x: Sql, largest: float = float("inf")) -> Sql:
    """EXP is kept from overflowing, unless `largest`, a bound on the size of x, does that."""

    def plain(x: Sql) -> Sql:
        return ONE / (ONE + Sql(f"EXP(-({x}))"))

    if largest < LOG_ODDS_LIMIT:
        return plain(x)
    ends = [-LOG_ODDS_LIMIT, LOG_ODDS_LIMIT]
    return reusing(x, lambda x: piecewise(x, ends, [plain(as_sql(ends[0])), plain(x), ONE]))

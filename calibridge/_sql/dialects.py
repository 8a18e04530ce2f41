"""Where databases differ in what an exported rule asks of them. In a form, @ is the operand."""

from contextvars import ContextVar
from dataclasses import dataclass

#: What Python's `strip` removes: as codes, as they are, as escapes, and as a regular expression.
_CODES = [code for code in range(0x3001) if chr(code).isspace()]
_SPACES = "".join(map(chr, _CODES))
_ESCAPED = "".join(f"\\u{code:04x}" for code in _CODES)
_AT_ENDS = r"^[\t-\r\x1c-\x1f\x85\p{Z}]+|[\t-\r\x1c-\x1f\x85\p{Z}]+$"
_NUMBER = "^ *[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]{1,3})? *$"


@dataclass(frozen=True)
class Dialect:
    #: The name under which sqlglot knows how it quotes names and text.
    quoting: str
    #: Whether a value of any type can be cast to a double. It must raise no error itself.
    is_number: str
    trimmed: str
    double: str = "CAST(@ AS DOUBLE)"
    #: A value as text that is compared exactly.
    text: str = "CAST(@ AS VARCHAR)"
    #: A number with an exponent, as a double.
    literal: str = "@"
    #: A formula of values that are each worked out once; or None if that cannot be said.
    named: str | None = "(SELECT {formula} FROM (SELECT {values}) AS named)"
    #: Whether it is an error for a product to round to 0.
    refuses_underflow: bool = False
    #: The most characters in a query. With such a limit, it is written more tersely.
    longest: int | None = None
    #: Whether a name that is not quoted stands for its upper case.
    folds_up: bool = False


#: What both SQLite and DuckDB run. SQLite casts any text to a number, but finds the two unequal.
COMMON = Dialect(
    "sqlite",
    is_number="CAST(@ AS DOUBLE PRECISION) = @",
    trimmed=f"TRIM(@, '{_SPACES}')",
    double="CAST(@ AS DOUBLE PRECISION)",
)
DIALECTS = {
    "sqlite": Dialect(
        "sqlite",
        is_number="CAST(@ AS DOUBLE) = @",
        trimmed=f"TRIM(@, CHAR({','.join(map(str, _CODES))}))",
    ),
    "duckdb": Dialect(
        "duckdb",
        is_number="TRY_CAST(@ AS DOUBLE) IS NOT NULL",
        trimmed=f"REGEXP_REPLACE(@, '{_AT_ENDS}', '', 'g')",
        text='CAST(@ AS VARCHAR) COLLATE "binary"',
    ),
    "postgres": Dialect(
        "postgres",
        is_number=f"CASE WHEN @::text ~ '{_NUMBER}' THEN @::text::numeric = 0 "
        "OR ABS(@::text::numeric) BETWEEN 3e-324 AND 1e308 END",
        trimmed=f"BTRIM(@, E'{_ESCAPED}')",
        double="@::float8",
        text='CAST(@ AS TEXT) COLLATE "C"',
        literal="@::float8",
        # Without OFFSET, it would copy a value to each place that names it.
        named="(SELECT {formula} FROM (SELECT {values} OFFSET 0) AS named)",
        refuses_underflow=True,
    ),
    "mysql": Dialect(
        "mysql",
        is_number=f"CAST(@ AS CHAR) REGEXP '{_NUMBER}'",
        trimmed="REGEXP_REPLACE(@, '{}', '')".format(_AT_ENDS.replace("\\", "\\\\")),
        text="CAST(@ AS CHAR CHARACTER SET utf8mb4) COLLATE utf8mb4_0900_bin",
    ),
    "bigquery": Dialect(
        "bigquery",
        is_number="SAFE_CAST(@ AS FLOAT64) IS NOT NULL",
        trimmed=f"REGEXP_REPLACE(@, r'{_AT_ENDS}', '')",
        double="CAST(@ AS FLOAT64)",
        text="CAST(@ AS STRING)",
        named="(SELECT {formula} FROM UNNEST([STRUCT({values})]) AS named)",
        longest=1_000_000,
    ),
    "snowflake": Dialect(
        "snowflake",
        is_number="TRY_TO_DOUBLE(CAST(@ AS VARCHAR)) IS NOT NULL",
        trimmed=f"TRIM(@, '{_ESCAPED}')",
        literal="@::DOUBLE",
        named=None,
        folds_up=True,
    ),
    "spark": Dialect(
        "spark",
        is_number="TRY_CAST(@ AS DOUBLE) IS NOT NULL",
        trimmed=f"BTRIM(@, '{_ESCAPED}')",
        text="CAST(@ AS STRING)",
        named="TRANSFORM(ARRAY(STRUCT({values})), named -> {formula})[0]",
    ),
}
#: Each query sets it first, so that the formulas need know nothing of dialects.
DIALECT = ContextVar("dialect", default=COMMON)


def written(form: str, operand: object) -> str:
    return form.replace("@", str(operand))

"""Features that hold numbers or dates, but arrive as text."""

import pandas as pd

from calibridge._cautions import caution
from calibridge._rows.checks import count

_CURRENCY = "[$€£¥₹]"
#: Accountants put a negative amount in brackets.
_AMOUNT = (
    rf"^(?P<sign>[-+(]?)(?P<before>{_CURRENCY}?) ?(?P<inner>[-(]?)"
    r"(?P<digits>(?:[1-9]\d{0,2}(?:,\d{3})+|0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?)"
    r" ?(?P<unit>[^\d\s()+.,-][^\d()]{0,9})?(?P<end>\)?)$"
)
_ISO_DATE = r"\d{4}-\d\d-\d\d(?:[T ].*)?"
_MAY_BE_NUMBER = rf"(?:[-+(<>=~ ]|{_CURRENCY}|[A-Z]{{3}} )*[.,]?\d.*"


def retyped(column: pd.Series, most_categories: int) -> pd.Series:
    """Dates or numbers, if the text has one reading and too many values for categories."""
    text = column.dropna().astype(str).str.strip()
    like_numbers = text.str.fullmatch(_MAY_BE_NUMBER)
    if like_numbers.sum() <= len(text) / 2:
        return column
    is_varied = text[like_numbers].nunique() > most_categories
    words = text[~like_numbers]
    values = _values(text[like_numbers]) if is_varied and words.nunique() <= 3 else None
    other = (
        f"{count(len(words), 'other value')}, such as {words.iloc[0][:40]!r}" if len(words) else ""
    )
    subject, first = f"Column {column.name!r}", text[like_numbers].iloc[0][:40]
    if values is not None:
        kind = "dates" if values.dtype.kind == "M" else "numbers"
        missing = f" Taken as missing: {other}." if other else ""
        caution(
            "column_guessed",
            f"{subject} is taken as {kind}: {first!r} is {values.iloc[0]}.{missing}",
        )
        return values.reindex(column.index)
    if is_varied or other:
        cause = f"among its numbers it has {other}" if other else f"it has cells such as {first!r}"
        caution(
            "column_guessed",
            f"{subject} is taken as categories, since {cause}. If it holds amounts or dates, "
            "write them as 2607.93 or 2024-03-31, and leave missing ones empty.",
        )
    return column


def _values(text: pd.Series) -> pd.Series | None:
    if text.str.fullmatch(_ISO_DATE).all():
        dates = pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True)
        return dates.dt.tz_localize(None) if dates.notna().all() else None
    parts = text.str.extract(_AMOUNT).fillna("")
    signs, digits = parts["sign"] + parts["inner"], parts["digits"]
    marked = digits[digits.str.contains("[.,]")]
    if (
        (digits == "").any()
        or (parts["before"] + parts["unit"].str.strip()).nunique() > 1
        or (signs.str.len() > 1).any()
        or ((signs == "(") != (parts["end"] == ")")).any()
        # In 1,234 and 1.234 the mark may set off decimals or thousands.
        or (len(marked) and marked.str.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}").all())
    ):
        return None
    sizes = digits.str.replace(",", "").astype(float)
    return sizes.mask(signs.isin(["-", "("]), -sizes)

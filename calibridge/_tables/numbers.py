"""From cells of text to numbers, however people spell them."""

import re
from collections.abc import Iterable
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from calibridge._errors import InputError
from calibridge._rows.checks import count
from calibridge._rows.spelling import MISSING
from calibridge._tables.source import is_text

DECIMAL_MARKS = (".", ",")
#: As a file's marks, this leaves a cell like 1.234 to the rest of its column.
EITHER_MARK = frozenset(DECIMAL_MARKS)
#: Missing among numbers, but a possible label among text.
_MISSING_NUMBER = [*MISSING, "none", ".", "?", "-"]
_VERSION, _MOST_VERSIONS = re.compile(r"\d+\.(0|[1-9]\d{0,2})", re.ASCII), 1000
_SPACERS = "'\u2019 \u00a0\u202f"
_CURRENCY = r"[A-Z]{0,2}\p{Sc}|[A-Z]{3}"
#: Accountants put a negative amount in brackets.
_AMOUNT = (
    rf"^(?P<sign>[-+\x{{2212}}(]?)(?P<before>{_CURRENCY})?\pZ*(?P<inner>[-(]?)"
    rf"(?P<digits>[.,]?\d(?:[\d.,{_SPACERS}]*\d)?(?:[eE][-+]?\d+)?)"
    r"\pZ*(?P<after>[^\d\s()+.,-][^\d()]{0,9})?(?P<end>\)?)$"
)


def _spelling(mark: str, thousands: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}([{thousands}{_SPACERS}]\d{{3}})+"
    return rf"^[-+]?(({grouped}|\d+)([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?$"


_SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}
#: A number with no doubt about its mark fits one spelling; 1,234 and 1.234 fit both.
_IN_PYTHON = {mark: re.compile(pattern) for mark, pattern in _SPELLINGS.items()}


def _fitting_marks(cell: str) -> list[str]:
    bare = cell.strip().removesuffix("%").rstrip()
    return [mark for mark, spelling in _IN_PYTHON.items() if spelling.match(bare)]


def is_data(cell: str) -> bool:
    """Whether a cell is a number or a word for a missing one, and so no column's name."""
    return bool(_fitting_marks(cell)) or cell.strip().casefold() in MISSING[1:]


def marks_in(cells: Iterable[str]) -> frozenset[str]:
    return frozenset(marks[0] for marks in map(_fitting_marks, cells) if len(marks) == 1)


def without_missing(cells: pa.ChunkedArray, *, words: list[str] = MISSING) -> pa.ChunkedArray:
    """Trimmed text, with null for each of these words."""
    trimmed = pc.utf8_trim_whitespace(cells)
    if not words:
        return trimmed
    return pc.if_else(pc.is_in(pc.utf8_lower(trimmed), pa.array(words, pa.string())), None, trimmed)


def parse_cells(
    cells: pa.ChunkedArray, name: str, decimal: str | None, file_marks: frozenset[str]
) -> pa.ChunkedArray:
    """The column as numbers if every cell is one or is missing, and otherwise as text."""
    points_are_decimal = decimal == "." or (decimal is None and "," not in file_marks)
    for kind in (pa.int64(), pa.float64()) if points_are_decimal else (pa.int64(),):
        try:
            cells[:1000].cast(kind)  # a failure is cheaper on a few cells
            return cells.cast(kind)
        except pa.ArrowInvalid:
            continue
    is_number, text, fits = _are_numbers(cells, decimal)
    if not pc.all(is_number, min_count=0).as_py():
        return without_missing(cells)
    _refuse_mixed_per_cent(cells, text, name)
    if pc.any(pc.match_substring_regex(text, r"^\d{16}")).as_py():
        with suppress(pa.ArrowInvalid):
            return text.cast(pa.int64())  # doubles would merge long IDs
    has_comma = pc.invert(fits["."])
    if (decimal or _mark_for_doubtful(text, fits, name, file_marks)) == ",":
        has_comma = fits[","]
    with_commas = pc.replace_substring(pc.replace_substring(text, ".", ""), ",", ".")
    plain = pc.if_else(has_comma, with_commas, pc.replace_substring(text, ",", ""))
    return pc.replace_substring_regex(plain, f"[{_SPACERS}]", "").cast(pa.float64())


def _refuse_mixed_per_cent(cells: pa.ChunkedArray, text: pa.ChunkedArray, name: str) -> None:
    if pc.any(has_sign := pc.match_substring(cells, "%")).as_py():
        is_bare = pc.and_not(pc.match_substring_regex(text, "[1-9]"), has_sign)
        if len(bare := cells.filter(is_bare)):
            raise InputError(
                f"Column {name!r} mixes per cent, such as {cells.filter(has_sign)[0].as_py()!r}, "
                f"with plain numbers, such as {bare[0].as_py()!r}. Write them all in one way."
            )


def are_versions(parts: Iterable[pa.ChunkedArray]) -> bool:
    """As 1.9 and 1.10 are, of which numbers would lose a digit. Amounts would all have the same
    decimals, or end in no 0, or include some like 2 or 1.05. It reads no more parts than it must.
    """
    found: set[str] = set()
    for cells in parts:
        for some in cells[:_MOST_VERSIONS], cells:  # the first few most often settle it
            if not is_text(some) or len(distinct := pc.unique(some)) > _MOST_VERSIONS:
                return False
            found |= set(without_missing(distinct).drop_null().to_pylist())
            if len(found) > _MOST_VERSIONS or not all(map(_VERSION.fullmatch, found)):
                return False
    minors = {int(version.partition(".")[2]) for version in found}
    return bool(minors) and min(minors) < 10 and any(m and not m % 10 for m in minors)


def _are_numbers(
    cells: pa.ChunkedArray, decimal: str | None
) -> tuple[pa.ChunkedArray, pa.ChunkedArray, dict[str, pa.ChunkedArray]]:
    """Which cells are; their text, made plainer; and which of them each decimal mark fits."""
    text = pc.replace_substring(without_missing(cells, words=_MISSING_NUMBER), "\u2212", "-")
    text = pc.replace_substring_regex(text, "[ \u00a0\u202f]*%$", "e-2")
    fits = {mark: pc.match_substring_regex(text, pattern) for mark, pattern in _SPELLINGS.items()}
    infinite = pc.match_substring_regex(text, "(?i)^[-+]?inf(inity)?$")
    return pc.or_(infinite, fits[decimal] if decimal else pc.or_(*fits.values())), text, fits


def _mark_for_doubtful(
    text: pa.ChunkedArray, fits: dict[str, pa.ChunkedArray], name: str, file_marks: frozenset[str]
) -> str:
    """How to read a cell like 1,234: as its column's other cells are written, or its file's."""
    doubtful = text.filter(pc.and_(pc.and_(*fits.values()), pc.match_substring_regex(text, "[.,]")))
    if not len(doubtful):
        return "."
    sure = {a for a, b in (".,", ",.") if pc.any(pc.and_not(fits[a], fits[b])).as_py()}
    marks = sure or file_marks
    if len(marks) == 1:
        return next(iter(marks))
    if not marks and not pc.any(pc.match_substring(doubtful, ",")).as_py():
        return "."
    raise InputError(
        f"Column {name!r} has {doubtful[0].as_py().replace('e-2', '%')!r}, whose mark may set off "
        "decimals or thousands. Give the decimal mark with decimal (--decimal)."
    )


def split_units(cells: pa.ChunkedArray) -> tuple[pa.ChunkedArray, list[str]]:
    """Amounts such as ($1,200) or 260 kg as -1,200 and 260, and their units. Other cells stay."""
    found = pc.extract_regex(cells := cells.cast(pa.string()), _AMOUNT)
    sign, before, inner, digits, after, end = found.flatten()
    signs, units = (
        pc.binary_join_element_wise(*two, "") for two in [(sign, inner), (before, after)]
    )
    in_brackets = pc.equal(signs, "(")
    bare = pc.binary_join_element_wise(pc.if_else(in_brackets, "-", signs), digits, "")
    is_amount = pc.equal(in_brackets, pc.equal(end, ")")).fill_null(False)
    return pc.if_else(is_amount, bare, cells), pc.unique(units.drop_null()).to_pylist()


def parse_amounts(
    cells: pa.ChunkedArray, name: str, decimal: str | None, file_marks: frozenset[str]
) -> pa.ChunkedArray:
    """Cells that must be numbers, and may be money in one currency."""
    if not is_text(numbers := parse_cells(cells, name, decimal, file_marks)):
        return numbers
    written = without_missing(cells, words=_MISSING_NUMBER)
    bare, units = split_units(written)
    if len(units := [unit for unit in units if unit]) > 1 and all(map(is_currency, units)):
        raise InputError(f"Column {name!r} has amounts in both {units[0]} and {units[1]}.")
    # Any other unit may be a factor, as in 12k.
    bare = bare if all(map(is_currency, units)) else written
    # Money seldom has three decimals, so the file's other columns cannot vouch that 1.234 € does.
    pattern = rf"\d[{''.join(file_marks)}]\d{{3}}$"
    if not file_marks or (units and pc.any(pc.match_substring_regex(bare, pattern)).as_py()):
        file_marks = EITHER_MARK
    if not is_text(numbers := parse_cells(bare, name, decimal, file_marks)):
        return numbers
    wrong = written.filter(pc.invert(_are_numbers(bare, decimal)[0]))
    raise InputError(
        f"Column {name!r} must hold numbers, but has {count(len(wrong), 'other value')}, "
        f"such as {wrong[0].as_py()[:40]!r}."
    )


def is_currency(unit: str) -> bool:
    return bool(pc.match_substring_regex(unit, f"^(?:{_CURRENCY})$").as_py())

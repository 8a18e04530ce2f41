"""Find the column, sheet or object that a user means."""

import difflib
import re
import unicodedata
from collections.abc import Hashable, Iterable, Sequence

from calibridge._errors import InputError

Names = str | Iterable[str]


def folded(name: Hashable) -> str:
    """A name without the differences that nobody means: case, spacing and accent encoding."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split())


def as_words(name: Hashable) -> str:
    """So that ``siteId``, ``SITE_ID`` and ``site.id`` are all "site id"."""
    return folded(re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]", " ", str(name)))


def names_grades(name: Hashable) -> bool:
    """Whether a column is called as one that holds the names of grades would be."""
    words = "grade|rating|band|bucket|tier|pool|(risk|rating|score).?(class|group|category|level)"
    return bool(re.search(f"({words})(.?(name|label))?$", folded(name)))


def find_name(wanted: Hashable, names: Sequence[Hashable], kind: str = "column") -> int:
    """The position of the one name that equals `wanted`, or else of the one that nearly does."""
    if names.count(wanted) == 1:
        return names.index(wanted)
    found = [i for i, name in enumerate(names) if name == wanted]
    found = found or [i for i, name in enumerate(names) if folded(name) == folded(wanted)]
    if len(found) == 1:
        return found[0]
    if found:
        twins = ", ".join(repr(names[i]) for i in found)
        raise InputError(f"{len(found)} {kind}s could be {wanted!r}: {twins}. Rename one.")
    spellings = {folded(name): name for name in names}
    if ".predictions" in spellings:
        hint = "This is a result of tidymodels: take its table with tune::collect_predictions()"
    elif nearest := difflib.get_close_matches(folded(wanted), spellings):
        hint = f"The nearest names are: {', '.join(repr(spellings[key]) for key in nearest)}"
    else:
        hint = f"The names are: {', '.join(map(repr, names[:12]))}{', ...' * (len(names) > 12)}"
    raise InputError(f"There is no {kind} {wanted!r}. {hint}.")

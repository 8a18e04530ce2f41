"""The terms of a model, which statsmodels and R spell differently: ``sex[T.M]`` is ``sexM``."""

import re
from collections.abc import Sequence

_IN_PYTHON = re.compile(r"Intercept|const|Residual|.*\[T\..*")
_ALIASES = {"Intercept": "(Intercept)", "const": "(Intercept)", "Residual": "Residuals"}
#: Calls that only say how to read a column, whose name is their first argument.
_WRAPPER = re.compile(r"(?<![\w.])(?:C|I|Q|factor|as\.factor|ordered|relevel)\(")
#: Patsy's spellings, and what R has for them. They are applied in order.
_RESPELLINGS = {
    r"Interval\((.+?), (.+?), closed='right'\)": r"<\1,\2>",
    r"Interval\((.+?), (.+?), closed='left'\)": r"<\1,\2<",
    r"\[(?:T\.)?([^\[\]]*)\]": r"\1",
    r"\(([^(),]+,[^(),]+)\]": r"<\1>",
    r"\[([^(),]+,[^(),]+)\)": r"<\1<",
    r"(?<=\d)\.0(?!\d)": "",
    r"True(?=:|$)": "TRUE",
    r"False(?=:|$)": "FALSE",
    r"\.([LQC])(inear|uadratic|ubic)": r".\1",
    r"\*\*": "^",
    r"\b(np|numpy)\.|[\s'\"`_]|\.(?!\d)": "",
}


def look_like_terms(names: Sequence[str]) -> bool:
    return any(map(_IN_PYTHON.fullmatch, names))


def in_rs_names(ours: Sequence[str], theirs: Sequence[str]) -> tuple[str, ...]:
    """Each of Python's terms under R's name for it, or under its own if R has no such term."""
    known = {_key(name): name for name in theirs}
    keys = [_key(_ALIASES.get(name, name)) for name in ours]
    if len(known) < len(theirs) or len(set(keys)) < len(keys):
        return tuple(ours)
    names = [known.get(key, name) for key, name in zip(keys, ours, strict=True)]
    unknown = [name for name in names if name not in theirs]
    left = [name for name in theirs if name not in names]
    # Only their order can match the columns of an array, or what R works out in its formula, such
    # as log(a + b). But a level always has a name to go by.
    are_nameless = all(re.fullmatch(r"x\d+|\d+", name) for name in unknown)
    are_computed = all("(" in _unwrapped(name)[1:] for name in left)
    has_levels = any("[T." in name for name in unknown)
    if len(unknown) == len(left) and (are_nameless or are_computed) and not has_levels:
        in_order = dict(zip(unknown, left, strict=True))
        return tuple(in_order.get(name, name) for name in names)
    return tuple(names)


def _key(term: str) -> tuple[str, ...]:
    """The same for either spelling, and for ``a:b`` and ``b:a``."""
    term = _unwrapped(term)
    for pattern, in_r in _RESPELLINGS.items():
        term = re.sub(pattern, in_r, term)
    return tuple(sorted(term.split(":")))


def _unwrapped(term: str) -> str:
    while found := _WRAPPER.search(term):
        depth, comma = 1, None
        for end in range(found.end(), len(term)):
            depth += (term[end] in "([") - (term[end] in ")]")
            comma = comma or (end if term[end] == "," and depth == 1 else None)
            if not depth:
                break
        else:
            return term
        term = term[: found.start()] + term[found.end() : comma or end] + term[end + 1 :]
    return term

"""``--pair R_EXPRESSION PYTHON``, where PYTHON may name a function in a file; and ``--input``."""

import json
import sys
from collections.abc import Iterable
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from calibridge._errors import InputError


def python_files(given: Iterable[tuple[str, str]]) -> list[str]:
    return list(dict.fromkeys(side.rpartition(":")[0] for _, side in given if ":" in side))


def as_mapping(given: Iterable[tuple[str, str]]) -> dict[str, Any] | None:
    from calibridge._validation.pairs import Pair

    modules = {file: _load(Path(file)) for file in python_files(given)}
    pairs: dict[str, Any] = {}
    for expression, side in given:
        if expression in pairs:
            raise InputError(f"--pair has the R expression {expression} twice.")
        file, colon, name = side.rpartition(":")
        pairs[expression] = getattr(modules[file], name, None) if colon else side
        if colon and not (callable(pairs[expression]) or isinstance(pairs[expression], Pair)):
            raise InputError(f"{file} defines no function {name!r}.")
    return pairs or None


def as_inputs(given: Iterable[str]) -> dict[str, Any]:
    """A value is JSON, such as 28, true or [1, 2], or else text or a file's name."""
    inputs: dict[str, Any] = {}
    for name, equals, text in (item.partition("=") for item in given):
        if not equals or name in inputs:
            raise InputError(f"--input takes NAME=VALUE, with each name once; got {name!r}.")
        try:
            inputs[name] = json.loads(text.lower() if text.lower() in ("true", "false") else text)
        except ValueError:
            inputs[name] = text
    return inputs


def _load(path: Path) -> ModuleType:
    spec = spec_from_file_location(f"_ported_{path.stem}", path)
    if not (path.is_file() and spec and spec.loader):
        raise InputError(f"There is no Python file {path}. Write file.py:function.")
    module = sys.modules[spec.name] = module_from_spec(spec)
    sys.path.append(str(path.resolve().parent))  # for the files that it imports from beside it
    try:
        spec.loader.exec_module(module)
    except (Exception, SystemExit) as error:
        raise InputError(f"{path} could not be run: {type(error).__name__}: {error}") from None
    return module

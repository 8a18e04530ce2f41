"""Which Python code a port is made of, for an auditor."""

import inspect
import site
import sys
import sysconfig
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from calibridge._report.ownership import checksum

_INSTALLED = (
    sysconfig.get_path("stdlib"),
    *site.getsitepackages(),
    site.getusersitepackages(),
    str(Path(__file__).parents[1]),
)


def port_hashes(functions: Iterable[Callable[..., Any]]) -> dict[str, str]:
    """Of each function's file, and of every file that this imports from, unless it is installed.

    A function in a notebook has the hash of its own text, and one with no text says so.
    """
    hashes, files = {}, dict[Path, None]()
    for given in functions:
        function = _innermost(given)
        names = getattr(function, "__globals__", {})
        if (file := _file_of(names)) is not None:
            files[file] = None
        else:
            try:
                lines, start = inspect.getsourcelines(function)
                hashes[f"{function.__name__}, line {start}"] = checksum("".join(lines).encode())
            except (OSError, TypeError):
                hashes[getattr(function, "__name__", repr(function))] = "none: it has no source"
        if file is None or not _is_installed(file):
            _follow_imports(names, files)
    return {shown(file): checksum(file.read_bytes()) for file in files} | hashes


def _innermost(function: Any) -> Any:
    while isinstance(function := inspect.unwrap(function), partial):
        function = function.func
    return function if inspect.isroutine(function) else function.__call__


def _follow_imports(names: dict[str, Any], files: dict[Path, None]) -> None:
    for value in list(names.values()):
        if callable(value):
            value = sys.modules.get(getattr(value, "__module__", ""))
        file = _file_of(vars(value)) if isinstance(value, ModuleType) else None
        if file and file not in files and not _is_installed(file):
            files[file] = None
            _follow_imports(vars(value), files)


def _file_of(names: dict[str, Any]) -> Path | None:
    file = Path(names.get("__file__") or "")
    return file.resolve() if file.is_file() else None


def _is_installed(file: Path) -> bool:
    return any(file.is_relative_to(Path(folder).resolve()) for folder in _INSTALLED)


def shown(file: Path) -> str:
    here = Path.cwd().resolve()
    return str(file.relative_to(here) if file.is_relative_to(here) else file)

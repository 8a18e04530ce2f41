"""Which module speaks for which result."""

from importlib import import_module
from types import ModuleType
from typing import Any

#: Classes are named, not imported, so that one result does not load the others' libraries.
_KINDS = {
    "Diagnosis": "diagnosis",
    "ContestResult": "contest",
    "SimulationResult": "simulation",
    "ValidationResult": "validation",
}


def kind_of(result: Any) -> str:
    if type(result).__name__ not in _KINDS:
        raise ValueError(
            "result must come from diagnose, run_contest, simulate or validate; "
            f"got {type(result).__name__}."
        )
    return _KINDS[type(result).__name__]


def narrator(result: Any) -> ModuleType:
    """The module with the result's ``TITLE``, and its ``brief`` and ``full`` sections."""
    return import_module(f"{__package__}.{kind_of(result)}")

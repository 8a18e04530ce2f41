"""The modules that earlier releases' pickles name, and that have moved.

A class whose fields have changed mends them in its own ``__setstate__``.
"""

import sys
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from typing import Any

#: Each old module, with the classes that pickles name in it and the module that has them now.
_MOVED = {
    "_stats": {},
    "_stats.calibrators": {},
    "_stats.calibrators.base": {"NoCalibrator": "_calibrators.base"},
    "_stats.calibrators.beta": {"BetaCalibrator": "_calibrators.beta"},
    "_stats.calibrators.isotonic": {"IsotonicCalibrator": "_calibrators.isotonic"},
    "_stats.calibrators.local": {"LocalCalibrator": "_calibrators.local"},
    "_stats.calibrators.platt": {"PlattCalibrator": "_calibrators.platt"},
    "_stats.calibrators.shrinkage": {"ShrinkageCalibrator": "_calibrators.shrinkage"},
    "_stats.classifier": {"CalibratedClassifier": "_calibrators.classifier"},
    "_stats.fitting": {"ForeignMap": "_calibrators.fitting"},
    "_work": {},
    "_work.rules": {"Rule": "_deploy.rule", "RulePart": "_rules.part"},
    "_decisions.policies": {"Policy": "_rules.policy"},
    "_diagnosis.diagnosis_settings": {"DiagnosisSettings": "_findings.settings"},
    "_contest.evidence": {"Saving": "_findings.contest.record"},
    "_contest.recommendation": {"Recommendation": "_findings.contest.record"},
    "_contest.settings": {"ContestSettings": "_findings.contest.settings"},
    "_simulation.replication": {"SimulationSettings": "_findings.simulation.record"},
    "_rules.actions": {"ByRange": "_rules.policy"},
    "_rules.class_part": {"ClassPart": "_rules.part", "LeastCost": "_rules.policy"},
    "_rules.class_rule": {"ClassRule": "_deploy.class_rule"},
    "_rules.rule": {"Rule": "_deploy.rule"},
}


def register_old_modules() -> None:
    """Stand-ins that import nothing until a pickle asks them for a class."""
    for old, homes in _MOVED.items():
        module = module_from_spec(ModuleSpec(f"calibridge.{old}", None, is_package=True))
        vars(module)["__getattr__"] = partial(_find, homes)
        sys.modules[module.__name__] = module


def _find(homes: dict[str, str], name: str) -> Any:
    if name not in homes:
        raise AttributeError(name)
    return getattr(import_module(f"calibridge.{homes[name]}"), name)

"""Keeps earlier releases' pickles loadable. They name modules and fields that have moved."""

import sys
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from typing import Any

State = dict[str, Any]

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
    "_work.rules": {"Rule": "_rules.rule", "RulePart": "_rules.part"},
    "_decisions.policies": {"Policy": "_old_pickles"},
}


class Policy:
    """Holds the ``threshold`` and ``kind`` of a pickled policy, until its part is upgraded."""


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


def upgraded_calibrator(state: State) -> State:
    return {"map_" if name == "_map" else name: value for name, value in state.items()}


def upgraded_classifier(state: State) -> State:
    """It kept the map alone, from which the fitted calibrator is rebuilt."""
    if "ensemble" not in state:
        state = {"ensemble": False, "n_jobs": None, "_margin_scale": None} | state
    if "_margin_scale" in state:
        from calibridge._calibrators.responses import TwoClasses

        # Its calibrator was fitted to the second column, whichever class that is.
        state["_reader"] = TwoClasses(scale=state.pop("_margin_scale"))
    if "_map" not in state:
        return state
    from sklearn.base import clone

    from calibridge._calibrators.fitting import ForeignMap, as_calibrator

    fitted, given = state.pop("_map"), state["calibrator"]
    if isinstance(fitted, ForeignMap):
        return state | {"calibrator_": fitted.estimator}
    calibrator = clone(as_calibrator("shrinkage" if given is None else given))
    calibrator.map_, calibrator.n_features_in_ = fitted, 1
    calibrator._publish(fitted)
    return state | {"calibrator_": calibrator}


def upgraded_part(state: State) -> State:
    from calibridge._rules.policy import ByProbability
    from calibridge._rules.policy_table import CUTOFFS

    if "threshold" in state:
        state["policy"] = ByProbability(state.pop("threshold"))
    if isinstance(state["policy"], Policy):
        old = vars(state["policy"])
        state["policy"] = CUTOFFS[old["kind"]](old["threshold"])
    return state


def upgraded_rule(state: State) -> State:
    from calibridge._decisions.costs import Costs
    from calibridge._rules.basis import Origin

    if "cost_fp" in state:
        state["_costs"] = Costs(state.pop("cost_fp"), state.pop("cost_fn"))
    return {"_origin": Origin(version=None)} | state

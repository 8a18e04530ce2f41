"""The one table of calibration methods. A row here can be asked for in every command."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from calibridge._errors import InputError

if TYPE_CHECKING:
    from calibridge._calibrators.base import Calibrator

#: Name: (file in this folder, class, arguments). Classes are named, not imported, so that
#: listing the methods does not load scikit-learn.
METHODS: dict[str, tuple[str, str, dict[str, Any]]] = {
    "none": ("base", "NoCalibrator", {}),
    "platt": ("platt", "PlattCalibrator", {}),
    "platt_chapter": ("platt", "PlattCalibrator", {"scale": "raw", "smooth_targets": False}),
    "isotonic": ("isotonic", "IsotonicCalibrator", {}),
    "isotonic_chapter": ("isotonic", "IsotonicCalibrator", {"interpolation": "step"}),
    "beta": ("beta", "BetaCalibrator", {}),
    "beta_chapter": ("beta", "BetaCalibrator", {"clip": 1e-16}),
    "locfit_0": ("local", "LocalCalibrator", {"degree": 0}),
    "locfit_1": ("local", "LocalCalibrator", {"degree": 1}),
    "locfit_2": ("local", "LocalCalibrator", {"degree": 2}),
    "shrinkage": ("shrinkage", "ShrinkageCalibrator", {}),
    "intercept": ("intercept", "InterceptCalibrator", {}),
    "logistic": ("platt", "PlattCalibrator", {"smooth_targets": False}),
}
DEFAULT_METHOD = "shrinkage"
#: This one takes a column for each class, and so is not in the table.
CLASS_METHOD = "temperature"


def make_calibrator(method: str) -> "Calibrator":
    """A new, unfitted calibrator for any method name in ``docs/methods.md``.

    Examples
    --------
    >>> cb.make_calibrator("beta_chapter")
    BetaCalibrator(clip=1e-16)
    """
    if not isinstance(method, str) or method not in METHODS:
        raise InputError(f"method must be one of {', '.join(METHODS)}; got {method!r}.")
    file, name, arguments = METHODS[method]
    return getattr(import_module(f"calibridge._calibrators.{file}"), name)(**arguments)

"""Probability calibration and cost-sensitive decision rules, checked against R.

Examples in the docstrings assume ``import calibridge as cb``. In them, ``folder`` is the `Path` of
an empty folder, and ``contest`` and ``simulation`` are results of `run_contest` and `simulate`.
"""

import lazy_loader

from calibridge._old_pickles import register_old_modules as _register_old_modules
from calibridge._version import __version__ as __version__

# The public names are listed in __init__.pyi. Each is imported on first use, so that a command
# loads only the libraries that it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
_register_old_modules()

"""Fitted scores on disk, each under a hash of everything that it depends on."""

import inspect
import pickle
import sys
import zipfile
from importlib.metadata import version
from pathlib import Path
from typing import Any

import joblib
import numpy as np

from calibridge._cautions import caution
from calibridge._files import FilePath, atomic_write
from calibridge._numerics.arrays import Floats

_LIBRARIES = ("calibridge", "scikit-learn", "numpy", "scipy")


class ScoreCache:
    """With no folder, it keeps nothing."""

    def __init__(self, folder: FilePath | None, data: Any) -> None:
        self._folder = None if folder is None else Path(folder)
        self._context = folder is not None and joblib.hash((data, [*map(version, _LIBRARIES)]))

    def entry(self, split_key: str, estimator: Any, *, is_users: bool) -> Path | None:
        """Where this estimator's scores belong; None if it cannot be told from a changed one."""
        if self._folder is None:
            return None
        try:
            code = _foreign_code(estimator) if is_users else []
            key = joblib.hash((self._context, split_key, estimator, code))
        except (pickle.PicklingError, AttributeError, OSError, TypeError):
            caution(
                "not_stored",
                "An estimator cannot be pickled or has no source, so its scores are not kept.",
            )
            return None
        return self._folder / f"{key}.npz"

    @staticmethod
    def load(entry: Path | None) -> Floats | None:
        """The scores, unless the entry is absent or fails its checksum."""
        if entry is None:
            return None
        try:
            with zipfile.ZipFile(entry) as archive, archive.open("scores.npy") as stored:
                return np.lib.format.read_array(stored)
        except (OSError, ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile):
            return None

    @staticmethod
    def store(entry: Path | None, scores: Floats) -> None:
        if entry is not None:
            with atomic_write(entry) as scratch, scratch.open("wb") as file:
                np.savez(file, scores=scores)


def _foreign_code(estimator: Any) -> list[tuple[str, str]]:
    """A pickle names classes and functions, but misses changes in their code."""
    parts = estimator, *estimator.get_params().values()
    classes = [base for part in parts if hasattr(part, "fit") for base in type(part).__mro__]
    sources: list[Any] = [*classes, *filter(inspect.isfunction, parts)]
    code = []
    for source in sources:
        package = source.__module__.partition(".")[0]
        if package != "sklearn" and package not in sys.stdlib_module_names:
            release = str(getattr(sys.modules.get(package), "__version__", ""))
            code.append((release, inspect.getsource(source)))
    return code

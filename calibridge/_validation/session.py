"""An R session in a worker process, which is started again whenever R takes it down."""

import contextlib
import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

from calibridge._errors import InputError

_PACKAGE = Path(__file__).parents[1]
#: The wheel carries a copy of the reference; a checkout has the original.
REFERENCE = next(
    (path for path in [_PACKAGE / "data" / "r_reference"] if path.is_dir()),
    _PACKAGE.parent / "r" / "reference",
)
_START_SECONDS = 120
_NO_PROFILES = ("--no-site-file", "--no-init-file")
_INSTALL = (
    "Install R with its packages locfit, binom and pROC, and then calibridge's extra r: "
    'pip install ".[r]" in a clone. With R before 4.4, add "rpy2<3.6".'
)


class RUnavailableError(RuntimeError):
    """R cannot be started; the message says what to install."""


class WorkerLostError(Exception):
    """R crashed or ran out of time."""

    def __init__(self, status: str, detail: str) -> None:
        super().__init__(detail)
        self.status = status


def reference_sources() -> list[Path]:
    return sorted(set(REFERENCE.glob("*.R")) - set(REFERENCE.glob("bridge*.R")))


def package_advice(package: str) -> str:
    return f'The R package {package} is missing: run install.packages("{package}") in R.'


def r_failure(reply: dict[str, Any]) -> str:
    """R's error in one line, with what would mend it. Empty if there was none."""
    if "missing_package" in reply:
        return package_advice(*reply["missing_package"])
    if "error" not in reply:
        return ""
    said = " ".join(reply["error"][0].split()) or "R stopped with no message."
    if packages := sorted(reply.get("exporters", ()), key=lambda name: name != "dplyr"):
        others = f" (It is also in {', '.join(packages[1:5])}.)" if packages[1:] else ""
        first = packages[0]
        return f'{said}. Attach its package: r_library="{first}" (--r-library {first}).{others}'
    if "could not find function" in said:
        return (
            f"{said}. No installed package has it: add its file to r_source, or install its "
            "package and name that in r_library (--r-library)."
        )
    return said


class RSession:
    """Attaches the packages and sources the files, in order, and then calls their functions."""

    def __init__(
        self, sources: Sequence[Path], timeout: float, packages: Sequence[str] = ()
    ) -> None:
        # In full, since a source may change R's working directory.
        self._sources = {source: source.absolute() for source in sources}
        self._timeout, self._packages = timeout, packages
        #: The reference runs without the user's profiles, apart from their library paths.
        self.is_bundled = bool(sources) and all(path.parent == REFERENCE for path in sources)
        self._library_paths = ""
        self._process: subprocess.Popen[bytes] | None = None
        #: Of R, rpy2, and each package that has been loaded so far.
        self.versions: dict[str, str] = {}
        #: Those that are there, of the packages which the reference can call.
        self.installed: list[str] = []
        self._opened: set[Path] = set()
        self._listed: set[Path] = set()
        #: The arguments of each function that the sources define.
        self.functions: dict[str, list[str]] = {}

    def __enter__(self) -> Self:
        # R's scratch files go here too, since a crash leaves them behind.
        self._scratch = tempfile.TemporaryDirectory(prefix="calibridge-")
        self._log = Path(self._scratch.name) / "log"
        self._started = time.time()
        try:
            self._start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()
        self._scratch.cleanup()

    def ask(self, name: str, *arguments: Any, is_timed: bool = True) -> dict[str, Any]:
        """The user's limit is for what is compared, and not for the bridge's own errands."""
        if self._process is None:
            self._start()
        return self._exchange((name, arguments), self._timeout if is_timed else _START_SECONDS)

    def files_read(self) -> list[Path]:
        """Those that the sources and pairs have read by themselves, and not written.

        If R found them by listing their folder, a pattern such as ``R/*.R`` comes with them.
        """
        given = {whole.resolve() for whole in self._sources.values()}
        found = (path for path in self._opened - given if path.is_file())
        read = {path for path in found if not self._started < path.stat().st_mtime <= time.time()}
        listed = (path for path in read if not self._listed.isdisjoint(path.parents))
        return sorted(read | {path.with_name(f"*{path.suffix}") for path in listed})

    def _start(self) -> None:
        # A conda environment's R lies beside its Python, whether or not it is activated.
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
        if find_spec("rpy2") is None:
            raise RUnavailableError(f"Validation needs rpy2, which is not installed. {_INSTALL}")
        if not (os.environ.get("R_HOME") or shutil.which("R", path=path) or os.name == "nt"):
            raise RUnavailableError(f"Validation needs R, which is not on the PATH. {_INSTALL}")
        settings = {"PATH": path, "PYTHONPATH": os.pathsep.join(sys.path), "LANGUAGE": "en"}
        options = _NO_PROFILES if self.is_bundled else ()
        if self.is_bundled:
            settings["R_DEFAULT_PACKAGES"] = "datasets,utils,grDevices,graphics,stats,methods"
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", f"{__package__}.worker", str(REFERENCE), *options],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=os.environ | settings | {"TMPDIR": self._scratch.name},
                start_new_session=True,
            )
        try:
            found = self._exchange(None)
            if self.is_bundled:
                self._use_profile_libraries()
            found = self._exchange(("installation", ())) | found
        except WorkerLostError:
            last_words = self._log.read_text(errors="replace").strip().rpartition("\n")[2]
            raise RUnavailableError(
                f"rpy2 {version('rpy2')} could not start R ({last_words}). The two must match: "
                'for R 4.2 or 4.3, pip install "rpy2==3.5.17"; for R 4.5, "rpy2>=3.6". '
                "If R_HOME is set, it must be that R's."
            ) from None
        self.installed = found.pop("installed")
        self.versions |= {name: text for name, (text,) in found.items()}
        for package in self._packages:
            self._load("attach_package", package, f"r_library {package} could not be attached")
        for source, whole in self._sources.items():
            self._load("load_source", str(whole), f"{source} could not be sourced")
        self.functions = self._exchange(("defined", ()))

    def _use_profile_libraries(self) -> None:
        if not self._library_paths:
            paths = self._exchange(("profile_libraries", ()))
            self._library_paths = "\n".join(paths)
        self._exchange(("use_libraries", (self._library_paths,)))

    def _load(self, action: str, what: str, complaint: str) -> None:
        try:
            reply = self._exchange((action, (what,)), max(self._timeout, 30))
        except WorkerLostError as error:
            raise InputError(f"{complaint}. {error}") from None
        if failure := r_failure(reply):
            raise InputError(f"{complaint}: {failure}")

    def _exchange(self, request: Any, seconds: float = _START_SECONDS) -> dict[str, Any]:
        process, late = self._process, threading.Event()
        assert process and process.stdin and process.stdout  # noqa: PT018

        def give_up() -> None:
            late.set()
            _kill(process)

        timer = threading.Timer(seconds, give_up)
        timer.start()
        try:
            if request is not None:
                pickle.dump(request, process.stdin)
                process.stdin.flush()
            reply = pickle.load(process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            self._stop()
            if late.is_set():
                raise WorkerLostError("timeout", f"R took over {seconds:g} seconds.") from None
            detail = "R crashed or quit, and took its process down."
            raise WorkerLostError("crash", detail) from None
        finally:
            timer.cancel()
        if "what was used" in reply:
            used = reply.pop("what was used")
            self._opened.update(Path(file).resolve() for file in used["files"])
            self._listed.update(Path(folder).resolve() for folder in used["folders"])
            self.versions |= {name: text for name, (text,) in used["packages"].items()}
        return reply

    def _stop(self) -> None:
        if (process := self._process) is not None:
            self._process = None
            _kill(process)
            with contextlib.suppress(OSError):
                process.communicate()


def _kill(process: subprocess.Popen[bytes]) -> None:
    """Kill the worker, and whatever the R code has started."""
    with contextlib.suppress(ProcessLookupError, PermissionError):
        if hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGKILL)
        else:
            process.kill()

"""The process that holds R, which may crash or hang. Only this module imports rpy2.

Requests and replies are pickles, on what were standard input and output.
"""

import os
import pickle
import queue
import signal
import sys
import threading
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any

import numpy as np


class Bridge:
    """Calls the functions of ``bridge.R``, and of the files named after it."""

    def __init__(self, folder: str, options: list[str]) -> None:
        from rpy2 import rinterface
        from rpy2.rinterface_lib import embedded

        arguments: Any = ("calibridge", "--quiet", "--no-save", "--no-restore", *options)
        embedded.set_initoptions(arguments)
        rinterface.initr(interactive=False)
        # R's own handler would ask what to do, and wait for an answer.
        signal.signal(signal.SIGSEGV, signal.SIG_DFL)
        self.r = rinterface
        self._functions = rinterface.baseenv["new.env"](parent=rinterface.baseenv)
        for path in sorted(Path(folder).glob("bridge*.R")):
            rinterface.baseenv["sys.source"](self._to_r(str(path)), envir=self._functions)

    def call(self, name: str, *arguments: Any) -> Any:
        return self._from_r(self._functions[name](*map(self._to_r, arguments)))

    def _to_r(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.r.StrSexpVector([value])
        if isinstance(value, list):
            if value and isinstance(value[0], dict):
                return self.r.baseenv["list"](*map(self._to_r, value))
            return self.r.StrSexpVector(value)
        if isinstance(value, dict):
            return self.r.baseenv["list"](**{key: self._to_r(item) for key, item in value.items()})
        if isinstance(value, np.ndarray) and value.dtype.names:
            columns = {name: value[name] for name in value.dtype.names}
            return self.r.baseenv["as.data.frame"](self._to_r(columns))
        return self.r.FloatSexpVector.from_memoryview(np.array(value, float, ndmin=1).data)

    def _from_r(self, value: Any) -> Any:
        if value.typeof == self.r.RTYPES.VECSXP:
            if (names := value.names if len(value) else ()) is self.r.NULL:
                return [self._from_r(item) for item in value]
            return {str(name): self._from_r(item) for name, item in zip(names, value, strict=True)}
        if value.typeof == self.r.RTYPES.REALSXP:
            # Not by memoryview(), which in rpy2 3.5 drops a reference to None on each call.
            return np.array(value, dtype=float).ravel() if len(value) else np.empty(0)
        return [str(item) for item in value]


def second_opinion(obs: Any, scores: Any, at: Any) -> dict[str, Any]:
    """PyPI's betacal. It runs here because it switches off warnings in its whole process."""
    try:
        from betacal import BetaCalibration

        fitted = BetaCalibration(parameters="abm").fit(scores.reshape(-1, 1), obs)
        return {"values": {"": fitted.predict(at.reshape(-1, 1))}}
    except Exception as error:
        return {"error": [f"{type(error).__name__}: {error}"]}


def _listen(requests: IO[bytes], inbox: queue.Queue[Any]) -> None:
    """Pass on requests; and when the parent is gone, die even if R is busy."""
    try:
        while True:
            inbox.put(pickle.load(requests))
    finally:
        if hasattr(os, "killpg") and os.getpgrp() == os.getpid():
            os.killpg(0, signal.SIGKILL)
        os._exit(1)


def serve(folder: str, *options: str) -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    inbox: queue.Queue[Any] = queue.Queue()
    threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()

    def reply(message: Any) -> None:
        pickle.dump(message, replies)
        replies.flush()

    bridge = Bridge(folder, [*options])
    reply({"rpy2": [version("rpy2")]})
    while True:
        name, arguments = inbox.get()
        is_r = name != second_opinion.__name__
        reply(bridge.call(name, *arguments) if is_r else second_opinion(*arguments))


if __name__ == "__main__":
    serve(*sys.argv[1:])

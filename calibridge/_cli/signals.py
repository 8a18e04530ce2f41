"""A signal unwinds the program, which ends its workers and removes its scratch files."""

import errno
import gc
import os
import signal
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_STOPPING = [found for found in signal.Signals if found.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_SIGPIPE = 13
#: A signal often comes twice, to the process and to its group, and must not cut the tidying short.
_SECONDS_TO_TIDY = 3


class _Stopped(BaseException):
    """Neither KeyboardInterrupt nor SystemExit, which libraries catch."""


def run_until_stopped(program: Callable[[], object]) -> None:
    """Run the program. After a signal, exit with 128 plus its number."""
    received: list[tuple[int, float]] = []

    def stop(number: int, _: object) -> None:
        if not received or time.monotonic() - received[-1][1] > _SECONDS_TO_TIDY:
            received.append((number, time.monotonic()))
            warnings.simplefilter("ignore")  # joblib would report each cancelled task
            raise _Stopped

    handled = [number for number in _STOPPING if signal.getsignal(number) != signal.SIG_IGN]
    try:
        for number in handled:
            signal.signal(number, stop)
        program()
    except BaseException:
        # On its way up, a library may have turned the signal into an error of its own.
        if not received:
            raise
    finally:
        for number in handled:
            signal.signal(number, signal.SIG_IGN if received else lambda *_: None)
    if received:
        gc.collect()  # closes the generators that still hold workers
        raise SystemExit(128 + received[0][0])


def _is_closed_pipe(error: OSError) -> bool:
    """Windows calls that an invalid argument, as it does a bad name, which the error then has."""
    is_invalid = sys.platform == "win32" and error.errno == errno.EINVAL and not error.filename
    return is_invalid or isinstance(error, BrokenPipeError)


@contextmanager
def usual_statuses() -> Iterator[None]:
    """For both of these click would exit with 1, which means that Python and R disagree."""
    try:
        yield
    except KeyboardInterrupt:
        raise SystemExit(128 + signal.SIGINT) from None
    except OSError as error:
        if not _is_closed_pipe(error):
            raise
        # Python flushes both streams as it exits, and that would fail again.
        for stream in (sys.stdout, sys.stderr):
            try:
                stream.flush()
            except OSError:
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        raise SystemExit(128 + _SIGPIPE) from None

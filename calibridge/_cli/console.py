"""Results go to standard output; progress, warnings and errors to standard error."""

import sys
import time
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from calibridge._cautions import CalibrationWarning
from calibridge._cli.help_page import Command
from calibridge._cli.signals import usual_statuses
from calibridge._errors import InputError

_SECONDS_BETWEEN_LOG_LINES = 30


class Refusal(click.ClickException):
    exit_code = 2


class Commands(click.Group, Command):
    """Turns bad input into one message, and warnings into one line each."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with usual_statuses():  # help is written from here
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with warnings.catch_warnings(action="always", category=CalibrationWarning):
            warnings.showwarning = lambda message, *_, **__: say(f"Warning: {message}")
            try:
                with usual_statuses():
                    return super().invoke(ctx)
            except OSError as error:
                message = f"{error.filename or ''}: {error.strerror or error}"
                raise Refusal(message.lstrip(": ")) from None
            except MemoryError:
                raise Refusal("There is not enough memory for this input.") from None
            except InputError as error:
                raise Refusal(str(error)) from None


def say(message: str) -> None:
    click.echo(message, err=True)


def progress(items: Iterable[Any], *, total: int, desc: str) -> Iterable[Any]:
    """A bar on a terminal. A log gets a plain line now and then, and none from a short run."""
    if not sys.stderr.isatty():
        return _logged(items, total, desc)
    from tqdm import tqdm

    return tqdm(items, total=total, desc=desc, mininterval=0.2, maxinterval=0.2, unit="")


def _logged(items: Iterable[Any], total: int, label: str) -> Iterator[Any]:
    last = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if time.monotonic() - last >= _SECONDS_BETWEEN_LOG_LINES:
            say(f"{label}: {done:,} of {total:,} done.")
            last = time.monotonic()


@contextmanager
def suggesting_stream(is_streamed: bool) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        if is_streamed:
            raise
        raise Refusal(
            "There is not enough memory for this input. With --stream, it is read a part at a time."
        ) from None


@contextmanager
def workers(scheduler: str | None) -> Iterator[None]:
    """Send joblib's work to a Dask cluster, if one is named."""
    if scheduler is None:
        yield
        return
    import joblib

    try:
        from distributed import Client
    except ImportError:
        raise Refusal(
            '--scheduler needs the extra dask: pip install ".[dask]" in a clone.'
        ) from None
    try:
        client = Client(scheduler)
    except (OSError, ValueError) as error:
        raise Refusal(f"Cannot reach the Dask scheduler {scheduler}: {error}") from None
    with client, joblib.parallel_config(backend="dask"):
        yield

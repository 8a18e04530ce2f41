"""Results go to standard output; progress, warnings and errors to standard error."""

import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from calibridge._cautions import CalibrationWarning
from calibridge._errors import InputError


class Refusal(click.ClickException):
    exit_code = 2


class Commands(click.Group):
    """Turns bad input into one message, and warnings into one line each."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        with warnings.catch_warnings(action="always", category=CalibrationWarning):
            warnings.showwarning = lambda message, *_, **__: say(f"Warning: {message}")
            try:
                return super().invoke(ctx)
            except BrokenPipeError:
                raise  # click ends quietly
            except OSError as error:
                raise Refusal(
                    f"{error.filename or ''}: {error.strerror or error}".lstrip(": ")
                ) from None
            except MemoryError:
                raise Refusal("There is not enough memory for this input.") from None
            except InputError as error:
                raise Refusal(str(error)) from None


def say(message: str) -> None:
    click.echo(message, err=True)


def progress(items: Iterable[Any], **options: Any) -> Iterable[Any]:
    from tqdm import tqdm

    # A log file keeps every update, so it gets few.
    interval = 0.2 if sys.stderr.isatty() else 15
    return tqdm(items, mininterval=interval, maxinterval=interval, leave=True, unit="", **options)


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
    with Client(scheduler), joblib.parallel_config(backend="dask"):
        yield

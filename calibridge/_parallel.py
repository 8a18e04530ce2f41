"""Independent tasks on joblib workers, with results that do not depend on the workers."""

import logging
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from functools import lru_cache, partial
from numbers import Integral
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from calibridge._errors import InputError

Result = TypeVar("Result")

_MOST_JOBS = 1024

#: Called as ``progress(iterable, total=..., desc=...)``, which is how ``tqdm`` is called.
Progress = Callable[..., Iterable[Any]]


def run_tasks(
    function: Callable[..., Result],
    tasks: Sequence[tuple[Any, ...]],
    *,
    n_jobs: int | None,
    progress: Progress | None,
    label: str,
) -> Iterator[tuple[int, Result]]:
    """Yield each task's position and ``function(*task)``, as soon as it is done."""
    if n_jobs is not None and not (isinstance(n_jobs, Integral) and 0 < abs(n_jobs) <= _MOST_JOBS):
        raise InputError(f"n_jobs must be a number of cores, or -1 for all; got {n_jobs!r}.")
    if not tasks:
        return
    with closing(_start(function, tasks, n_jobs)) as done:
        yield from progress(done, total=len(tasks), desc=label) if progress else done


def active_cluster() -> Any:
    """The Dask client that joblib has been told to use, or None."""
    from joblib.parallel import get_active_backend

    return getattr(get_active_backend()[0], "client", None)


def _start(
    function: Callable[..., Result], tasks: Sequence[tuple[Any, ...]], n_jobs: int | None
) -> Generator[tuple[int, Result], None, None]:
    """Closing the generator ends the workers' tasks."""
    from joblib.parallel import Parallel, delayed

    cluster, run = active_cluster(), partial(_on_one_thread, os.getpid(), function)
    if cluster is not None and _threads_once_ready(cluster) == 1:
        # joblib would take one thread to mean this process.
        calls = (partial(run, *numbered) for numbered in enumerate(tasks))
        return (cluster.submit(call, pure=False).result() for call in calls)
    # One task at a time, so that a finished one never waits in a batch, where a kill would lose it.
    workers = Parallel(n_jobs=n_jobs, return_as="generator_unordered", batch_size=1)
    return workers(delayed(run)(*numbered) for numbered in enumerate(tasks))


def _threads_once_ready(cluster: Any) -> int:
    """Wait for a Dask client's first worker, however long its queue takes."""
    if not cluster.nthreads():
        # Logged and not cautioned, since it is no part of a result's notes.
        logging.getLogger("calibridge").warning("Waiting for the Dask cluster's first worker.")
        cluster.submit(int, pure=False).result()  # a task, so that an adaptive cluster grows
    return sum(cluster.nthreads().values())


def gather(
    function: Callable[..., Result],
    tasks: Sequence[tuple[Any, ...]],
    *,
    n_jobs: int | None,
    progress: Progress | None,
    label: str,
) -> list[Result]:
    """The results of `run_tasks`, in the order of the tasks."""
    return [*in_order(run_tasks(function, tasks, n_jobs=n_jobs, progress=progress, label=label))]


def in_order(done: Iterable[tuple[int, Result]]) -> Iterator[Result]:
    """The results of `run_tasks`, each as soon as those before it are done."""
    waiting, due = {}, 0
    for position, result in done:
        waiting[position] = result
        while due in waiting:
            yield waiting.pop(due)
            due += 1


def _on_one_thread(
    caller: int, function: Callable[..., Result], position: int, task: tuple[Any, ...]
) -> tuple[int, Result]:
    if os.getpid() != caller and threading.current_thread() is threading.main_thread():
        # Ctrl-C is for the caller, who ends the workers. Between tasks they would print tracebacks.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Threaded sums round differently, so results would vary with the number of workers.
    with _thread_pools(len(sys.modules)).limit(limits=1):
        return position, function(*task)


@lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> ThreadpoolController:
    """Finding the thread pools is slow, so look again only when an import may have added one."""
    return ThreadpoolController()

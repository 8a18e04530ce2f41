"""Independent tasks on joblib workers, with results that do not depend on the workers."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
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
    n_jobs: int,
    progress: Progress | None,
    label: str,
) -> Iterator[tuple[int, Result]]:
    """Yield each task's position and ``function(*task)``, as soon as it is done."""
    from joblib import Parallel, delayed

    if not isinstance(n_jobs, Integral) or not 0 < abs(n_jobs) <= _MOST_JOBS:
        raise InputError(f"n_jobs must be a number of cores, or -1 for all; got {n_jobs!r}.")
    if not tasks:
        return
    # One task at a time, so that a finished one never waits in a batch, where a kill would lose it.
    pool = Parallel(n_jobs=n_jobs, return_as="generator_unordered", batch_size=1)
    done = pool(delayed(_on_one_thread)(function, *numbered) for numbered in enumerate(tasks))
    yield from progress(done, total=len(tasks), desc=label) if progress else done


def gather(
    function: Callable[..., Result],
    tasks: Sequence[tuple[Any, ...]],
    *,
    n_jobs: int,
    progress: Progress | None,
    label: str,
) -> list[Result]:
    """The results of `run_tasks`, in the order of the tasks."""
    done = dict(run_tasks(function, tasks, n_jobs=n_jobs, progress=progress, label=label))
    return [done[position] for position in range(len(tasks))]


def _on_one_thread(
    function: Callable[..., Result], position: int, task: tuple[Any, ...]
) -> tuple[int, Result]:
    # Threaded sums round differently, so results would vary with the number of workers.
    with _thread_pools(len(sys.modules)).limit(limits=1):
        return position, function(*task)


@lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> ThreadpoolController:
    """Finding the pools is slow, so look again only when an import may have added one."""
    return ThreadpoolController()

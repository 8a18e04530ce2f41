"""Measuring, for the benchmarks of speed."""

import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


def cpu_seconds(work: Callable[[], object], budget: float = 1.5) -> float:
    """The least of as many runs as fit the budget, and of two at least."""
    times: list[float] = []
    while len(times) < 2 or (sum(times) < budget and len(times) < 200):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def peak_bytes(work: Callable[[], object]) -> int:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


@dataclass(frozen=True)
class Usage:
    wall: float
    #: With that of its workers.
    cpu: float
    megabytes: float


# A process inherits its parent's peak memory, so a small one starts the command and measures it.
_METER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
per_megabyte = 2**20 if sys.platform == "darwin" else 2**10
print(used.ru_utime + used.ru_stime, used.ru_maxrss / per_megabyte)
"""


def run_python(folder: Path, *arguments: object) -> Usage:
    command = [sys.executable, "-c", _METER, sys.executable, *map(str, arguments)]
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return Usage(time.perf_counter() - start, *map(float, done.stdout.split()))

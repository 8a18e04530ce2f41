"""Measuring, for the benchmarks of speed."""

import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
RELEASE = "4fd02fd"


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


@contextmanager
def release_folder(commit: str = RELEASE) -> Iterator[Path]:
    """A temporary copy of a release, which `run_python` in that folder imports."""
    with tempfile.TemporaryDirectory() as folder:
        command = ["git", "archive", commit, "calibridge"]
        packed = subprocess.run(command, cwd=CHECKOUT, check=True, stdout=subprocess.PIPE)
        subprocess.run(["tar", "-x"], input=packed.stdout, cwd=folder, check=True)
        yield Path(folder)

"""The processor time of the tools that a benchmark starts."""

import os
import resource
import subprocess
import sys
from collections.abc import Callable, Sequence
from typing import NamedTuple


class Cost(NamedTuple):
    """Processor time, and the peak memory of the largest process."""

    seconds: float
    megabytes: float


def cost_of(command: Sequence[str]) -> Cost:
    """Run a command quietly, and end the benchmark if it fails."""
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def best_seconds(work: Callable[[], object], tries: int) -> float:
    times = []
    for _ in range(tries):
        before = children_seconds()
        work()
        times.append(children_seconds() - before)
    return min(times)

"""The processor time of the tools that a benchmark starts."""

import resource
from collections.abc import Callable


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

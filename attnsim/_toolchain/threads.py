"""Threads whose tools run on the terms of the job that started them."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

from attnsim._toolchain.job import cancelled_when, current_job, running

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def cores() -> int:
    """How many tools to run at once."""
    return min(len(os.sched_getaffinity(0)), 8)


def job_threads(count: int) -> ThreadPoolExecutor:
    """A pool whose threads have the caller's job, and so its sandbox, limits and cancellation."""
    inherited = copy_context()

    def inherit() -> None:
        for variable, value in inherited.items():
            variable.set(value)

    return ThreadPoolExecutor(count, initializer=inherit)


def side_by_side(work: Callable[[_Item], _Result], items: Iterable[_Item]) -> list[_Result]:
    """`map` on every core. The error of the earliest item is raised, and ends the others' tools."""
    is_over = threading.Event()
    with running(cancelled_when(is_over.is_set, current_job())), job_threads(cores()) as pool:
        try:
            return list(pool.map(work, items))
        finally:
            is_over.set()

"""Threads whose tools run on the terms of the job that started them."""

from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context


def job_threads(count: int) -> ThreadPoolExecutor:
    """A pool whose threads have the caller's job, and so its sandbox, limits and cancellation."""
    inherited = copy_context()

    def inherit() -> None:
        for variable, value in inherited.items():
            variable.set(value)

    return ThreadPoolExecutor(count, initializer=inherit)

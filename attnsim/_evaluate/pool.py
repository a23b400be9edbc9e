"""Threads that share one job, whose tools are killed when the work is left."""

import contextvars
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from types import SimpleNamespace
from typing import TypeVar

from attnsim._toolchain import Job, running

T = TypeVar("T")


class Pool:
    """Runs work on other threads, under the job of the thread that starts it."""

    def __init__(self, size: int) -> None:
        self._executor = ThreadPoolExecutor(size, thread_name_prefix="attnsim")

    def start(self, work: Callable[[], T]) -> Future[T]:
        return self._executor.submit(contextvars.copy_context().run, work)

    @contextmanager
    def working_for(self, job: Job) -> Iterator[None]:
        """At the end, what has not started is dropped, and what still runs is cancelled."""
        ended = threading.Event()
        with running(cancelled_when(ended.is_set, job)):
            try:
                yield
            finally:
                ended.set()
                self._executor.shutdown(cancel_futures=True)


def cancelled_when(condition: Callable[[], bool], job: Job) -> Job:
    """The job, cancelled once the condition holds as well as through its own flag."""
    own = job.cancel.is_set if job.cancel else lambda: False
    return replace(job, cancel=SimpleNamespace(is_set=lambda: condition() or own()))

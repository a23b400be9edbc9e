"""Threads that share one job, whose tools are killed when the work is left."""

import contextvars
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeVar

from attnsim._toolchain import Job, cancelled_when, running

T = TypeVar("T")


class Pool:
    """Runs work on other threads, under the job of the thread that starts it."""

    def __init__(self, size: int) -> None:
        self._executor = ThreadPoolExecutor(size, thread_name_prefix="attnsim")
        self._spare = ThreadPoolExecutor(1, thread_name_prefix="attnsim-spare")

    def start(self, work: Callable[[], T]) -> Future[T]:
        return self._executor.submit(contextvars.copy_context().run, work)

    @contextmanager
    def working_for(self, job: Job) -> Iterator[None]:
        """At the end, what has not started is dropped, and what still runs is cancelled.

        Only postponed work gets to finish, since a short run would otherwise never leave any.
        """
        ended = threading.Event()
        job = cancelled_when(ended.is_set, job)

        def postpone(work: Callable[[], object]) -> None:
            self._spare.submit(running(job)(work))

        with running(replace(job, postpone=postpone)):
            try:
                yield
                self._spare.shutdown(cancel_futures=True)
            finally:
                ended.set()
                for executor in (self._executor, self._spare):
                    executor.shutdown(cancel_futures=True)

"""Threads that share one job, whose tools are killed when the work is left."""

import contextvars
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeVar

from attnsim._toolchain import Flag, Job, running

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
        ended = _Ended(job.cancel)
        with running(replace(job, cancel=ended)):
            try:
                yield
            finally:
                ended.set()
                self._executor.shutdown(cancel_futures=True)


class _Ended(threading.Event):
    """Set by the pool, or through the job's own flag."""

    def __init__(self, cancel: Flag | None) -> None:
        super().__init__()
        self._cancel = cancel

    def is_set(self) -> bool:
        return super().is_set() or (self._cancel is not None and self._cancel.is_set())

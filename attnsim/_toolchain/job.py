"""The job on whose behalf tools run: its limits, its sandbox and its cancellation."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import SimpleNamespace
from typing import Protocol

from attnsim._core import KernelError
from attnsim._toolchain.limits import GIB, Limits, resident_bytes


class Flag(Protocol):
    """Such as a `threading.Event`."""

    def is_set(self) -> bool: ...


@dataclass(frozen=True)
class Job:
    """The terms on which one run's tools are started."""

    sandbox: bool = False
    cancel: Flag | None = None
    limits: Limits = field(default_factory=Limits)
    #: A file that takes every tool's command line and messages.
    log: Path | None = None
    #: Takes work that only later runs gain by, and does it on another thread.
    postpone: Callable[[Callable[[], object]], None] | None = None
    #: What this process held before the job, and so is the caller's.
    resident_before: int = field(default_factory=resident_bytes)


class Cancelled(KernelError):
    """The job's `cancel` flag was set."""

    def __init__(self) -> None:
        super().__init__("cancelled", "the job was cancelled")


_next_weighing = 0.0
_current: ContextVar[Job] = ContextVar("attnsim_job")


def current_job() -> Job:
    """A new thread has no job: take it from `job_threads`, or give it a copy of the context."""
    return _current.get(None) or Job()


@contextmanager
def running(job: Job) -> Iterator[None]:
    """Make `job` the current one."""
    token = _current.set(job)
    try:
        yield
    finally:
        _current.reset(token)


def cancelled_when(condition: Callable[[], bool], job: Job) -> Job:
    """The job, cancelled once the condition holds as well as through its own flag."""
    own = job.cancel.is_set if job.cancel else lambda: False
    return replace(job, cancel=SimpleNamespace(is_set=lambda: condition() or own()))


def check_cancelled() -> None:
    """Call this now and then in long Python loops. Tools are killed without it.

    It also holds attnsim's own work to the memory cap, or to 1 GiB if that is more.
    """
    global _next_weighing
    if (job := _current.get(None)) is None:
        return
    if job.cancel is not None and job.cancel.is_set():
        raise Cancelled
    if time.monotonic() > _next_weighing:
        _next_weighing = time.monotonic() + 0.1
        cap = max(job.limits.memory_bytes, GIB)
        if resident_bytes() - job.resident_before > cap:
            raise replace(job.limits, memory_bytes=cap).error("attnsim", "memory")

"""The job on whose behalf tools run: its limits, its sandbox and its cancellation."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from attnsim._core.diagnostics import KernelError
from attnsim._toolchain.limits import Limits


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


class Cancelled(KernelError):
    """The job's `cancel` flag was set."""

    def __init__(self) -> None:
        super().__init__("cancelled", "the job was cancelled")


_current: ContextVar[Job] = ContextVar("attnsim_job")


def current_job() -> Job:
    """A new thread has no job: start it through `contextvars.copy_context().run`."""
    return _current.get(None) or Job()


@contextmanager
def running(job: Job) -> Iterator[None]:
    """Make `job` the current one."""
    token = _current.set(job)
    try:
        yield
    finally:
        _current.reset(token)


def check_cancelled() -> None:
    """Call this now and then in long Python loops. Tools are killed without it."""
    job = _current.get(None)
    if job and job.cancel is not None and job.cancel.is_set():
        raise Cancelled

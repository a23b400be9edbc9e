"""The job on whose behalf tools run: its limits, its sandbox and its cancellation."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from attnsim._core.diagnostics import KernelError

MIB = 1 << 20
GIB = 1 << 30


@dataclass(frozen=True)
class Limits:
    """Caps on one run of a tool, children included. Only output is capped outside the sandbox."""

    output_bytes: int = 64 * MIB
    memory_bytes: int = 8 * GIB
    disk_bytes: int = 4 * GIB
    files: int = 20_000
    processes: int = 128


class Flag(Protocol):
    """Such as a `threading.Event`."""

    def is_set(self) -> bool: ...


@dataclass(frozen=True)
class Job:
    sandbox: bool = False
    cancel: Flag | None = None
    limits: Limits = Limits()
    #: A file that takes every tool's command line and messages.
    log: Path | None = None


class Cancelled(KernelError):
    def __init__(self) -> None:
        super().__init__("cancelled", "the job was cancelled")


_UNRESTRICTED = Job()
_current: ContextVar[Job] = ContextVar("attnsim_job")


def current_job() -> Job:
    """A new thread has no job: start it through `contextvars.copy_context().run`."""
    return _current.get(_UNRESTRICTED)


@contextmanager
def running(job: Job) -> Iterator[None]:
    token = _current.set(job)
    try:
        yield
    finally:
        _current.reset(token)


def check_cancelled() -> None:
    """Call this now and then in long Python loops. Tools are killed without it."""
    cancel = current_job().cancel
    if cancel is not None and cancel.is_set():
        raise Cancelled

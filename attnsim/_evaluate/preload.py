"""Importing what the later stages need while clang, on another core, compiles the source."""

from collections.abc import Iterator
from importlib import import_module

from attnsim import _compiler, _estimate, _simulate, _workloads
from attnsim._evaluate.session import Session
from attnsim._toolchain import check_cancelled


def preload(session: Session) -> None:
    """Wait for this before importing them elsewhere: two threads in one package can deadlock."""
    binds, options = bool(session.report.benchmark), session.options
    for _ in _load(binds=binds, simulates=options.simulates, schedules=options.stages != ("csim",)):
        check_cancelled()


def preload_stages() -> None:
    """Import now what `evaluate` imports on first use, for a process that forks for each run."""
    for name in ("api", "hls"):
        import_module(f"{__package__}.{name}")
    list(_load(binds=True, simulates=True, schedules=True))


def _load(*, binds: bool, simulates: bool, schedules: bool) -> Iterator[object]:
    """To ask a room for a name loads its module."""
    yield import_module("llvmlite.binding")
    if binds:
        yield _workloads.Trial
    if simulates:
        yield import_module("attnsim._evaluate.checking")
        yield import_module("numpy.random")
        yield _simulate.run_csim
    if schedules:
        yield _compiler.synthesise
        yield _estimate.Estimator

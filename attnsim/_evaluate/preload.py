"""Importing what the later stages need while clang, on another core, compiles the source."""

from importlib import import_module

from attnsim._evaluate.session import Session
from attnsim._toolchain import check_cancelled

_ALWAYS = ("llvmlite.binding",)
_TO_BIND = ("attnsim._workloads.trial",)
_TO_SIMULATE = ("attnsim._evaluate.checking", "numpy.random", "attnsim._simulate.csim")
_TO_SCHEDULE = ("attnsim._compiler", "attnsim._estimate.assemble")


def preload(session: Session) -> None:
    """Wait for this before importing them elsewhere: two threads in one package can deadlock."""
    options, names = session.options, [*_ALWAYS]
    if session.report.benchmark:
        names += _TO_BIND
    if options.simulates:
        names += _TO_SIMULATE
    if options.stages != ("csim",):
        names += _TO_SCHEDULE
    for name in names:
        check_cancelled()
        import_module(name)


def preload_stages() -> None:
    """Import now what `evaluate` imports on first use, for a process that forks for each run."""
    for name in (
        "attnsim._evaluate.api",
        "attnsim._evaluate.hls",
        *_ALWAYS,
        *_TO_SIMULATE,
        *_TO_SCHEDULE,
    ):
        import_module(name)

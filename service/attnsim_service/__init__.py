"""attnsim as a service: its client's names here, and evaluators for kernel search in `evolve`."""

from typing import TYPE_CHECKING

import attnsim

if TYPE_CHECKING:
    from attnsim import Client, Job, ServiceError

__all__ = ["Client", "Job", "ServiceError"]


def __getattr__(name: str) -> object:
    # Loaded on first use, since `attnsim --help` passes through this package.
    if name not in __all__:
        raise AttributeError(f"module 'attnsim_service' has no attribute {name!r}")
    return getattr(attnsim, name)

"""attnsim as a service: its client here, and evaluators for kernel search in `evolve`."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from attnsim_service._client import Client, Job, ServiceError

__all__ = ["Client", "Job", "ServiceError"]


def __getattr__(name: str) -> object:
    # Loaded on first use, since `attnsim --help` passes through this package.
    if name not in __all__:
        raise AttributeError(f"module 'attnsim_service' has no attribute {name!r}")
    return getattr(import_module("attnsim_service._client"), name)

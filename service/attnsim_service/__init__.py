"""attnsim as a service: its client here, and evaluators for kernel search in `evolve`."""

from attnsim_service._client import Client, Job, ServiceError

__all__ = ["Client", "Job", "ServiceError"]

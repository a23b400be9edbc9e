"""Check, cost and co-simulate FPGA attention kernels with open tools."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from attnsim._catalogue import Catalogue, catalogue
    from attnsim._evaluate import evaluate
    from attnsim._report.model import Report

__all__ = ["Catalogue", "Report", "catalogue", "evaluate"]

_HOMES = {
    "Catalogue": "attnsim._catalogue",
    "Report": "attnsim._report.model",
    "catalogue": "attnsim._catalogue",
    "evaluate": "attnsim._evaluate",
}


def __getattr__(name: str) -> object:
    # Loaded on first use, so that a command pays only for what it needs.
    if name not in _HOMES:
        raise AttributeError(f"module 'attnsim' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)

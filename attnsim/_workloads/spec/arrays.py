"""numpy, imported on first use, so that reading a workload's settings stays quick."""

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Array = NDArray[Any]
else:

    class _Numpy:
        def __getattr__(self, name):
            return getattr(import_module("numpy"), name)

    np, Array = _Numpy(), Any

#: Arrays by their tensors' names.
Tensors = Mapping[str, Array]
Inputs = dict[str, Array]

__all__ = ["Array", "Inputs", "Tensors", "np"]

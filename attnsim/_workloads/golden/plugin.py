"""Calling the Python file of a `plugin` workload, and checking what it returns."""

from __future__ import annotations

import functools
import runpy
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np

from attnsim._core.diagnostics import UsageError
from attnsim._workloads.spec.codec import Array
from attnsim._workloads.spec.family import Plugin


def golden(workload: Plugin, inputs: Mapping[str, Array]) -> dict[str, Array]:
    function = _function(workload, "golden")
    if function is None:
        raise _error(workload, "the plug-in defines no function `golden(inputs)`.")
    copies = {
        tensor.name: inputs[tensor.name].astype(int if tensor.holds == "index" else np.float64)
        for tensor in workload.tensors()
        if tensor.role != "output"
    }
    with _users_code(workload.plugin):
        returned = function(copies)
    return _checked(workload, returned, "golden", without="input")


def stimuli(workload: Plugin, rng: np.random.Generator) -> dict[str, dict[str, Array]] | None:
    """The plug-in's own cases by name, or None if it leaves them to attnsim."""
    function = _function(workload, "stimuli")
    if function is None:
        return None
    with _users_code(workload.plugin):
        cases = function(rng)
    if not isinstance(cases, Mapping) or not cases:
        raise _error(workload, "`stimuli` must return a dict from a case's name to its inputs.")
    return {str(n): _checked(workload, c, "stimuli", without="output") for n, c in cases.items()}


def _checked(workload: Plugin, returned: Any, function: str, without: str) -> dict[str, Array]:
    arrays = {}
    for tensor in workload.tensors():
        if tensor.role == without:
            continue
        if not isinstance(returned, Mapping) or tensor.name not in returned:
            raise _error(workload, f"`{function}` must give a dict that holds `{tensor.name}`.")
        with _users_code(workload.plugin):
            array = np.asarray(returned[tensor.name], np.float64)
        if array.shape != tensor.shape:
            message = f"`{function}` gives `{tensor.name}` the shape {array.shape}, not {tensor}."
            raise _error(workload, message)
        if not np.isfinite(array).all():
            raise _error(workload, f"`{function}` gives a NaN or an infinity in `{tensor.name}`.")
        arrays[tensor.name] = array
    return arrays


def _function(workload: Plugin, name: str) -> Callable[[Any], Any] | None:
    return _run(workload.plugin, workload.plugin.read_bytes()).get(name)


@functools.lru_cache(maxsize=8)
def _run(path: Path, _source: bytes) -> dict[str, Any]:
    with _users_code(path):
        return runpy.run_path(str(path))


@contextmanager
def _users_code(path: Path) -> Iterator[None]:
    try:
        with redirect_stdout(sys.stderr):  # standard output may be a JSON report
            yield
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(path)]
        line = lines[-1] if lines else getattr(error, "lineno", None)
        message = f"the plug-in raised {type(error).__name__}: {error}"
        raise UsageError("settings", message, file=str(path), line=line) from None


def _error(workload: Plugin, message: str) -> UsageError:
    return UsageError("settings", message, file=str(workload.plugin))

"""Run a kernel's text natively, on numpy arrays."""

import textwrap

import numpy as np
import pytest

from attnsim._compiler import parse
from attnsim._core import Call, KernelError, Sources
from attnsim._simulate import run_csim
from attnsim._simulate.csim import LONG_CALL_MACS


def kernel_of(folder, source, name="k.cpp"):
    (folder / name).write_text(textwrap.dedent(source).lstrip("\n"))
    return parse(Sources((folder / name,), top="top"), folder / "work")


def call_of(**arrays):
    """`out` may be written, and nothing else."""
    buffers = {name: np.asarray(array).tobytes() for name, array in arrays.items()}
    return Call(buffers, {"out": ((0, len(buffers["out"])),)})


def run_calls(kernel, calls, work_dir):
    """With no workload to set the budget, each byte of a call is worth 32 multiply-adds."""
    macs = 32 * max(sum(map(len, call.buffers.values())) for call in calls)
    return run_csim(kernel, calls, lambda: calls, work_dir, max(macs, LONG_CALL_MACS))


def run(folder, source, *, name="k.cpp", **arrays):
    (outcome,) = run_calls(kernel_of(folder, source, name), [call_of(**arrays)], folder / "work")
    return np.frombuffer(outcome.buffers["out"], arrays["out"].dtype)


def refusal(folder, source, **arrays):
    """The code and the whole message. By default `in` holds 0 to 7 and `out` eight integers."""
    arrays = arrays or {"in": np.arange(8, dtype=np.int32), "out": np.zeros(8, np.int32)}
    with pytest.raises(KernelError) as caught:
        run(folder, source, **arrays)
    return f"[{caught.value.diagnostics[0].code}] {caught.value}"

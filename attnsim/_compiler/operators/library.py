"""The operators' C models, built once: a static library to link, and a shared one to call."""

import ctypes
import functools
from collections.abc import Callable
from pathlib import Path

from attnsim._compiler.operators.catalogue import OPERATORS

MODELS = Path(__file__).with_name("models")
_STATIC = "libattnsim_operators.a"
_SHARED = "attnsim_operators.so"
_FLAGS = ("-std=gnu17", "-O3", "-fPIC", "-ffp-contract=off", "-fno-math-errno")
_BUILD_TIMEOUT_S = 600


def model_library() -> Path:
    """A static library with `uint64_t attnsim_<name>(uint64_t a, uint64_t b)` for each operator."""
    from attnsim._toolchain import cached_build

    return cached_build("operators", [_FLAGS, *sorted(MODELS.glob("*.[ch]"))], _build) / _STATIC


def fold(name: str, *operands: int) -> int:
    """The bits that operator `name` gives. Bits past an operand's width are ignored."""
    expected = len(OPERATORS[name].operand_bits)
    if len(operands) != expected:
        raise TypeError(f"{name} takes {expected} operand(s), not {len(operands)}")
    return _model(name)(operands[0], operands[-1])


@functools.cache
def shared_library() -> ctypes.CDLL:
    return ctypes.CDLL(str(model_library().with_name(_SHARED)))


@functools.cache
def _model(name: str) -> Callable[[int, int], int]:
    function = shared_library()[f"attnsim_{name}"]
    function.argtypes = (ctypes.c_uint64, ctypes.c_uint64)
    function.restype = ctypes.c_uint64
    return function


def _build(folder: Path) -> None:
    from attnsim._toolchain import run_tool, tool

    sources = sorted(MODELS.glob("*.c"))
    objects = [f"{source.stem}.o" for source in sources]
    steps: list[list[str | Path]] = [
        [tool("clang"), *_FLAGS, "-c", *sources],
        [tool("ar"), "rcs", _STATIC, *objects],
        [tool("clang"), "-shared", "-o", _SHARED, *objects],
    ]
    for step in steps:
        result = run_tool(step, cwd=folder, timeout_s=_BUILD_TIMEOUT_S)
        if result.returncode:
            reason = f"{result.exceeded} limit" if result.exceeded else result.stderr
            raise RuntimeError(f"building the operators' C models failed: {reason}")

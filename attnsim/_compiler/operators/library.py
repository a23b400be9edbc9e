"""The operators' C models, built once: a static library to link, and a shared one to call."""

import ctypes
import functools
from collections.abc import Callable
from pathlib import Path

from attnsim._compiler.operators.catalogue import OPERATORS
from attnsim._compiler.operators.dispatch import c_list, fast_package_text
from attnsim._toolchain import cached_build, run_tool, tool

MODELS = Path(__file__).with_name("models")
_STATIC = "libattnsim_operators.a"
_SHARED = "attnsim_operators.so"
_FLAGS = ("-std=gnu17", "-O3", "-fPIC", "-ffp-contract=off", "-fno-math-errno")
_BUILD_TIMEOUT_S = 600


def model_library() -> Path:
    """A static library with `uint64_t attnsim_<name>(uint64_t a, uint64_t b)` for each operator."""
    key = [_FLAGS, c_list(), *sorted(MODELS.glob("*.[ch]"))]
    return cached_build("operators", key, _build) / _STATIC


def fast_package() -> Path:
    """The fast model of `attnsim_fp_pkg.sv`, which needs `model_library` to be linked."""
    text, name = fast_package_text(), "attnsim_fp_pkg.sv"

    def write(folder: Path) -> None:
        (folder / name).write_text(text, encoding="utf-8")

    return cached_build("fast-package", [text], write) / name


def fold(name: str, *operands: int) -> int:
    """The bits that operator `name` gives. Bits past an operand's width are ignored."""
    expected = len(OPERATORS[name].operand_bits)
    if len(operands) != expected:
        raise TypeError(f"{name} takes {expected} operand(s), not {len(operands)}")
    return _model(name)(operands[0], operands[-1])


@functools.cache
def shared_library() -> ctypes.CDLL:
    """The same models, loaded into this process."""
    return ctypes.CDLL(str(model_library().with_name(_SHARED)))


@functools.cache
def _model(name: str) -> Callable[[int, int], int]:
    function = shared_library()[f"attnsim_{name}"]
    function.argtypes = (ctypes.c_uint64, ctypes.c_uint64)
    function.restype = ctypes.c_uint64
    return function


def _build(folder: Path) -> None:
    (folder / "catalogue.h").write_text(c_list(), encoding="utf-8")
    steps: list[list[str | Path]] = [
        [tool("clang"), *_FLAGS, "-I.", "-c", MODELS / "operators.c"],
        [tool("ar"), "rcs", _STATIC, "operators.o"],
        [tool("clang"), "-shared", "-o", _SHARED, "operators.o"],
    ]
    for step in steps:
        result = run_tool(step, cwd=folder, timeout_s=_BUILD_TIMEOUT_S)
        if result.returncode:
            reason = f"{result.exceeded} limit" if result.exceeded else result.stderr
            raise RuntimeError(f"building the operators' C models failed: {reason}")

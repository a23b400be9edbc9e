"""The front end: C and C++ with Vitis's pragmas in, LLVM IR with marker calls out."""

from attnsim._compiler.frontend.kernel import Kernel, parse

__all__ = ["Kernel", "parse"]

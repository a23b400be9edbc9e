"""The HLS compiler: LLVM IR, our IR, Vitis's transformations, a schedule, and Verilog."""

from attnsim._compiler.design import Design, synthesise

__all__ = ["Design", "synthesise"]

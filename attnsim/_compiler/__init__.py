"""The HLS compiler: LLVM IR, our IR, Vitis's transformations, a schedule, and Verilog."""

from attnsim._compiler.design import Design, synthesise
from attnsim._compiler.verilog import write_verilog

__all__ = ["Design", "synthesise", "write_verilog"]

"""The HLS compiler: LLVM IR, our IR, Vitis's transformations, a schedule, and Verilog."""

from pathlib import Path

from attnsim._compiler.design import Design, synthesise
from attnsim._core.boundary import Rtl

__all__ = ["Design", "synthesise", "write_verilog"]


def write_verilog(design: Design, folder: Path) -> Rtl:
    # An estimate should not pay for loading the writer.
    from attnsim._compiler import verilog

    return verilog.write_verilog(design, folder)

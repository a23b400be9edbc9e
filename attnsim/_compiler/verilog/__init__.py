"""A scheduled design as synthesisable SystemVerilog, with Vitis's port names on its top."""

from attnsim._compiler.verilog.folder import write_verilog

__all__ = ["write_verilog"]

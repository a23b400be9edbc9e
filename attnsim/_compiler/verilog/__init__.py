"""A scheduled design as synthesisable SystemVerilog, with Vitis's port names on its top."""

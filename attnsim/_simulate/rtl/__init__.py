"""Reading users' Verilog: a compiled folder, a Vitis solution, or hand-written RTL."""

from attnsim._simulate.rtl.manifest import MANIFEST_FILE, write_manifest

__all__ = ["MANIFEST_FILE", "write_manifest"]

"""The floating-point operators: their signatures, their Verilog and their bit-exact C models."""

from attnsim._compiler.operators.catalogue import OPERATORS, Operator, verilog_files
from attnsim._compiler.operators.library import fold, model_library

__all__ = ["OPERATORS", "Operator", "fold", "model_library", "verilog_files"]

"""The floating-point operators: their definitions, their Verilog and their bit-exact C models."""

from attnsim._compiler.operators.catalogue import CMATH, FUNCTIONS, OPERATORS, Function, Operator
from attnsim._compiler.operators.dispatch import verilog_files
from attnsim._compiler.operators.library import fast_package, fold, model_library

__all__ = [
    "CMATH",
    "FUNCTIONS",
    "OPERATORS",
    "Function",
    "Operator",
    "fast_package",
    "fold",
    "model_library",
    "verilog_files",
]

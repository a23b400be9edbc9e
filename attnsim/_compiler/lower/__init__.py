"""From LLVM IR to our own, with every loop still rolled."""

from attnsim._compiler.lower.calls import Choices, Passed
from attnsim._compiler.lower.walker import Lowered, lower

__all__ = ["Choices", "Lowered", "Passed", "lower"]

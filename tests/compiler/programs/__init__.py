"""Seeded random C and C++ kernels, free of undefined behaviour.

Each line is a whole statement or opens or closes a block, and a variable is initialised on the
line that declares it. So a program stays well defined, or stops compiling, as lines are removed.
"""

from compiler.programs.kernel import generate
from compiler.programs.regions import generate_region
from compiler.programs.scope import POINTER_WORDS, STREAM_WORDS
from compiler.programs.wide import generate_wide

__all__ = ["POINTER_WORDS", "STREAM_WORDS", "generate", "generate_region", "generate_wide"]

"""Compile a few lines of C++, for tests that look at the result and run nothing."""

import textwrap

from attnsim._compiler import synthesise
from attnsim._compiler.frontend.kernel import parse
from attnsim._compiler.ir.regions import loops
from attnsim._core import Sources, Target


def kernel_of(folder, text, name="kernel.cpp", **settings):
    source = folder / name
    source.write_text(textwrap.dedent(text).lstrip("\n"))
    return parse(Sources((source,), **settings), folder / "work")


def design_of(folder, text, **target):
    return synthesise(kernel_of(folder, text), Target(**target))


def pipelines(design):
    """The schedule of each pipelined loop, by name."""
    return {loop.name: found for loop in loops(design.body) if (found := design.pipeline(loop))}

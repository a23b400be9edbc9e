"""Estimate a kernel's text."""

import textwrap
from pathlib import Path

import numpy as np

from attnsim._compiler import parse, synthesise
from attnsim._core import Call, MemoryModel, Sources, Target
from attnsim._estimate import estimate

HBM = MemoryModel(64, 57.6)


def kernel_text(name):
    return (Path(__file__).with_name("kernels") / name).read_text()


def design_of(folder, source, defines=None, **target):
    (folder / "k.cpp").write_text(textwrap.dedent(source).lstrip("\n"))
    macros = {name: str(value) for name, value in (defines or {}).items()}
    kernel = parse(Sources((folder / "k.cpp",), top="top", defines=macros), folder / "parse")
    return synthesise(kernel, Target(**target))


def call_of(**arrays):
    """`out` may be written, and nothing else."""
    buffers = {name: np.asarray(array).tobytes() for name, array in arrays.items()}
    return Call(buffers, {"out": ((0, len(buffers["out"])),)})


def estimate_of(folder, source, call=None, defines=None, memory=HBM, **target):
    design = design_of(folder, source, defines, **target)
    return estimate(design, memory, folder / "timing", *filter(None, [call]))


def said(found, code):
    """The whole text of the one diagnostic with this code."""
    [diagnostic] = [each for each in found.diagnostics if each.code == code]
    return str(diagnostic)

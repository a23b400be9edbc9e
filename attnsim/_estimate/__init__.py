"""Cycles, clock and resources, from the schedule that also becomes the Verilog."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from attnsim._core.boundary import Call, MemoryModel
from attnsim._core.figures import Estimate

if TYPE_CHECKING:
    from attnsim._compiler import Design


def estimate(
    design: Design,
    memory: MemoryModel,
    work_dir: Path,
    call: Call | None = None,
    earlier: Sequence[Call] = (),
) -> Estimate:
    """With a call, whatever depends on data takes its real course; without, its worst.

    `earlier` are the calls before it, whose statics and carried arguments it inherits.
    """
    # Reports import `figures`, and should not pay for loading the compiler.
    from attnsim._estimate.assemble import assemble

    return assemble(design, memory, work_dir, call, earlier)

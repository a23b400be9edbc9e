"""Cycles, clock and resources, from the schedule that also becomes the Verilog."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from attnsim._boundary import Call, MemoryModel
from attnsim._estimate.figures import Estimate

if TYPE_CHECKING:
    from attnsim._compiler import Design


def estimate(
    design: Design, memory: MemoryModel, work_dir: Path, call: Call | None = None
) -> Estimate:
    """With a call, whatever depends on data takes its real course; without, its worst."""
    # Reports import `figures`, and should not pay for loading the compiler.
    from attnsim._estimate.bands import error_bands
    from attnsim._estimate.clock import estimate_clock
    from attnsim._estimate.csynth import latency_bounds
    from attnsim._estimate.resources import count_resources
    from attnsim._estimate.timing import Model

    model = Model(design, memory, work_dir, call)
    trace = None if any(model.slice.unbounded_loops()) else model.run()
    least, most = latency_bounds(design)
    clock_ns = estimate_clock(design)
    resources, bram_18k_needed = count_resources(design)
    figures = {"latency_cycles_max": most, "clock_estimated_ns": clock_ns} | asdict(resources)
    return Estimate(
        cycles=trace.cycles if trace and trace.ending == "done" else None,
        cycles_min=least,
        cycles_max=most,
        clock_ns=clock_ns,
        resources=resources,
        bram_18k_needed=bram_18k_needed,
        hbm_channels=len(design.interface.bundles),
        bands=error_bands(figures),
    )

"""Put an estimate together from its parts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from attnsim._compiler import Design
from attnsim._core import Call, Diagnostic, Estimate, MemoryModel
from attnsim._estimate.advice import advise
from attnsim._estimate.advice.offers import Offers
from attnsim._estimate.advice.variant import Conditions, Variant
from attnsim._estimate.area import count_area
from attnsim._estimate.bands import error_bands
from attnsim._estimate.clock import estimate_clock, logic_clock
from attnsim._estimate.csynth import latency_bounds
from attnsim._estimate.cycles import count_cycles
from attnsim._estimate.hard_constructs import hard_constructs
from attnsim._estimate.policies import covering_both, disagreements, other_clock_ns
from attnsim._estimate.processes import process_rows
from attnsim._estimate.profile import profile_of
from attnsim._estimate.schedules import pipeline_rows
from attnsim._estimate.tables import fifo_rows, loop_rows
from attnsim._estimate.timeline import chrome_trace
from attnsim._toolchain import job_threads


class Estimator:
    """Counts a design's cycles. Its advice can then be worked out while other stages run."""

    def __init__(
        self, design: Design, memory: MemoryModel, work_dir: Path, calls: Sequence[Call] = ()
    ) -> None:
        """With calls, the figures are the slowest one's. Without, data takes its worst course."""
        self._design, self._memory, self._work_dir = design, memory, work_dir
        with job_threads(1) as pool:  # counting mostly waits for a compiler
            self._uncounted = pool.submit(without_counting, design)
            self._count = count_cycles(design, memory, work_dir, calls)
        self._profile = profile_of(design, self._count.finished)

    def figures(self) -> Estimate:
        """Its diagnostics say what the cycles rest on, or why there are none."""
        design, count, profile = self._design, self._count, self._profile
        found = self._uncounted.result()
        if count.finished and (record := count.finished.record):
            period_ns = max(design.target.clock_ns, round(found.clock_ns, 3))
            timeline = chrome_trace(record, design.kernel.top, profile.cycles, period_ns)
            processes = tuple(process_rows(record, profile.cycles))
            found = replace(found, processes=processes, timeline=timeline)
        return replace(
            found,
            cycles=profile.cycles if profile.is_counted else None,
            loops=tuple(loop_rows(profile)),
            schedules=tuple(pipeline_rows(profile)),
            fifos=tuple(fifo_rows(design, count.trace)),
            diagnostics=count.diagnostics,
        )

    def advice(
        self, conditions: Conditions | None = None, tries: int | None = None
    ) -> list[Diagnostic]:
        """With `conditions`, edits are tried: at most `tries`, or within a fixed amount of work."""
        count, profile, offers = self._count, self._profile, None
        if conditions:
            base = Variant(conditions, self._design, self._work_dir)
            base.count, base.profile = count, profile
            offers = Offers(base, tries)
        advice = advise(profile, self._memory, count.model, count.finished, offers)
        return [*advice, *disagreements(self._design)]


def estimate(design: Design, memory: MemoryModel, work_dir: Path, *calls: Call) -> Estimate:
    """The figures, with advice that has not been tried."""
    estimator = Estimator(design, memory, work_dir, calls)
    found = estimator.figures()
    return replace(found, diagnostics=(*found.diagnostics, *estimator.advice()))


def without_counting(design: Design) -> Estimate:
    """The figures that csynth also gives, which need no run."""
    least, most = latency_bounds(design)
    clock_ns = estimate_clock(design)
    long_wires_ns = round(clock_ns - logic_clock(design), 3)
    resources, area, bram_18k_needed, unlisted = count_area(design)
    figures = {"latency_cycles_max": most, "clock_estimated_ns": clock_ns - long_wires_ns}
    figures |= asdict(resources - unlisted)
    under_other_policy = {"clock_estimated_ns": other_clock_ns(design) - long_wires_ns}
    hard = hard_constructs(design)
    bands, others = (error_bands(each, hard) for each in (figures, figures | under_other_policy))
    return Estimate(
        cycles=None,
        cycles_min=least,
        cycles_max=most,
        clock_ns=clock_ns,
        resources=resources,
        bram_18k_needed=bram_18k_needed,
        hbm_channels=len({bundle.declared_as for bundle in design.interface.bundles.values()}),
        loops=tuple(loop_rows(profile_of(design, None))),
        area=area,
        unlisted=unlisted,
        long_wires_ns=long_wires_ns,
        bands=covering_both(bands, others),
    )

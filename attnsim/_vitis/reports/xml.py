"""`csynth.xml`, and the `<module>_csynth.xml` beside it."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from attnsim._core import Flow, Resources
from attnsim._vitis.reports.cells import amount, count, nanoseconds, span
from attnsim._vitis.reports.records import ReportedLoop, SynthesisReport

_FLOWS: dict[str | None, Flow] = {"vitis": "kernel", "vivado": "ip"}
_LOOPS = "PerformanceEstimates/SummaryOfLoopLatency"
_MAX_LEVELS = 64


def synthesis_from_xml(root: Element) -> SynthesisReport | None:
    """None if the document is no csynth report."""
    top = root.findtext("UserAssignments/TopModelName")
    area = root.find("AreaEstimates/Resources")
    if not top or area is None:
        return None
    used = {child.tag.lower(): amount(child.text) for child in area}
    if not {"lut", "ff"} <= used.keys():
        return None
    dsp = sum(used[name] for name in used if name.startswith("dsp"))
    modules = {
        each.findtext("Name", ""): each for each in root.iterfind("ModuleInformation/Module")
    }
    # Vitis lists a module after those that it calls; the top's own loops read better first.
    modules = {top: root} | modules
    overall = "PerformanceEstimates/SummaryOfOverallLatency/"
    return SynthesisReport(
        top=top,
        resources=Resources(
            dsp, *(used.get(name, 0) for name in ("bram_18k", "lut", "ff", "uram"))
        ),
        version=root.findtext("ReportVersion/Version"),
        part=root.findtext("UserAssignments/Part"),
        flow=_FLOWS.get(root.findtext("UserAssignments/FlowTarget")),
        clock_target_ns=nanoseconds(root.findtext("UserAssignments/TargetClockPeriod")),
        clock_uncertainty_ns=nanoseconds(root.findtext("UserAssignments/ClockUncertainty")),
        clock_estimated_ns=nanoseconds(
            root.findtext("PerformanceEstimates/SummaryOfTimingAnalysis/EstimatedClockPeriod")
        ),
        latency_cycles_min=count(root.findtext(overall + "Best-caseLatency")),
        latency_cycles_max=count(root.findtext(overall + "Worst-caseLatency")),
        interval_max=count(root.findtext(overall + "Interval-max")),
        loops=tuple(
            loop
            for name, module in modules.items()
            for parent in module.iterfind(_LOOPS)
            for loop in _loops(parent, name, 0)
        ),
    )


def _loops(parent: Element, module: str, level: int) -> Iterator[ReportedLoop]:
    for loop in parent:
        if loop.find("TripCount") is None or level > _MAX_LEVELS:
            continue
        trips, cycles = _span(loop, "TripCount"), _span(loop, "Latency")
        yield ReportedLoop(
            name=loop.findtext("Name") or loop.tag,
            module=module,
            level=level,
            trip_count=trips[1],
            trip_count_min=trips[0],
            ii=_span(loop, "PipelineII")[1],
            depth=_span(loop, "PipelineDepth")[1] or _span(loop, "IterationLatency")[1],
            cycles=cycles[1],
            cycles_min=cycles[0],
        )
        yield from _loops(loop, module, level + 1)


def _span(loop: Element, name: str) -> tuple[int | None, int | None]:
    if loop.find(f"{name}/range") is None:
        return span(loop.findtext(name))
    return count(loop.findtext(f"{name}/range/min")), count(loop.findtext(f"{name}/range/max"))

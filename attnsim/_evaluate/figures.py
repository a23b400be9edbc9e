"""Putting each source's figures in the report, and working out what follows from them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from typing import TYPE_CHECKING

from attnsim._core import RESOURCES, Area, Diagnostic, Estimate, Target
from attnsim._evaluate.report.model import Report, Source
from attnsim._evaluate.session import Session
from attnsim._workloads import Device

if TYPE_CHECKING:
    from attnsim._workloads import Trial


def record_target(report: Report, device: Device, target: Target) -> None:
    """Record the device and the clock that the figures are for."""
    report.device = device.name
    report.clock_target_ns = target.clock_ns
    report.memory_model = device.memory_model(target.clock_ns)
    for key in RESOURCES:
        setattr(report, f"{key}_available", getattr(device, key))


def record(report: Report, source: Source, figures: Mapping[str, int | float | None]) -> None:
    """The first source to give a figure supplies the report's key; `figures` keeps them all."""
    known = {key: value for key, value in figures.items() if value is not None}
    report.figures.setdefault(source, {}).update(known)
    for key, value in known.items():
        if key not in report.figure_sources:
            report.figure_sources[key] = source
            setattr(report, key, value)


def record_estimate(report: Report, estimate: Estimate) -> None:
    """Record all that the estimate found."""
    figures = {
        "latency_cycles": estimate.cycles,
        "latency_cycles_min": estimate.cycles_min,
        "latency_cycles_max": estimate.cycles_max,
        "clock_estimated_ns": round(estimate.clock_ns, 3),
        "bram_18k_needed": estimate.bram_18k_needed,
        "hbm_channels": estimate.hbm_channels,
    }
    record(report, "estimated", figures | asdict(estimate.resources))
    report.loops, report.fifos = list(estimate.loops), list(estimate.fifos)
    report.area, report.bands = list(estimate.area), dict(estimate.bands)


@contextmanager
def deriving(session: Session, device: Device, trial: "Trial | None") -> Iterator[None]:
    """Once the stages have ended, well or badly, work out what follows from their figures."""
    report = session.report
    try:
        yield
    finally:
        session.note(_derive(report, device))
        if trial and report.clock_target_ns:
            roofline = trial.roofline(device, report.clock_target_ns, report.objective_us)
            for key, value in roofline.items():
                setattr(report, key, value)


def _derive(report: Report, device: Device) -> list[Diagnostic]:
    """Fill in time, utilisation and fit, and say what does not fit."""
    target_ns, estimated_ns = report.clock_target_ns or 0, report.clock_estimated_ns
    if estimated_ns is not None:
        report.meets_clock = estimated_ns <= target_ns
    if report.latency_cycles is not None:
        period_ns = max(target_ns, estimated_ns or 0)
        report.objective_us = round(report.latency_cycles * period_ns / 1000, 6)
    if report.hbm_channels is not None:
        report.hbm_gbps_used = round(report.hbm_channels * device.memory.channel_gbps, 3)

    demands = []
    for key in RESOURCES:
        used, available = getattr(report, key), getattr(device, key)
        if used is not None:
            if available or not used:
                setattr(report, f"{key}_util_pct", round(100 * used / (available or 1), 4))
            needed = report.bram_18k_needed if key == "bram_18k" else None
            demands.append((key.upper(), used if needed is None else needed, available))
    if not demands:
        return []
    # Bundles can share a DDR channel, but each takes an HBM port of its own.
    if device.memory.kind == "hbm":
        demands.append(("HBM channels", report.hbm_channels or 0, device.memory.channels))
    shortfalls = [
        _shortfall(report, device, name, needed, available)
        for name, needed, available in demands
        if needed > available
    ]
    # What a black box would add is unknown, so it can only make a design that is too big bigger.
    if shortfalls or all(found.code != "black_box" for found in report.diagnostics):
        report.fits_device = not shortfalls
    return shortfalls


def _shortfall(
    report: Report, device: Device, name: str, needed: int, available: int
) -> Diagnostic:
    """It points at the line that takes most, and lists the next."""

    def taken(row: Area) -> int:
        return int(getattr(row, name.lower(), 0))

    largest = sorted(filter(taken, report.area), key=taken, reverse=True)[:_LARGEST_LISTED]
    lines = [
        f"{row.file}:{row.line}: {row.kind} `{row.name}` takes {taken(row):,}." for row in largest
    ]
    message = f"the design needs {needed:,} {name}, and {device.name} has {available:,}"
    file, line = (largest[0].file, largest[0].line) if largest else (None, None)
    return Diagnostic("warning", "fit", message, file, line, "\n".join([*lines, _REMEDIES[name]]))


_LARGEST_LISTED = 5
_NARROWER = "Unroll less, raise the II of a wide loop, or use a narrower number format."
_REMEDIES = {
    "DSP": _NARROWER,
    "LUT": _NARROWER,
    "FF": "Partition arrays less: a complete partition makes a register of every word.",
    "BRAM_18K": "Work on tiles, shorten deep FIFOs, or move large arrays to URAM (BIND_STORAGE).",
    "URAM": "Work on tiles, or move small banks to BRAM (BIND_STORAGE).",
    "HBM channels": "Let arguments share a `bundle`.",
}

"""The least time that a device needs for a workload, and how near a design comes to it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from attnsim._workloads.spec.devices import Device
from attnsim._workloads.spec.formats import Format
from attnsim._workloads.spec.workload import Work

#: DSP slices for one multiply-add a cycle. Vitis's float adders take 2 (3 for double), and its
#: multipliers 2, 3 and 8 for half, single and double. It has no bfloat16 or FP8 cores: their
#: products fit one slice, or a few LUTs, and are summed in float32.
_FLOAT_DSP = {"float64": 11, "float32": 5, "float16": 4, "bfloat16": 3}
_NARROW_FLOAT_DSP = 2


def dsp_per_mac(format: Format) -> float:
    """The DSP slices that one multiply-add a cycle takes in this format."""
    if format.kind == "float":
        return _FLOAT_DSP.get(format.name, _NARROW_FLOAT_DSP)
    # A DSP48E2 multiplies 27 by 18 bits, or two 8-bit numbers by a third.
    return 0.5 if format.bits <= 8 else -(-format.bits // 27) * -(-format.bits // 18)


@dataclass(frozen=True)
class Roof:
    """Every DSP slice busy on every cycle, and every memory channel at its peak."""

    peak_gflops: float
    peak_gbps: float

    @classmethod
    def of(cls, device: Device, format: Format, clock_ns: float) -> Roof:
        return cls(2 * device.dsp / dsp_per_mac(format) / clock_ns, device.memory.gbps)

    @property
    def ridge(self) -> float:
        """The intensity above which arithmetic is the limit, and not memory."""
        return self.peak_gflops / self.peak_gbps

    def gflops(self, intensity: float) -> float:
        return min(self.peak_gflops, intensity * self.peak_gbps)


def report_figures(
    work: Work, format: Format, device: Device, clock_ns: float, objective_us: float | None
) -> dict[str, Any]:
    """The roofline keys of a report."""
    roof = Roof.of(device, format, clock_ns)
    figures: dict[str, Any] = {
        "flop": work.flop,
        "bytes": work.bytes,
        "intensity": work.flop / max(work.bytes, 1),
        "peak_gflops": roof.peak_gflops,
        "peak_gbps": roof.peak_gbps,
    }
    if objective_us:
        figures["gflops"] = work.flop / objective_us / 1e3
        figures["gbps"] = work.bytes / objective_us / 1e3
    if roof.peak_gflops and work.bytes:
        # Masked scores count as FLOP, as is customary, but no design has to compute them.
        compute_ns = (work.flop - work.masked_flop) / roof.peak_gflops
        memory_ns = work.bytes / roof.peak_gbps
        bound_ns = max(compute_ns, memory_ns)
        figures["bound_by"] = "compute" if compute_ns > memory_ns else "memory"
        figures["bound_us"] = bound_ns / 1e3
        figures["bound_gflops"] = work.flop / bound_ns
        if objective_us:
            figures["bound_pct"] = bound_ns / objective_us / 10
    return figures

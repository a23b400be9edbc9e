"""What Vitis reports. A figure that it leaves out, or prints as `?`, is None."""

import re
from dataclasses import dataclass
from functools import cached_property

from attnsim._core import Flow, Resources


@dataclass(frozen=True)
class ReportedLoop:
    """Where Vitis gives a range, these hold its upper end, and `*_min` the lower."""

    #: A label, or `VITIS_LOOP_<line>_<n>`. A flattened nest joins its loops' names with `_`.
    name: str
    module: str
    #: How many loops of its module enclose it.
    level: int = 0
    trip_count: int | None = None
    trip_count_min: int | None = None
    #: None for a loop that is not pipelined.
    ii: int | None = None
    depth: int | None = None
    #: Each time that it is entered.
    cycles: int | None = None
    cycles_min: int | None = None

    @cached_property
    def lines(self) -> tuple[int, ...]:
        """The source lines that its name gives, outermost first."""
        return tuple(map(int, re.findall(r"VITIS_LOOP_(\d{1,9})_\d", self.name)))


@dataclass(frozen=True)
class SynthesisReport:
    """The figures of one C synthesis."""

    top: str
    resources: Resources
    version: str | None = None
    part: str | None = None
    flow: Flow | None = None
    clock_target_ns: float | None = None
    clock_uncertainty_ns: float | None = None
    clock_estimated_ns: float | None = None
    latency_cycles_min: int | None = None
    latency_cycles_max: int | None = None
    interval_max: int | None = None
    loops: tuple[ReportedLoop, ...] = ()
    #: The text summary states no clock, only a latency in both cycles and time. This is their
    #: ratio: the longer of the target and estimated clocks.
    ns_per_cycle: float | None = None


@dataclass(frozen=True)
class CosimReport:
    """The outcome of one C/RTL co-simulation."""

    passed: bool
    latency_cycles_min: int | None
    latency_cycles_max: int | None
    #: Over all the calls that the test bench made.
    total_cycles: int | None

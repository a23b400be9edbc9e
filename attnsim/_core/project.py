"""What is compiled, and for which target: the settings that a Vitis project holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

Policy = Literal["keep-clock", "keep-ii"]
Flow = Literal["kernel", "ip"]


@dataclass(frozen=True)
class Directive:
    """A pragma given outside the source, in a Tcl script or `hls_config.cfg`."""

    function: str
    #: The label of a loop in the function, or None for the function itself.
    label: str | None
    #: As it would follow `#pragma HLS`: `array_partition variable=a type=cyclic factor=2`.
    text: str
    file: str
    line: int


@dataclass(frozen=True)
class Sources:
    files: tuple[Path, ...]
    include_dirs: tuple[Path, ...] = ()
    defines: Mapping[str, str] = field(default_factory=dict)
    top: str | None = None
    directives: tuple[Directive, ...] = ()


@dataclass(frozen=True)
class Target:
    """Clock and tool settings. None takes Vitis's default for the flow."""

    #: The device's operator costs: a name in `configs/costs/`, or a YAML file.
    costs: str = "alveo"
    clock_ns: float = 4.0
    uncertainty_ns: float | None = None
    policy: Policy = "keep-clock"
    flow: Flow = "kernel"
    unsafe_math: bool = False
    #: `config_compile -pipeline_loops`; 0 turns automatic pipelining off.
    pipeline_loops: int = 64
    #: `config_array_partition -complete_threshold`.
    complete_threshold: int = 4
    #: `config_dataflow -fifo_depth`.
    fifo_depth: int = 2
    m_axi_latency: int | None = None
    m_axi_max_widen_bits: int | None = None
    m_axi_auto_max_ports: bool = False

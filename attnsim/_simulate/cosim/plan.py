"""What the parent process tells the bench. It holds the stimuli, and never an expected value."""

import pickle
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from attnsim._core.boundary import Call, MemoryModel, Rtl

PLAN_FILE = "plan.pickle"
RESULT_FILE = "result.json"
LIBRARY_FILE = "design.so"
WAVES_FILE = "waves.fst"
PROGRESS_PREFIX = "attnsim-progress"
#: The processor time that one clock cycle may take, before SIGVTALRM ends the simulator.
STUCK_S = 5
#: The clock's period in the waves. It leaves room for the `#1` of hand-written RTL.
CYCLE_NS = 10
#: Names the file from which `Bench` learns the design, in a user's own tests.
SETUP_VARIABLE = "ATTNSIM_BENCH"

Setting = int | str | tuple[int, ...] | tuple[str, ...]


@dataclass(frozen=True)
class PortModel:
    """One model to attach. Its settings are those that its class in `sim/harness/` reads."""

    kind: Literal["control", "axi_memory", "axi_lite", "ram", "source", "sink", "value"]
    #: The design's pin in each role that it has one for.
    pins: Mapping[str, str]
    settings: Mapping[str, Setting] = field(default_factory=dict)

    @property
    def arguments(self) -> tuple[int | str, ...]:
        """Those whose data it carries."""
        named = self.settings.get("arguments", self.settings.get("argument", ()))
        return named if isinstance(named, tuple) else (named,)


@dataclass(frozen=True)
class Wiring:
    """Which model drives or watches each pin of the top."""

    clock: str
    #: Every other input.
    inputs: tuple[str, ...]
    control: PortModel
    models: tuple[PortModel, ...]
    #: Every input that no model drives, with its constant value.
    constants: Mapping[str, int]
    #: Those of `constants` that are 0 only because nothing is known of them.
    unexplained: tuple[str, ...]
    #: Where each m_axi argument's buffer starts, and how far it may reach.
    regions: Mapping[str, range]


@dataclass(frozen=True)
class Plan:
    """A design, the models around it, and the calls to make. `max_cycles` is for one call."""

    rtl: Rtl
    wiring: Wiring
    memory: MemoryModel
    max_cycles: int
    calls: tuple[Call, ...] = ()
    stalls: float = 0.0
    seed: int = 0
    #: The cycles, counted from reset, that go into the waves.
    wave_cycles: range = range(0)
    #: The design itself is cocotb's top, where otherwise the shell is.
    pin_level: bool = False


def read_plan() -> Plan:
    """The plan in the working folder. A buffer that calls share, such as a weight, is held once."""
    with Path(PLAN_FILE).open("rb") as file:
        plan: Plan = pickle.load(file)
    return plan


def output_file(call: int, argument: int) -> str:
    """The file in which the bench leaves what a call wrote to an argument."""
    return f"call{call}_argument{argument}.bin"


def address_buffer(argument: str) -> str:
    """The buffer that holds an m_axi argument's address, for a design that takes it on pins."""
    return f"{argument}@address"


def layout_buffer(argument: str, bank: int) -> str:
    """The buffer that lists the words in one bank of a partitioned array."""
    return f"{argument}@bank{bank}"

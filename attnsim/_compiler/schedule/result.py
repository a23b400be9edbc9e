"""A scheduled design's timing, block by block.

A block runs its stages one a cycle. A pipelined loop's only block starts again every `ii` cycles,
and ends with its last iteration's last stage. Control takes no cycle of its own: a block's last
stage chooses the next block. A process stalls as a whole while any active stage waits on a FIFO or
an AXI channel, and then none of its effects happen.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from attnsim._compiler.ir.ops import Op
from attnsim._compiler.ir.regions import Block, Loop
from attnsim._compiler.schedule.costs import Unit


class Edge(NamedTuple):
    """`after`, `distance` iterations later, starts at least `gap` stages after `before` does."""

    before: Op
    after: Op
    gap: int
    distance: int = 0


@dataclass(frozen=True)
class Limit:
    """Why a loop's II is above its target, or why its clock is missed in order to keep it."""

    kind: Literal["recurrence", "ports", "channel", "allocation", "instances", "exit"]
    #: The accesses that crowd a memory or a channel; or the cycle, from its read to its write.
    ops: tuple[Op, ...]
    #: The function whose instances are too few.
    function: str = ""


class LongWire(NamedTuple):
    """It adds `ns` before each of its `readers`, and takes LUTs and FFs that csynth leaves out."""

    kind: Literal["fan-out", "multiplexer"]
    readers: tuple[Op, ...]
    #: How many read each bit, or how many inputs the multiplexer has.
    reach: int
    ns: float
    lut: int
    ff: int = 0


class OtherPolicy(NamedTuple):
    """How a pipeline comes out under the policy that is not in force."""

    ii: int | None
    critical_ns: float
    #: Below this II, its recurrence cannot close without being hurried.
    unhurried_ii: int


@dataclass(eq=False)
class Schedule:
    """When each operation of one block runs, and on what kind of unit."""

    block: Block
    #: The loop that overlaps runs of this block, if any.
    loop: Loop | None
    #: All that the block computes but wiring, each after its operands. The last is `exit`.
    ops: list[Op]
    #: The block that holds each operand computed elsewhere.
    imports: dict[Op, Block]
    #: Each operation's operands, through wiring.
    operands: dict[Op, list[Op]] = field(default_factory=dict)
    units: dict[Op, Unit] = field(default_factory=dict)
    edges: list[Edge] = field(default_factory=list)
    start: dict[Op, int] = field(default_factory=dict)
    #: Which of its RAM's ports each read and write takes.
    port: dict[Op, int] = field(default_factory=dict)
    ii: int | None = None
    length: int = 1
    limit: Limit | None = None
    #: The longest chain of logic alone in any stage, which is what csynth reports.
    logic_ns: float = 0.0
    #: The slowest is last.
    long_wires: list[LongWire] = field(default_factory=list)
    #: The longest chain of logic and long wires in any stage, and the operations on it.
    critical_ns: float = 0.0
    critical_path: tuple[Op, ...] = ()
    #: None where the policy has no say.
    other_policy: OtherPolicy | None = None
    #: How often the scheduler has placed all of `ops`.
    rounds: int = 0
    #: Those of `ops` that other blocks read.
    exports: set[Op] = field(default_factory=set)

    @property
    def exit(self) -> Op:
        """It decides what runs next: in stage `ii - 1` of a pipeline, else in the last."""
        return self.ops[-1]

    @property
    def effects(self) -> list[Op]:
        """Those of the block, in every lane that has been spread."""
        return [op for op in self.ops if op.target is not None]

    def ready(self, op: Op) -> int:
        return self.start[op] + self.units[op].latency

    def slot(self, op: Op) -> int:
        """Operations with the same slot can be active in the same cycle."""
        return self.start[op] % self.ii if self.ii else self.start[op]

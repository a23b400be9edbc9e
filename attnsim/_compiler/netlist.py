"""The hardware of a design: a tree of modules, each a list of typed cells.

`bind` decides all of it. The Verilog prints these modules, with these operators and memories, and
the area is a sum of prices over these cells, so the two cannot disagree on what is built.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from attnsim._compiler.frontend.places import Location
from attnsim._compiler.ir.ops import Op, bits_for
from attnsim._compiler.ir.regions import Block, Invoke, Loop, Node, Task
from attnsim._compiler.ir.storage import Bundle, Memory
from attnsim._compiler.lower.interface import Port
from attnsim._compiler.schedule.costs import Unit
from attnsim._compiler.schedule.result import Schedule

#: What a module is wired to: a RAM and a port, a stream and a bank, or anything else and 0.
End = tuple[Memory | Bundle, int]


class Site(NamedTuple):
    """The part of the source that a cell is built for."""

    name: str
    kind: Literal["function", "loop", "array", "port"]
    where: Location | None


class Logic(NamedTuple):
    """`number` units, each of which serves one operation."""

    site: Site
    unit: Unit
    number: int


class Operators(NamedTuple):
    """`number` of a pool's units, each of which serves `turns` operations."""

    site: Site
    unit: Unit
    number: int
    turns: int


class Mux(NamedTuple):
    """`number` multiplexers in front of a RAM's port or enable, a FIFO's end or a variable."""

    site: Site
    feeds: Literal["ram", "enable", "fifo", "variable"]
    inputs: int
    number: int


class Delay(NamedTuple):
    """`number` chains of `length` registers, which carry values down a pipeline."""

    site: Site
    bits: int
    length: int
    number: int
    shifts_every_cycle: bool


class Controller(NamedTuple):
    """A module's start and done, a block's states and valid bits, or a loop's counters."""

    site: Site
    handshakes: int = 0
    states: int = 0
    overlapped_iterations: int = 0
    counters: tuple[int, ...] = ()


class Registers(NamedTuple):
    """A variable, an array with a register for each cell, or a module's parameters."""

    site: Site
    bits: int


@dataclass(eq=False)
class Ram:
    """The banks of one array. An argument's are outside the design, and have only pins here."""

    site: Site
    memory: Memory
    impl: Literal["bram", "uram", "lutram"] = "bram"
    #: How many addresses a port has: one for all the banks, or one for each.
    addresses: int = 1
    ports: int = 1
    #: The first so many ports can write.
    writers: int = 1
    #: To have ports enough, it is cut into a ping-pong buffer's halves, and each is held so often.
    parts: int = 1
    copies: int = 1
    #: The copies of banks that no port reads, which synthesis removes.
    unread_copies: int = 0
    #: The banks whose ports never both read or both write, so that a block can be its widest.
    simple_banks: int = 0
    #: If it is cut or copied, each port's side of a copy, as in `attnsim_multiport_ram`.
    seats: tuple[int, ...] = ()
    #: It lies in LUTs and has two writers, so each has an array and a word is their XOR.
    is_xored: bool = False
    #: By block and the schedule's number for a port, the port that is used.
    port_for: dict[tuple[Block, int], int] = field(default_factory=dict)

    @property
    def address_bits(self) -> int:
        return bits_for(0, self.memory.bank_words - 1)

    def port_of(self, op: Op, schedule: Schedule) -> int:
        return self.port_for[schedule.block, schedule.port[op]]


class Fifos(NamedTuple):
    """The banks of a stream that are used."""

    site: Site
    memory: Memory
    depth: int
    banks: tuple[int, ...]


class Adapter(NamedTuple):
    """The reader and the writer between an m_axi bundle and the kernel."""

    site: Site
    bundle: Bundle


class HostRegisters(NamedTuple):
    """The s_axilite registers, with so many bits of arguments, and doors to so many arrays."""

    site: Site
    bits: int
    arrays: int


@dataclass(eq=False)
class Terminal:
    """A value that crosses the top's edge one way, on pins or behind s_axilite.

    It is a scalar, a buffer's address, a stream's word or a bank of one word. Behind s_axilite it
    may also be a RAM of several `words`, which goes both ways.
    """

    name: str
    bits: int
    is_output: bool
    #: ap_none, ap_vld, ap_ack, ap_hs, ap_fifo or axis.
    protocol: str
    bank: int = 0
    words: int = 1
    #: A register keeps it for the kernel, or until it is taken.
    is_held: bool = False
    #: Its byte offset behind s_axilite.
    offset: int = 0

    @property
    def stride_bytes(self) -> int:
        """From one word of a RAM to the next: a power of two."""
        return 1 << ((self.bits - 1) // 8).bit_length()

    @property
    def size_bytes(self) -> int:
        """Behind s_axilite. A RAM takes a power of two, and a value has a word of flags."""
        if self.words > 1:
            return max(4, self.stride_bytes << bits_for(0, self.words - 1))
        return 4 * -(-self.bits // 32) + 4


Cell = (
    Logic | Operators | Mux | Delay | Controller | Registers | Ram | Fifos | Adapter | HostRegisters
)


@dataclass(eq=False)
class Pool:
    """Like operators, on which the blocks of a module and of its functions take turns."""

    unit: Unit
    #: For each block, the operators that it may use.
    seats: dict[Block, range] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return max(seats.stop for seats in self.seats.values())


@dataclass(eq=False)
class Module:
    """One instance: of the top, a function, a process or a long loop. It has one controller."""

    site: Site
    #: What starts it. The top has none, and only a function has several, which take turns.
    calls: list[Invoke | Task | Loop]
    #: That of the first call.
    body: list[Node]
    #: For each call, what it has in place of the first call's ends.
    rewiring: list[dict[End, End]] = field(default_factory=list)
    children: list[Module] = field(default_factory=list)
    #: The memories and operators that lie here. A module reaches any others through its ports.
    memories: list[Memory] = field(default_factory=list)
    pools: dict[Unit, Pool] = field(default_factory=dict)
    cells: list[Cell] = field(default_factory=list)

    @property
    def is_process(self) -> bool:
        return bool(self.calls) and isinstance(self.calls[0], Task)

    @property
    def has_own_operators(self) -> bool:
        """As in Vitis, a loop and any other function borrow those of their caller."""
        first = self.calls[0] if self.calls else None
        return (
            first.call.inline is False if isinstance(first, Invoke) else not isinstance(first, Loop)
        )

    def tree(self) -> Iterator[Module]:
        """This module and all under it, each before its children."""
        yield self
        for child in self.children:
            yield from child.tree()


@dataclass(frozen=True)
class Netlist:
    """The top module, the plan of every RAM, whichever module holds it, and of the top's edge."""

    top: Module
    rams: Mapping[Memory, Ram]
    terminals: Mapping[Port, list[Terminal]]

    def cells(self) -> Iterator[Cell]:
        return (cell for module in self.top.tree() for cell in module.cells)

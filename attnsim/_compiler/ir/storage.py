"""Where values are kept: arrays, registers, streams, and the buffers behind ports."""

from __future__ import annotations

from dataclasses import dataclass, field
from math import prod
from typing import TYPE_CHECKING, Literal, NamedTuple

from attnsim._compiler.frontend.places import Location

if TYPE_CHECKING:
    from attnsim._compiler.ir.regions import Call

#: More bursts in flight than this, each in two parts, would overfill the bench's memory.
MOST_OPEN_BURSTS = 128
_PAGE_BITS = 8 * 4096
#: The words that wait inside an axis port.
AXIS_DEPTH = 2


@dataclass(frozen=True)
class Partition:
    """One dimension's ARRAY_PARTITION or ARRAY_RESHAPE. Complete is cyclic by the extent."""

    kind: Literal["block", "cyclic"]
    factor: int
    #: The banks share one address, as the lanes of a wide word.
    reshaped: bool = False


@dataclass(eq=False)
class Bundle:
    """An m_axi port."""

    name: str
    latency: int
    max_widen_bits: int
    max_read_burst: int
    max_write_burst: int
    read_outstanding: int
    write_outstanding: int
    #: The bundle that the source names. It differs for a `channel` of one, which has its own pins.
    declared_as: str
    #: The requests that it holds in each direction, which `bind` may raise.
    queued_requests: int = 128
    data_bits: int = 32
    reads: bool = False
    writes: bool = False

    def burst_beats(self, reads: bool) -> int:
        """The longest burst of one direction, which AXI holds to a page."""
        longest = self.max_read_burst if reads else self.max_write_burst
        return min(longest, _PAGE_BITS // self.data_bits)

    def open_bursts(self, reads: bool) -> int:
        """How many bursts of one direction may be without their answer."""
        return min(self.read_outstanding if reads else self.write_outstanding, MOST_OPEN_BURSTS)


class BlockPart(NamedTuple):
    """What a memory is to an `hls::stream_of_blocks`: see `passes/blocks.py`."""

    #: The same for all the memories of one declaration.
    of: object
    #: `written`, `read` or `tokens`.
    role: str
    #: Which number of the block's element it holds.
    leaf: tuple[int, ...]


@dataclass(eq=False)
class Memory:
    """Cells of one width. A C++ variable has one memory for each number in its element type.

    A `local` holds nothing between calls, and a `static` does. An `array_port` is an ap_memory or
    bram argument, an `axi` buffer lies behind a bundle, and a `scalar_port` is a result's wires.
    Each bank of a `stream` is a FIFO. A `block` is what a lock on a stream of blocks gives.
    """

    name: str
    kind: Literal["local", "static", "array_port", "axi", "scalar_port", "stream", "block"]
    shape: tuple[int, ...]
    bits: int
    where: Location | None = None
    signed: bool = False
    #: Its width in the C++, if it is built narrower.
    declared_bits: int = 0
    #: A static's first contents, by cell; the rest is zero.
    initial: dict[int, int] = field(default_factory=dict)
    is_constant: bool = False
    #: Built even if nothing is left that reads it, because Vitis would not see that.
    is_kept: bool = False
    #: By dimension, from 0.
    partitions: dict[int, Partition] = field(default_factory=dict)
    #: An argument whose banks were asked for by ARRAY_RESHAPE.
    is_reshaped_port: bool = False
    #: BIND_STORAGE's type, such as `ram_1p`, and its impl, such as `uram`.
    storage_type: str | None = None
    storage_impl: str | None = None
    read_latency: int | None = None
    #: Above 2, it has one writer, and is copied to serve up to this many readers.
    read_ports: int = 2
    #: The argument that it belongs to, if any.
    argument: str | None = None
    bundle: Bundle | None = None
    #: For a buffer behind a bundle, the bytes of its declared C++ element.
    element_bytes: int = 0
    #: Its elements are numbers whose width is no power of two, which Vitis never widens.
    has_odd_width: bool = False
    #: An array port whose first extent is not stated, and stands for any.
    is_unsized: bool = False
    #: The bytes of the widest number that the kernel moves, through a cast.
    cast_bytes: int = 0
    #: The kernel accesses it as `volatile`, so its words travel one at a time.
    is_volatile: bool = False
    #: Its ARRAY_PARTITIONs, by dimension: the bytes from one part to the next, and how many parts.
    port_splits: dict[int, tuple[int, int]] = field(default_factory=dict)
    #: The words that a FIFO holds, and the bits of each that are not padding.
    depth: int | None = None
    payload_bits: int = 0
    #: A FIFO that carries only turns on the buffer or port whose name it has.
    is_token: bool = False
    #: Those turns come back from a later process, to say that the buffer is free again.
    holds_credits: bool = False
    #: Its first dimension counts the buffers that a loop's dataflow processes rotate through.
    is_ping_pong: bool = False
    #: STREAM asks Vitis for one buffer, which any of a region's processes may use.
    is_marked_shared: bool = False
    #: Processes take turns on this m_axi buffer or its bundle, so no burst may outlast a turn.
    is_handed_over: bool = False
    #: The m_axi buffers of which a word in this stream says that a part has been written. A push
    #: then waits for the writes in its block, and the reads after a pop wait for that.
    announces: frozenset[Memory] = frozenset()
    #: The buffers that Vitis would build for a region that runs once, where we need only one.
    copies: int = 1
    part: BlockPart | None = None
    #: The calls that were open at its declaration. None for a register that a pass made.
    declared_in: tuple[Call, ...] | None = ()

    @property
    def cells(self) -> int:
        return prod(self.shape)

    @property
    def is_external(self) -> bool:
        return self.argument is not None

    def factor(self, dimension: int) -> int:
        partition = self.partitions.get(dimension)
        return partition.factor if partition else 1

    @property
    def banks(self) -> int:
        return prod(partition.factor for partition in self.partitions.values())

    @property
    def reshaped_banks(self) -> int:
        """How many of its banks are the lanes of one wide word."""
        return prod(split.factor for split in self.partitions.values() if split.reshaped)

    def channel_of(self, bank: int) -> int:
        """The first of the banks that make one wide word with this one."""
        if self.reshaped_banks == 1 or self.is_registers:
            return bank
        channel, weight = bank, 1
        for _, split in sorted(self.partitions.items(), reverse=True):
            channel -= split.reshaped * (bank // weight % split.factor) * weight
            weight *= split.factor
        return channel

    @property
    def bank_shape(self) -> tuple[int, ...]:
        shape = list(self.shape)
        for dimension, partition in self.partitions.items():
            shape[dimension] = -(-shape[dimension] // partition.factor)
        return tuple(shape)

    @property
    def bank_words(self) -> int:
        return prod(self.bank_shape)

    @property
    def is_registers(self) -> bool:
        return self.kind in ("local", "static") and self.bank_words == 1

    def partition_completely(self, dimension: int, reshaped: bool = False) -> None:
        if self.shape[dimension] > 1:
            self.partitions[dimension] = Partition("cyclic", self.shape[dimension], reshaped)

    def __repr__(self) -> str:
        return self.name


def register(name: str, bits: int, signed: bool, where: Location | None, lanes: int = 1) -> Memory:
    """A cell for each lane."""
    made = Memory(
        name, "local", (lanes,) if lanes > 1 else (), bits, where, signed, declared_in=None
    )
    if lanes > 1:
        made.partition_completely(0)
    return made

"""What is known of a design's arguments, beyond their pins. Each part may be absent."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from attnsim._core import Register

PartitionKind = Literal["block", "cyclic", "complete"]


@dataclass(frozen=True)
class Declared:
    """An argument of the C++ top."""

    name: str
    format: str | None = None
    lanes: int = 1
    #: Of one word.
    bits: int | None = None
    shape: tuple[int, ...] = ()
    #: The names of its pins, interfaces and registers.
    hardware: tuple[str, ...] = ()


@dataclass(frozen=True)
class Partition:
    """How one dimension of an array argument is split."""

    #: From 1. 0 means every dimension.
    dimension: int
    kind: PartitionKind


@dataclass(frozen=True)
class Metadata:
    """Empty for hand-written RTL."""

    is_vitis: bool = False
    arguments: tuple[Declared, ...] = ()
    registers: Mapping[str, Register] = field(default_factory=dict)
    #: The registers that the design writes.
    results: frozenset[str] = frozenset()
    #: The word's width, for a register that is an array.
    register_arrays: Mapping[str, int] = field(default_factory=dict)
    control: Register | None = None
    partitions: Mapping[str, tuple[Partition, ...]] = field(default_factory=dict)


def word_bytes(bits: int) -> int:
    """C++ gives an `ap_uint<bits>` a power of two."""
    return 1 << (max(bits - 1, 0) // 8).bit_length()

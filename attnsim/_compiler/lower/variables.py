"""C++ variables as sets of memories, and accesses at byte offsets as accesses to cells."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import count
from math import gcd, prod
from typing import NamedTuple

from attnsim._compiler.frontend.debug import CType, Member
from attnsim._compiler.frontend.places import Location, place_of
from attnsim._compiler.ir.affine import affine
from attnsim._compiler.ir.builder import Builder
from attnsim._compiler.ir.ops import Value, bounds
from attnsim._compiler.ir.storage import Memory
from attnsim._compiler.ir.values import Values
from attnsim._core import KernelError

#: The offsets of the struct members on the way to a number.
Path = tuple[int, ...]
_OFFSET_BITS, _IDENTITY_BITS = 40, 24
_identities = count(1)


def unsupported(message: str, where: Location | None, hint: str | None = None) -> KernelError:
    """The error for C++ that cannot be made into hardware."""
    file, line = place_of(where)
    return KernelError("unsupported", message, file=file, line=line, hint=hint)


class _Piece(NamedTuple):
    """The part of an access that falls in one cell. Offsets and sizes are in bytes."""

    memory: Memory
    cell: Value
    cell_size: int
    offset: Value
    size: int
    position: int
    #: When the access falls here, if it could also fall in another member of a struct.
    chosen: Value = 1


class Variable:
    """A C++ variable, and the memories that hold its parts."""

    def __init__(
        self, name: str, type_: CType, make: Callable[[str, tuple[int, ...], CType], Memory]
    ) -> None:
        self.name, self.type = name, type_
        self.identity = next(_identities) % (1 << _IDENTITY_BITS)
        self.memories: dict[Path, Memory] = {}
        #: The bytes of the C++ element, which `type` hides for a port.
        self.word_size = type_.unwrap_arrays()[1].size
        #: A flag that every store sets, for a result that is valid only if it was written.
        self.written: Memory | None = None
        self.is_loaded = self.is_stored = False
        self._declare(type_, name, (), (), (), make)

    def _declare(
        self,
        type_: CType,
        name: str,
        path: Path,
        shape: tuple[int, ...],
        lanes: tuple[int, ...],
        make: Callable[[str, tuple[int, ...], CType], Memory],
    ) -> None:
        if type_.kind == "array":
            lanes += (len(shape),) * type_.is_vector
            self._declare(type_.inner, name, path, (*shape, type_.count), lanes, make)
        elif type_.kind == "struct":
            for member in type_.members:
                inner = f"{name}.{member.name}" if len(type_.members) > 1 else name
                self._declare(member.type, inner, (*path, member.offset), shape, lanes, make)
        else:
            memory = self.memories[path] = make(name, shape, type_)
            for dimension in range(len(shape)) if type_.kind == "stream" else lanes:
                memory.partition_completely(dimension, reshaped=type_.kind != "stream")

    def pieces(self, values: Values, offset: Value, size: int) -> Iterator[_Piece]:
        return self._pieces(values, self.type, (), 0, offset, size, 0)

    def _pieces(
        self,
        values: Values,
        type_: CType,
        path: Path,
        index: Value,
        offset: Value,
        size: int,
        at: int,
    ) -> Iterator[_Piece]:
        if type_.kind == "array":
            word, extents = type_, list[int]()
            while word.kind == "array":
                word, extents = word.inner, [*extents, word.count]
            step, offset = values.split(offset, word.size)
            index = values.add(values.mul(index, prod(extents)), step)
            if size >= word.size and not isinstance(offset, int):
                offset = 0  # A valid pointer is aligned, though we lost sight of that.
            while size > 0:
                taken = min(size, word.size - offset) if isinstance(offset, int) else size
                yield from self._pieces(values, word, path, index, offset, taken, at)
                index, offset, size, at = values.add(index, 1), 0, size - taken, at + taken
        elif type_.kind != "struct":
            yield _Piece(self.memories[path], index, type_.size, offset, size, at)
        elif isinstance(offset, int):
            for _, start, member in type_.members:
                first, last = max(offset, start), min(offset + size, start + member.size)
                if first < last:
                    inside = (first - start, last - first, at + first - offset)
                    yield from self._pieces(values, member, (*path, start), index, *inside)
        else:
            for start, member, chosen in self._members_at(values, type_, offset, size):
                inner = values.sub(offset, start)
                inner = inner if chosen == 1 else values.within(inner, 0, member.size - size)
                for piece in self._pieces(values, member, (*path, start), index, inner, size, at):
                    yield piece._replace(chosen=values.both(chosen, piece.chosen))

    def _members_at(
        self, values: Values, struct: CType, offset: Value, size: int
    ) -> Iterator[tuple[int, CType, Value]]:
        """The members that an access at a run-time offset may fall in, and when it does."""
        lo, hi = bounds(offset)
        reached = [m for m in struct.members if lo < m.offset + m.type.size and m.offset <= hi]
        holding = [member for member in reached if size <= member.type.size]
        holding = list(struct.members) if len(struct.members) == 1 else holding
        if not holding:
            message = f"this access spans several members of `{self.name}`"
            hint = "Index the struct's array, then name the member."
            raise unsupported(message, values.where, hint)
        for position, (_, start, member) in enumerate(holding):
            from_start = values.not_(values.lt(offset, start)) if position else 1
            to_end = values.lt(offset, start + member.size) if holding[position + 1 :] else 1
            yield start, member, values.both(from_start, to_end)

    def load(self, builder: Builder, offset: Value, size: int, when: Value) -> Value:
        values, self.is_loaded = builder.values, True
        alternatives: dict[Value, list[_Piece]] = {}
        for piece in self.pieces(values, offset, size):
            alternatives.setdefault(piece.chosen, []).append(piece)
        result: Value | None = None
        for chosen, pieces in alternatives.items():
            value = _load_pieces(builder, pieces, size, values.both(when, chosen))
            result = value if result is None else values.select(chosen, value, result)
        return 0 if result is None else result

    def store(self, builder: Builder, offset: Value, size: int, value: Value, when: Value) -> None:
        values, self.is_stored = builder.values, True
        if self.written:
            builder.store(self.written, 0, 1, when)
        for piece in self.pieces(values, offset, size):
            memory, bits, here = piece.memory, 8 * piece.size, values.both(when, piece.chosen)
            part = value if piece.size == size else values.field(value, 8 * piece.position, bits)
            if piece.size < piece.cell_size:
                part = _merged(values, builder.load(memory, piece.cell, here), part, piece)
            if memory.kind == "stream":
                builder.effect(
                    "push", memory, here, piece.cell, values.wrap(part, memory.bits, False)
                )
            else:
                builder.store(memory, piece.cell, part, here)

    def initialise(self, values: Values, offset: int, size: int, value: int) -> None:
        for piece in self.pieces(values, offset, size):
            assert isinstance(piece.cell, int) and isinstance(piece.offset, int)
            mask = (1 << 8 * piece.size) - 1 << 8 * piece.offset
            part = value >> 8 * piece.position << 8 * piece.offset
            cells = piece.memory.initial
            merged = cells.get(piece.cell, 0) & ~mask | part & mask
            cells[piece.cell] = merged & (1 << piece.memory.bits) - 1


class Holder(Variable):
    """A struct whose members are variables of their own, each of them a port."""

    def __init__(self, name: str, size: int, parts: Mapping[Member, Variable]) -> None:
        super().__init__(name, CType("struct", size), lambda *_: NotImplemented)
        self.type = replace(self.type, members=tuple(parts))
        self._parts = {member.offset: part for member, part in parts.items()}
        for start, part in self._parts.items():
            self.memories |= {(start, *path): each for path, each in part.memories.items()}

    def _parts_at(
        self, values: Values, offset: Value, size: int, *, streams: bool
    ) -> Iterator[tuple[Variable, Value, Value]]:
        """Each member that an access may fall in, the offset there, and when it does."""
        members = self.type.members
        alike = (m for m in members if (m.type.unwrap_arrays()[1].kind == "stream") == streams)
        struct = replace(self.type, members=tuple(alike))
        for start, member, chosen in self._members_at(values, struct, offset, size):
            inner = values.sub(offset, start)
            inner = inner if chosen == 1 else values.within(inner, 0, member.size - size)
            yield self._parts[start], inner, chosen

    def pieces(self, values: Values, offset: Value, size: int) -> Iterator[_Piece]:
        for part, inner, chosen in self._parts_at(values, offset, size, streams=True):
            for piece in part.pieces(values, inner, size):
                yield piece._replace(chosen=values.both(chosen, piece.chosen))

    def load(self, builder: Builder, offset: Value, size: int, when: Value) -> Value:
        values, result = builder.values, None
        for part, inner, chosen in self._parts_at(values, offset, size, streams=False):
            value = part.load(builder, inner, size, values.both(when, chosen))
            result = value if result is None else values.select(chosen, value, result)
        return 0 if result is None else result

    def store(self, builder: Builder, offset: Value, size: int, value: Value, when: Value) -> None:
        for part, inner, chosen in self._parts_at(builder.values, offset, size, streams=False):
            part.store(builder, inner, size, value, builder.values.both(when, chosen))


def _load_pieces(builder: Builder, pieces: list[_Piece], size: int, when: Value) -> Value:
    values, fields, end = builder.values, [], 0
    for piece in pieces:
        value = _load_cell(builder, piece.memory, piece.cell, when)
        if not isinstance(piece.offset, int):
            value = values.shr(value, _bit_position(values, piece))
        elif piece.size < piece.cell_size:
            value = values.field(value, 8 * piece.offset, 8 * piece.size)
        if piece.size == size:
            return value
        fields += [(0, 8 * (piece.position - end)), (value, 8 * piece.size)]
        end = piece.position + piece.size
    return values.concat(fields)


def _load_cell(builder: Builder, memory: Memory, index: Value, when: Value) -> Value:
    if memory.kind == "stream":
        word = builder.effect("pop", memory, when, index, bits=memory.bits)
        return builder.values.wrap(word, memory.bits, memory.signed)
    return builder.load(memory, index, when)


def _bit_position(values: Values, piece: _Piece) -> Value:
    return values.shl(values.wrap(piece.offset, (piece.cell_size - 1).bit_length(), False), 3)


def _merged(values: Values, old: Value, part: Value, piece: _Piece) -> Value:
    bits, total = 8 * piece.size, 8 * piece.cell_size
    if isinstance(piece.offset, int):
        start, end = 8 * piece.offset, 8 * piece.offset + bits
        below = values.field(old, 0, start) if start else 0
        above = values.field(old, end, total - end) if end < total else 0
        return values.concat([(below, start), (part, bits), (above, total - end)])
    shift = _bit_position(values, piece)
    kept = values.and_(old, values.xor(values.shl((1 << bits) - 1, shift), -1))
    return values.or_(kept, values.shl(values.wrap(part, bits, False), shift))


@dataclass(slots=True, unsafe_hash=True)
class Pointer:
    """A byte offset into the one of `targets` whose identity is `which`; 0 is null."""

    targets: tuple[Variable, ...]
    which: Value
    offset: Value
    #: It was moved as a `char*`, so nothing says that it is aligned.
    counts_bytes: bool = False

    @staticmethod
    def to(variable: Variable) -> Pointer:
        return Pointer((variable,), variable.identity, 0)

    def moved(self, values: Values, distance: Value) -> Pointer:
        offset = values.add(self.offset, distance)
        return Pointer(self.targets, self.which, offset, self.counts_bytes)

    def _may_straddle(self, size: int) -> bool:
        if not self.counts_bytes or isinstance(self.offset, int):
            return False
        form = affine(self.offset)
        alignment = gcd(form.stride(), form.constant)
        return any(alignment % min(size, target.word_size) for target in self.targets)

    def cases(self, values: Values, when: Value) -> Iterator[tuple[Variable, Value, Value]]:
        """Each target, when it is the one, and when it is then accessed."""
        for target in self.targets:
            chosen = values.eq(self.which, target.identity) if len(self.targets) > 1 else 1
            if chosen != 0:
                yield target, chosen, values.both(when, chosen)

    def load(self, builder: Builder, size: int, when: Value) -> Value:
        if self._may_straddle(size):
            each = (self.moved(builder.values, at) for at in range(size))
            return builder.values.concat([(byte.load(builder, 1, when), 8) for byte in each])
        result: Value | None = None
        for target, chosen, accessed in self.cases(builder.values, when):
            value = target.load(builder, self.offset, size, accessed)
            result = value if result is None else builder.values.select(chosen, value, result)
        return 0 if result is None else result

    def store(self, builder: Builder, size: int, value: Value, when: Value) -> None:
        values = builder.values
        if self._may_straddle(size):
            for at in range(size):
                self.moved(values, at).store(builder, 1, values.field(value, 8 * at, 8), when)
            return
        for target, _, accessed in self.cases(values, when):
            target.store(builder, self.offset, size, value, accessed)

    def as_number(self, values: Values) -> Value:
        return values.add(values.shl(self.which, _OFFSET_BITS), self.offset)

    def as_bits(self, values: Values) -> Value:
        return values.concat([(self.offset, _OFFSET_BITS), (self.which, _IDENTITY_BITS)])

    @staticmethod
    def from_bits(values: Values, bits: Value, targets: tuple[Variable, ...]) -> Pointer:
        which = values.field(bits, _OFFSET_BITS, _IDENTITY_BITS)
        offset = values.wrap(values.field(bits, 0, _OFFSET_BITS), _OFFSET_BITS, True)
        if isinstance(which, int):
            targets = tuple(target for target in targets if target.identity == which)
        return Pointer(targets, which, offset)

"""Which tensors each argument of a kernel holds, and where."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from attnsim._core import Argument, AttnsimError, KernelError, UsageError
from attnsim._workloads.marshal.shapes import check_extents, check_size, declared_bytes, misfit
from attnsim._workloads.marshal.words import Packing, Piece, choose_packing, number_format
from attnsim._workloads.spec.binding import MAX_BUFFER_BYTES, Binding, Entry
from attnsim._workloads.spec.codec import encode
from attnsim._workloads.spec.document import Key, suggest
from attnsim._workloads.spec.formats import FLOAT64, Format, parse_format
from attnsim._workloads.spec.workload import MAX_VALUES, Tensor, Workload


@dataclass(frozen=True)
class Slot:
    """An argument's contents: pieces of tensors, a constant, or else scratch memory."""

    argument: Argument
    size_bytes: int
    pieces: tuple[Piece, ...] = ()
    constant: bytes | None = None


@dataclass(frozen=True)
class Wiring:
    """What each of a kernel's arguments holds."""

    slots: tuple[Slot, ...]
    #: Each tensor's format in this kernel. One that the kernel computes for itself is exact.
    formats: Mapping[str, Format]
    #: The names of the tensors that the kernel takes.
    bound: frozenset[str]


def wire(arguments: Sequence[Argument], workload: Workload, binding: Binding) -> Wiring:
    """Raises KernelError where the kernel does not fit the workload, UsageError for the file."""
    return _Wirer(workload, binding).wire(arguments)


class _Wirer:
    def __init__(self, workload: Workload, binding: Binding) -> None:
        self.workload, self.binding = workload, binding
        self.tensors = {tensor.name.lower(): tensor for tensor in workload.tensors()}
        self.sizes = {key.lower(): size for key, size in workload.sizes().items()}
        self.listing = f"The tensors of {workload.name}: {', '.join(map(str, workload.tensors()))}."

    def wire(self, arguments: Sequence[Argument]) -> Wiring:
        stated = self._stated(arguments)
        slots, errors = [], []
        for argument in arguments:
            try:
                slots.append(self._slot(argument, stated.get(argument.name)))
            except KernelError as error:
                errors.append(error)
        if errors:
            errors[0].diagnostics = tuple(error.diagnostics[0] for error in errors)
            raise errors[0]
        formats = {t.name: self._format_in(t, slots, arguments) for t in self.tensors.values()}
        bound = frozenset(piece.tensor.name for slot in slots for piece in slot.pieces)
        return Wiring(tuple(slots), formats, bound)

    def _stated(self, arguments: Sequence[Argument]) -> dict[str, str]:
        """For each argument that the binding file lists, its name there."""
        names = [argument.name for argument in arguments]
        folded = {name.lower(): name for name in names}
        stated: dict[str, str] = {}
        for key in self.binding.arguments:
            name = key if key in names else folded.get(key.lower())
            if name is None:
                message = f"the kernel has no argument `{key}`."
                raise self._wrong(("arguments", key), message, suggest(key, names))
            if stated.setdefault(name, key) != key:
                raise self._wrong(("arguments", key), f"`{name}` is given twice.")
        return stated

    def _slot(self, argument: Argument, stated: str | None) -> Slot:
        name = argument.name.lower()
        key = ("arguments", stated or argument.name)
        entries = (self.binding.arguments[stated] if stated else ()) or (Entry(),)
        if entries == (Entry(),) and name not in self.tensors:
            if name == "ap_return":
                return Slot(argument, argument.word_bytes)
            if argument.kind == "scalar" and name in self.sizes:
                entries = (Entry(value=self.sizes[name]),)
        for entry in entries:
            if entry.value is None and entry.scratch_bytes is None:
                continue
            if len(entries) > 1:
                raise self._wrong(key, "a `value` or `scratch_bytes` takes a whole argument.")
            if entry.value is not None:
                return self._constant(argument, entry.value, entry.format, key)
            size = entry.scratch_bytes or 0
            return Slot(
                argument, max(size + -size % argument.word_bytes, declared_bytes(argument) or 0)
            )

        pieces: list[Piece] = []
        for index, entry in enumerate(entries):
            after = pieces[-1].stop_byte if pieces else 0
            place = (*key, index) if len(entries) > 1 else key
            pieces.append(self._piece(argument, entry, after, place))
        self._check_sharing(argument, pieces, key)
        size = max(piece.stop_byte for piece in pieces)
        size += -size % pieces[0].packing.word_bytes
        if size > MAX_BUFFER_BYTES:
            message = f"`{argument.name}` takes {size:,} bytes; the limit is {MAX_BUFFER_BYTES:,}."
            raise self._wrong(key, message)
        check_size(argument, pieces, size, self.workload.name)
        if len(pieces) == 1 and entries[0].layout is None:
            check_extents(argument, pieces[0], self.workload.name)
        return Slot(argument, max(size, declared_bytes(argument) or 0), tuple(pieces))

    def _constant(self, argument: Argument, value: float, named: str | None, key: Key) -> Slot:
        untyped = f"int{argument.word_bits}" if isinstance(value, int) else "float32"
        format = parse_format(named or argument.format or untyped)
        if format.bits > 8 * argument.word_bytes:
            raise self._wrong(key, f"{format.name} is wider than `{argument.name}`.")
        if format.kind == "integer":
            low = -(2 ** (format.bits - 1)) if format.signed else 0
            high = 2 ** (format.bits - (format.signed and bool(named or argument.format)))
            fits = value == int(value) and low <= value < high
            code = int(value)
        else:
            fits = abs(value) <= format.largest and (format.signed or value >= 0)
            code = int(encode(np.array(float(value) if fits else 0.0), format))
        if not fits:
            message = f"`{argument.name}` is {format.name}, which cannot hold the `value` {value}."
            raise self._wrong(key, message)
        word = (code % 256**argument.word_bytes).to_bytes(argument.word_bytes, "little")
        constant = word * ((declared_bytes(argument) or len(word)) // len(word))
        return Slot(argument, len(constant), constant=constant)

    def _piece(self, argument: Argument, entry: Entry, after: int, key: Key) -> Piece:
        tensor = self.tensors.get((entry.tensor or argument.name).lower())
        if tensor is None and entry.tensor:
            message = f"{self.workload.name} has no tensor `{entry.tensor}`."
            raise self._wrong((*key, "tensor"), message, self.listing)
        if tensor is None:
            how = "{value: N}" if argument.kind == "scalar" else "{tensor: NAME}"
            raise misfit(
                "binding",
                argument,
                f"argument `{argument.name}` binds to nothing. {self.listing}",
                f"Rename it, or put `arguments: {{{argument.name}: {how}}}` in a binding file.",
            )
        packing = self._packing(argument, tensor, entry, key)
        start = after
        if entry.offset is not None and packing.dense:
            start = entry.offset * packing.format.storage_bytes
        elif entry.offset is not None:
            if entry.offset % packing.lanes:
                message = f"`offset` must be a multiple of the {packing.lanes} lanes in a word."
                raise self._wrong((*key, "offset"), message)
            start = entry.offset // packing.lanes * packing.word_bytes
        slices, order = self._slices(tensor, entry, key), self._order(tensor, entry, key)
        extents = self._extents(tensor, entry, slices, key)
        piece = Piece(tensor, slices, order, packing, start, tuple(extents[a] for a in order))
        if entry.last is None:
            return piece
        if not any(field.name == "last" for field in argument.fields):
            raise self._wrong((*key, "last"), f"`{argument.name}` has no TLAST for `last` to set.")
        axis = self._axis(tensor, entry.last, (*key, "last"))
        numbers = math.prod(piece.shape[0 if axis is None else order.index(axis) :])
        if numbers % packing.lanes:
            message = f"a run along `{entry.last}` is {numbers} numbers, not whole words."
            raise self._wrong((*key, "last"), message)
        return replace(piece, packet_words=numbers // packing.lanes)

    def _axis(self, tensor: Tensor, name: str, key: Key) -> int | None:
        """None for `batch` where there is one sequence, and so no such axis."""
        if name.lower() in tensor.axes or name in tensor.axes:
            return tensor.axes.index(name if name in tensor.axes else name.lower())
        if name.lower() == "batch":
            return None
        raise self._wrong(key, f"`{tensor.name}` has no axis `{name}`.", suggest(name, tensor.axes))

    def _order(self, tensor: Tensor, entry: Entry, key: Key) -> tuple[int, ...]:
        every = range(len(tensor.axes))
        if entry.layout is None:
            return tuple(every)
        named = [self._axis(tensor, name, (*key, "layout")) for name in entry.layout]
        order = [axis for axis in every if axis not in named and tensor.shape[axis] == 1]
        order += [axis for axis in named if axis is not None]
        if sorted(order) != list(every):
            message = f"`layout` must name each axis of `{tensor.name}` once"
            raise self._wrong((*key, "layout"), f"{message}: {', '.join(tensor.axes)}.")
        return tuple(order)

    def _slices(self, tensor: Tensor, entry: Entry, key: Key) -> tuple[slice, ...]:
        slices = [slice(0, extent) for extent in tensor.shape]
        for name, (start, stop) in entry.slice.items():
            axis = self._axis(tensor, name, (*key, "slice"))
            extent = 1 if axis is None else tensor.shape[axis]
            if not start < stop <= extent:
                message = f"`slice` of `{name}` must have 0 <= start < stop <= {extent}."
                raise self._wrong((*key, "slice"), message)
            if axis is not None:
                slices[axis] = slice(start, stop)
        return tuple(slices)

    def _extents(
        self, tensor: Tensor, entry: Entry, slices: tuple[slice, ...], key: Key
    ) -> list[int]:
        extents = [part.stop - part.start for part in slices]
        for name, extent in entry.pad.items():
            axis = self._axis(tensor, name, (*key, "pad"))
            if axis is not None and extent < extents[axis]:
                message = f"`pad` makes `{name}` {extent} long, but it holds {extents[axis]}."
                raise self._wrong((*key, "pad"), message)
            if axis is not None:
                extents[axis] = extent
        if entry.pad and math.prod(extents) > MAX_VALUES:
            message = f"`pad` makes {math.prod(extents):,} values; the limit is {MAX_VALUES:,}."
            raise self._wrong((*key, "pad"), message)
        return extents

    def _packing(self, argument: Argument, tensor: Tensor, entry: Entry, key: Key) -> Packing:
        format = number_format(argument, tensor, entry.format)
        # An array with a word for each narrow number, as `int8_t x[N]` has for int4, is not packed.
        roomy = format.bits < 8 and declared_bytes(argument) == tensor.size * argument.word_bytes
        alone = roomy and argument.lanes == 1 and (argument.word_bytes == 1 or not format.signed)
        lanes = entry.lanes or (1 if alone else None)
        if packing := choose_packing(argument, format, lanes):
            return packing
        message = f"a word of `{argument.name}` is too narrow for "
        message += f"{entry.lanes} lanes of {format.name}." if entry.lanes else f"{format.name}."
        if entry.lanes or entry.format:
            raise self._wrong(key, message)
        hint = "Give the argument's `format` in a binding file, or change the workload's."
        raise misfit("format", argument, message, hint)

    def _check_sharing(self, argument: Argument, pieces: list[Piece], key: Key) -> None:
        roles = {piece.tensor.role for piece in pieces}
        if argument.kind == "stream" and (len(roles) > 1 or "inout" in roles):
            message = f"`{argument.name}` is a stream, so it carries inputs or outputs, not both."
            raise self._wrong(key, message)
        if "inout" in roles and len(roles) > 1:
            message = f"`{argument.name}` keeps its contents between calls, for an in-out tensor."
            raise self._wrong(key, message, "Give other tensors an argument of their own.")
        for a, b in combinations(pieces, 2):
            in_place = {a.tensor.role, b.tensor.role} == {"input", "output"}
            if a.start_byte < b.stop_byte and b.start_byte < a.stop_byte and not in_place:
                message = f"`{a.tensor.name}` and `{b.tensor.name}` overlap in `{argument.name}`."
                raise self._wrong(key, message, "`offset` counts numbers, not bytes or words.")
        one_way = argument.kind == "stream" and argument.reads != argument.writes
        if one_way and argument.writes != ("output" in roles):
            action = "writes" if argument.writes else "reads"
            message = f"the kernel {action} the stream `{argument.name}`, an {roles.pop()}."
            raise misfit("binding", argument, message)

    def _format_in(
        self, tensor: Tensor, slots: list[Slot], arguments: Sequence[Argument]
    ) -> Format:
        """The tensor's one format, once it is clear that the kernel has all of the tensor."""
        held = [(s.argument, p) for s in slots for p in s.pieces if p.tensor is tensor]
        if not held and tensor.holds == "table":
            return FLOAT64
        if not held:
            message = f"no argument of the kernel holds the {tensor.role} {tensor}."
            raise misfit("binding", next(iter(arguments), None), message, self.listing)
        formats = {piece.packing.format for _, piece in held}
        if len(formats) > 1:
            names = " and ".join(sorted(format.name for format in formats))
            raise misfit("format", held[-1][0], f"`{tensor.name}` is bound both as {names}.")
        whole = tuple(slice(0, extent) for extent in tensor.shape)
        if all(piece.slices != whole for _, piece in held):
            covered = np.zeros(tensor.shape, bool)
            for _, piece in held:
                covered[piece.slices] = True
            if not covered.all():
                message = f"no `slice` holds {tensor.name}{np.argwhere(~covered)[0].tolist()}."
                raise self._wrong(("arguments", held[-1][0].name), message)
        return formats.pop()

    def _wrong(self, key: Key, message: str, hint: str | None = None) -> AttnsimError:
        return self.binding.document.error(key, message, hint, code="binding", kind=UsageError)

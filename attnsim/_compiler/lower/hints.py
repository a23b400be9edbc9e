"""Apply each pragma to the loop, function or variable that it speaks of."""

from __future__ import annotations

import re
from collections.abc import Mapping
from math import prod

from attnsim._compiler.frontend.debug import CType
from attnsim._compiler.frontend.llvm import Instruction
from attnsim._compiler.frontend.pragmas import Pragma
from attnsim._compiler.ir.ops import Binding, Op, Value, walk
from attnsim._compiler.ir.regions import Call, Dataflow, Loop, Waiver
from attnsim._compiler.ir.storage import Memory, Partition
from attnsim._compiler.lower.frame import Frame
from attnsim._compiler.lower.variables import Path, Pointer, Variable
from attnsim._core.diagnostics import KernelError

MAX_BANKS = 16_384
MAX_FIFO_DEPTH = 1 << 24
MAX_II = 4096
_LEAST = {"ii": 1, "factor": 1, "limit": 1, "latency": -1}
_STORAGE_CORE = re.compile(r"(?:xpm_memory|(r[ao]m_\w+?)(?:_(bram|lutram|uram))?)$")
_LOOP_ONLY = ("unroll", "loop_flatten", "loop_tripcount")


def read_pragma(frame: Frame, call: Instruction) -> tuple[Pragma, dict[str, int]]:
    index = call.operands[0].value
    assert isinstance(index, int)
    pragma, numbers = frame.kernel.pragmas[index], {}
    for key, operand in zip(
        pragma.numbers, call.operands[1 + bool(pragma.variable) :], strict=True
    ):
        is_known = not isinstance(operand.value, str) or operand.value in frame.items
        value = frame.item(operand) if is_known else None
        if not isinstance(value, int):
            frame.notes.append(pragma.warning(f"`{key}` is not a constant, and is ignored"))
        elif value >= _LEAST.get(key, 0):
            numbers[key] = value
        elif (key, value) != ("ii", -1):
            raise _invalid(pragma, f"`{key}` is {value}, and must be at least {_LEAST.get(key, 0)}")
    return pragma, numbers


def _invalid(
    pragma: Pragma, message: str, code: str = "compile", hint: str | None = None
) -> KernelError:
    file, line = pragma.location
    return KernelError(code, message, file=file, line=line, hint=hint)


class Hints:
    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        #: By function and variable: the values assigned to it, and its declared type.
        self._assigned: dict[tuple[str, str], list[Op]] = {}
        self._types: dict[tuple[str, str], CType] = {}
        self._bindings: list[tuple[str, Pragma, Binding]] = []

    def note_variable(self, record: Instruction) -> None:
        frame = self._frame
        fields = frame.debug.fields(record.words[0])
        name = record.operands[0].value if record.operands else None
        item = frame.items.get(name) if isinstance(name, str) else None
        if item is None or "name" not in fields or not frame.debug.is_users(record.words[0]):
            return
        key = (frame.debug.function_of(record.words[0]), fields["name"])
        if isinstance(item, Pointer):
            self._types[key] = frame.debug.type(fields.get("type"))
        elif isinstance(item, Op):
            item.name = item.name or fields["name"]
            made = frame.definitions.get(str(name))
            # LLVM numbers its names, as in `sum46`. A carried value's register takes the real one.
            is_carried = made is not None and made.opcode == "phi" and item.kind == "load"
            if is_carried and item.memory.name.rstrip("0123456789") == fields["name"]:
                item.memory.name = fields["name"]
            self._assigned.setdefault(key, []).append(item)

    def note_store(self, store: Instruction, target: Pointer, value: Value) -> None:
        if isinstance(value, Op) and target.targets:
            key = (self._frame.debug.function_of(store.debug), target.targets[0].name)
            self._assigned.setdefault(key, []).append(value)

    def apply(self, call: Instruction) -> None:
        frame = self._frame
        if frame.kernel.pragmas[int(str(call.operands[0].value))].name == "interface":
            return
        pragma, numbers = read_pragma(frame, call)
        function, owner = frame.debug.function_of(call.debug), frame.scopes[-1].owner
        if pragma.variable:
            address = frame.item(call.operands[1])
            assert isinstance(address, Pointer)
            for variable in address.targets:
                self._apply_to_variable(pragma, numbers, variable, address.offset, function)
        elif pragma.name == "bind_op":
            latency = numbers.get("latency", -1)
            binding = Binding(pragma.options.get("impl"), None if latency < 0 else latency)
            self._bindings.append((function, pragma, binding))
        elif pragma.name == "inline":
            if frame.calls[-1].function == function:
                frame.calls[-1].inline = not pragma.is_off
        elif pragma.name == "dataflow":
            if not any(isinstance(node, Dataflow) for node, _ in frame.scopes[-1].opened):
                region = Dataflow(
                    owner.name if isinstance(owner, Loop) else function, pragma.location
                )
                frame.scopes[-1].opened.append((region, frame.builder.open(region)))
        elif pragma.name == "allocation":
            self._limit(pragma, numbers, owner)
        elif pragma.name == "expression_balance":
            frame.calls[-1].balances = not pragma.is_off
        elif pragma.name == "pipeline" or pragma.name in _LOOP_ONLY:
            self._apply_to_scope(pragma, numbers, owner)

    def _limit(self, pragma: Pragma, numbers: Mapping[str, int], owner: Call | Loop) -> None:
        limits = owner.limits if isinstance(owner, Call) else owner.pragmas.limits
        if (
            pragma.choice("type", "function", "core") in ("function", "core")
            or "limit" not in numbers
        ):
            self._frame.notes.append(
                pragma.warning("ALLOCATION is modelled only as a limit on operations")
            )
        else:
            limits[pragma.options.get("instances", "").lower()] = numbers["limit"]

    def _apply_to_scope(
        self, pragma: Pragma, numbers: Mapping[str, int], owner: Call | Loop
    ) -> None:
        if numbers.get("ii", 1) > MAX_II:
            raise _invalid(pragma, f"II may be at most {MAX_II}", "limit")
        if isinstance(owner, Call):
            if pragma.name in _LOOP_ONLY:
                message = f"pragma {pragma.name.upper()} is in no loop, and is ignored"
                self._frame.notes.append(pragma.warning(message, "It goes inside the loop's body."))
            elif not pragma.is_off:
                owner.pipeline_ii = numbers.get("ii", 1)
        elif pragma.name == "pipeline":
            owner.pragmas.pipeline, owner.pragmas.ii = not pragma.is_off, numbers.get("ii")
        elif pragma.name == "unroll":
            owner.pragmas.unroll = 1 if pragma.is_off else numbers.get("factor", 0)
        elif pragma.name == "loop_flatten":
            owner.pragmas.flatten = not pragma.is_off
        else:
            most = numbers.get("max", numbers.get("avg", numbers.get("min", 0)))
            owner.pragmas.tripcount = (min(numbers.get("min", 0), most), most)

    def _apply_to_variable(
        self,
        pragma: Pragma,
        numbers: Mapping[str, int],
        variable: Variable,
        offset: Value,
        function: str,
    ) -> None:
        assert pragma.variable is not None
        path, rank = _named_part(variable, offset, pragma.variable)
        # A parameter may be one row of its caller's array, and then counts dimensions from there.
        seen_as = self._types.get((function, pragma.variable))
        skipped = pragma.variable.count("[")
        if seen_as is not None and seen_as.kind == "pointer":
            skipped = rank - len(seen_as.inner.unwrap_arrays()[0]) - (not seen_as.is_reference)
        for key, memory in variable.memories.items():
            if key[: len(path)] != path:
                continue
            if pragma.name in ("array_partition", "array_reshape"):
                self._partition(pragma, numbers, memory, range(max(0, skipped), len(memory.shape)))
            elif pragma.name == "stream":
                self._stream(pragma, numbers, memory)
            elif pragma.name == "dependence":
                self._waive(pragma, numbers, memory)
            else:
                self._store_in(pragma, numbers, memory)

    def _partition(
        self, pragma: Pragma, numbers: Mapping[str, int], memory: Memory, dims: range
    ) -> None:
        kind = pragma.choice("type", "block", "cyclic") or "complete"
        dim, name = numbers.get("dim", 1), pragma.name.upper()
        if pragma.is_off or not memory.shape:
            return
        if memory.kind == "axi" and name == "ARRAY_PARTITION":
            self._split_port(memory, kind, dim, numbers.get("factor"))
        if memory.kind == "axi" or not all(memory.shape):
            self._frame.notes.append(
                pragma.warning(f"{name} of the port `{memory.name}` is ignored")
            )
            return
        if kind not in ("block", "cyclic", "complete"):
            raise _invalid(pragma, f"{name} type is `{kind}`; it may be block, cyclic or complete")
        if dim > len(dims) or (kind != "complete" and "factor" not in numbers):
            problem = (
                f"`{memory.name}` has no dimension {dim}"
                if dim > len(dims)
                else "it needs a factor"
            )
            self._frame.notes.append(pragma.warning(f"{name} is ignored: {problem}"))
            return
        for dimension in dims if dim == 0 else [dims[dim - 1]]:
            extent = memory.shape[dimension]
            factor = extent if kind == "complete" else min(numbers["factor"], extent)
            if factor > memory.factor(dimension):
                layout = "block" if kind == "block" and factor < extent else "cyclic"
                is_reshape = pragma.name == "array_reshape" and not memory.is_external
                memory.partitions[dimension] = Partition(layout, factor, is_reshape)  # type: ignore[arg-type]
        if memory.banks > MAX_BANKS:
            message = (
                f"`{memory.name}` would have {memory.banks:,} banks; the limit is {MAX_BANKS:,}"
            )
            raise _invalid(
                pragma, message, "limit", "Partition only what one iteration reads at once."
            )

    def _split_port(self, memory: Memory, kind: str, dim: int, factor: int | None) -> None:
        (declared,) = (p for p in self._frame.kernel.parameters if p.name == memory.argument)
        shape, word = declared.type.unwrap_arrays()
        for dimension, extent in enumerate(shape):
            if extent and dim in (0, dimension + 1):
                parts = min(factor, extent) if factor and kind != "complete" else extent
                run = -(-extent // parts) if kind == "block" else 1
                stride = run * prod(shape[dimension + 1 :]) * word.size
                memory.port_splits[dimension] = (max(1, stride), parts)

    def _stream(self, pragma: Pragma, numbers: Mapping[str, int], memory: Memory) -> None:
        depth = numbers.get("depth")
        if depth is not None and depth > MAX_FIFO_DEPTH:
            raise _invalid(pragma, f"a stream may be {MAX_FIFO_DEPTH:,} deep", "limit")
        kind = pragma.choice("type", "pipo") or ("pipo" if pragma.is_off else "fifo")
        if memory.is_external:
            return
        if kind == "fifo" or memory.kind == "stream":
            self._frame.builder.settle(memory)
            memory.kind, memory.depth = "stream", depth or memory.depth
        else:
            memory.depth = depth

    def _waive(self, pragma: Pragma, numbers: Mapping[str, int], memory: Memory) -> None:
        loop = next(
            (s.owner for s in reversed(self._frame.scopes) if isinstance(s.owner, Loop)), None
        )
        is_true = pragma.choice("dependent", "true") == "true"
        if loop is None:
            self._frame.notes.append(
                pragma.warning("pragma DEPENDENCE is in no loop, and is ignored")
            )
        elif not is_true or "distance" in numbers:
            across = pragma.choice("type", "intra") != "intra"
            direction = pragma.choice("direction", "raw", "war", "waw")
            distance = numbers.get("distance") if is_true else None
            loop.pragmas.waivers += (Waiver(memory, across, direction, distance, pragma.location),)

    def _store_in(self, pragma: Pragma, numbers: Mapping[str, int], memory: Memory) -> None:
        kind, impl = pragma.options.get("type"), pragma.options.get("impl")
        if pragma.name == "resource":
            core = _STORAGE_CORE.match(pragma.options.get("core", ""))
            if core is None:
                self._frame.notes.append(
                    pragma.warning("RESOURCE is modelled only for RAM and ROM cores")
                )
                return
            kind, impl = core[1], core[2] if core[1] else "uram"
        memory.storage_type, memory.storage_impl = kind, impl
        if numbers.get("latency", 0) > 0 and not memory.is_external:
            memory.read_latency = min(numbers["latency"], 8)

    def bind_operations(self) -> None:
        """BIND_OP names a variable; it binds the matching operators in what is assigned to it."""
        for function, pragma, binding in self._bindings:
            wanted, name = pragma.options.get("op", ""), pragma.options.get("variable", "")
            roots = self._assigned.get((function, name.partition("[")[0]), [])

            def is_same_expression(op: Op, name: str = name) -> bool:
                return op.target is None and op.name in (None, name)

            found = [
                op for op in walk(roots, enter=is_same_expression) if wanted in vitis_names(op)
            ]
            for op in found:
                op.binding = binding
            if not found:
                message = f"BIND_OP is ignored: no `{wanted}` is assigned to `{name}`"
                self._frame.notes.append(pragma.warning(message))


def vitis_names(op: Op) -> tuple[str, ...]:
    """What BIND_OP and ALLOCATION call an operation."""
    if op.kind != "core":
        return (f"s{op.kind}", f"u{op.kind}") if op.kind in ("div", "rem") else (op.kind,)
    format_, _, name = op.detail.partition("_")
    prefix = {"f16": "h", "f32": "f", "f64": "d"}[format_]
    return (f"{prefix}add", f"{prefix}sub") if name == "add" else (prefix + name,)


def _named_part(variable: Variable, offset: Value, text: str) -> tuple[Path, int]:
    """The member that a pragma's address points into, and the rank of the array there."""
    type_, path = variable.type, Path()
    if text != variable.name and isinstance(offset, int):
        while type_.kind == "struct" and type_.members:
            member = [m for m in type_.members if m.offset <= offset][-1]
            type_, path, offset = member.type, (*path, member.offset), offset - member.offset
    return path, len(type_.unwrap_arrays()[0])

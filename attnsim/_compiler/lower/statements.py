"""Lower the instructions inside one basic block."""

from __future__ import annotations

from collections.abc import Iterator

from attnsim._compiler.frontend.calls import RESULT
from attnsim._compiler.frontend.endless import GOES_ON
from attnsim._compiler.frontend.link import is_printing
from attnsim._compiler.frontend.llvm import Instruction
from attnsim._compiler.frontend.markers import ENTER, LEAVE, PRAGMA, TOP
from attnsim._compiler.frontend.signature import CONSTRUCTED
from attnsim._compiler.ir.logic import literals
from attnsim._compiler.ir.ops import Kind, Value
from attnsim._compiler.ir.regions import Loop
from attnsim._compiler.ir.storage import Memory
from attnsim._compiler.lower.arithmetic import PURE, Item, pointer
from attnsim._compiler.lower.bursts import Bursts
from attnsim._compiler.lower.calls import Calls
from attnsim._compiler.lower.copies import copy
from attnsim._compiler.lower.frame import Frame
from attnsim._compiler.lower.intrinsics import call_intrinsic, intrinsic_name
from attnsim._compiler.lower.pragmas import PragmaApplier
from attnsim._compiler.lower.variables import Pointer, Variable, unsupported
from attnsim._core import KernelError

_STREAM, _BURST, _TASK = (f"@__attnsim_{name}_" for name in ("stream", "burst", "task"))
_STREAM_QUESTIONS: dict[str, tuple[Kind, int]] = {
    "empty": ("can_pop", 1),
    "full": ("can_push", 1),
    "size": ("level", 32),
}
_IGNORED = (
    *("@llvm.assume", "@llvm.stacksave", "@llvm.stackrestore", "@llvm.prefetch", "@atexit"),
    *("@_ZNSt8ios_base", f"@{TOP}"),
)
_HEAP = ("@malloc", "@calloc", "@realloc", "@free", "@aligned_alloc", "@_Zn", "@_Zd")


class Statements:
    """Lowers one instruction at a time, each under the predicate of its block."""

    def __init__(self, frame: Frame, calls: Calls) -> None:
        self._frame, self._calls = frame, calls
        self.pragmas = PragmaApplier(frame)
        self._bursts = Bursts(frame)
        self._declared: set[Variable] = set()
        #: While global constructors run, the memories whose stores can no longer be folded.
        self.constructing: set[Memory] | None = None

    def lower(self, instruction: Instruction, when: Value) -> None:
        frame, opcode = self._frame, instruction.opcode
        frame.values.where = frame.debug.location(instruction.debug) or frame.values.where
        self._calls.tasks.note_variables(instruction)
        result: Item | None = None
        if opcode in PURE:
            items = [frame.item(operand) for operand in instruction.operands]
            result = frame.maths.compute(instruction, items, self._is_only_accessed(instruction))
        elif opcode == "load":
            source = pointer(frame.item(instruction.operands[0]))
            _note_access(source, instruction.type.accessed_bytes, "volatile" in instruction.words)
            self._stop_folding(source)
            bits = source.load(frame.builder, instruction.type.accessed_bytes, when)
            result = frame.maths.unpack(bits, instruction.type)
        elif opcode == "store":
            self._store(instruction, when)
        elif opcode == "call":
            result = self._call(instruction, when)
        elif opcode in ("argument", "parameter"):
            result = self._calls.argument(instruction)
        elif opcode[0] == "#":
            if opcode == "#dbg_declare" and instruction.operands:
                self._declare(instruction)
            self.pragmas.note_variable(instruction)
        elif opcode != "alloca":
            raise unsupported(
                f"the LLVM instruction `{opcode}` has no hardware", frame.values.where
            )
        elif instruction.operands and not isinstance(frame.number(instruction.operands[0]), int):
            users = frame.users.get(instruction.name or "", [])
            where = frame.debug.location(instruction.debug or (users[0].debug if users else None))
            hint = "Give it a constant size that covers the largest case."
            raise unsupported("an array's size is not known at compile time", where, hint)
        if instruction.name and result is not None:
            frame.items[instruction.name] = result

    def _is_only_accessed(self, gep: Instruction) -> bool:
        """Such an address must be inside its array; any other may be one past the end."""
        if gep.opcode != "getelementptr" or gep.name is None:
            return False
        return all(
            user.opcode == "load"
            or (user.opcode == "store" and user.operands[1].value == gep.name)
            or (
                user.opcode == "getelementptr" and user.operands[2:] and user.operands[1].value == 0
            )
            or (user.opcode == "call" and user.words[0].startswith(("@llvm.mem", _STREAM)))
            or (_is_member(user) and self._is_only_accessed(user))
            for user in self._frame.users.get(gep.name, [])
        )

    def _declare(self, instruction: Instruction) -> None:
        frame, name = self._frame, instruction.operands[-1].value
        made = frame.definitions.get(name) if isinstance(name, str) else None
        if made is None or made.opcode != "alloca":
            return
        (variable,) = pointer(frame.item(instruction.operands[-1])).targets
        # Inlining starts a lifetime at the call; the declaration inside is the narrower scope.
        if variable not in self._declared:
            for memory in variable.memories.values():
                frame.own(memory)
        if instruction.opcode != "call":
            self._declared.add(variable)

    def _forget(self, variable: Pointer, when: Value) -> None:
        """A call's scalars start as csim's poison, so they depend on no earlier call's."""
        for memory in (m for target in variable.targets for m in target.memories.values()):
            if memory.kind == "local" and not memory.shape:
                self._frame.builder.store(memory, 0, -1, when)

    def _store(self, store: Instruction, when: Value) -> None:
        frame, (stored, address) = self._frame, store.operands
        target, size = pointer(frame.item(address)), stored.type.accessed_bytes
        bits = frame.maths.pack(frame.item(stored), stored.type)
        _note_access(target, size, "volatile" in store.words)
        self.pragmas.note_store(store, target, bits)
        if not self._folds_into_initial_value(target, size, bits, when):
            target.store(frame.builder, size, bits, when)

    def _stop_folding(self, *accessed: Item) -> None:
        """A later store must not move to before an access that a constructor makes at run time."""
        if self.constructing is not None:
            variables = (v for each in accessed if isinstance(each, Pointer) for v in each.targets)
            memories = (memory for variable in variables for memory in variable.memories.values())
            self.constructing.update(memory for memory in memories if memory.kind == "static")

    def _folds_into_initial_value(
        self, target: Pointer, size: int, bits: Value, when: Value
    ) -> bool:
        memories = [m for variable in target.targets for m in variable.memories.values()]
        if self.constructing is None or any(memory.kind != "static" for memory in memories):
            return False
        # The flag must start clear if any constructor's work is left for the first call.
        must_run = self.constructing and any(memory.name == CONSTRUCTED for memory in memories)
        in_loop = any(isinstance(scope.owner, Loop) for scope in self._frame.scopes)
        is_certain = len(literals(when)) == 1 and not (must_run or in_loop)
        is_fixed = (
            is_certain and len(target.targets) == 1 and self.constructing.isdisjoint(memories)
        )
        if is_fixed and isinstance(bits, int) and isinstance(target.offset, int):
            target.targets[0].initialise(self._frame.values, target.offset, size, bits)
            return True
        self.constructing.update(memories)
        return False

    def _call(self, call: Instruction, when: Value) -> Item | None:
        frame, callee = self._frame, call.words[0]
        if name := intrinsic_name(callee):
            arguments = [frame.number(operand) for operand in call.operands]
            return call_intrinsic(frame.maths, name, [o.type for o in call.operands], arguments)
        if callee.startswith(_STREAM):
            return self._stream(callee.removeprefix(_STREAM), call, when)
        if callee == f"@{GOES_ON}":
            return 1
        if callee == f"@{PRAGMA}":
            self.pragmas.apply(call)
        elif callee.startswith(_BURST):
            self._bursts.lower(callee.removeprefix(_BURST), call, when)
        elif callee == f"{_TASK}begin":
            self._calls.tasks.begin(call, when)
        elif callee == f"{_TASK}end":
            self._calls.tasks.end()
        elif callee == f"@{ENTER}":
            self._calls.enter(frame.kernel.functions[int(str(call.operands[0].value))], when)
        elif callee == f"@{LEAVE}":
            self._calls.leave(when)
        elif callee.startswith(f"@{RESULT}"):
            self._calls.result(call, when)
        elif callee.startswith("@llvm.lifetime.start"):
            self._declare(call)
            self._forget(pointer(frame.item(call.operands[-1])), when)
        elif callee.startswith(("@llvm.memcpy", "@llvm.memmove", "@llvm.memset")):
            target, source = pointer(frame.item(call.operands[0])), frame.item(call.operands[1])
            size = frame.maths.unsigned(frame.number(call.operands[2]), call.operands[2].type.bits)
            assert not isinstance(source, tuple)
            self._stop_folding(target, source)
            if isinstance(source, Pointer) and isinstance(size, int):
                for one, other in ((source, target), (target, source)):
                    words = (m.bits // 8 for v in other.targets for m in v.memories.values())
                    _note_access(one, size if size in words else 0, bool(call.operands[3].value))
            copy(frame, target, source, size, "memmove" in callee, when)
        elif not callee.startswith(_IGNORED) and not is_printing(callee):
            raise self._unknown_call(callee)
        return Pointer((), 0, 0) if call.type.kind == "ptr" else 0

    def _unknown_call(self, callee: str) -> KernelError:
        where = self._frame.values.where
        if callee.startswith(_HEAP):
            return unsupported(
                "hardware has no heap", where, "Declare an array of the largest size."
            )
        if callee[0] != "@":
            what = "inline assembly" if callee == "asm" else "a call through a pointer"
            return unsupported(f"{what} has no hardware", where, "Call functions by name.")
        hint = "Define it in one of the kernel's sources, or do without it."
        return unsupported(
            f"`{_readable(callee[1:])}` has no body to make hardware of", where, hint
        )

    def _fifos(self, stream: Pointer) -> Iterator[tuple[Memory, Value, Value]]:
        """Each stream that a pointer may lead to, its index, and when it is the one."""
        values = self._frame.values
        for variable, chosen, _ in stream.cases(values, 1):
            pieces = variable.pieces(values, stream.offset, 1)
            if not (fifos := [piece for piece in pieces if piece.memory.kind == "stream"]):
                raise unsupported(
                    f"cannot tell which stream of `{variable.name}` this is", values.where
                )
            for piece in fifos:
                yield piece.memory, piece.cell, values.both(chosen, piece.chosen)

    def _stream(self, action: str, call: Instruction, when: Value) -> Value:
        frame, values, builder = self._frame, self._frame.values, self._frame.builder
        stream, *rest = (frame.item(operand) for operand in call.operands)
        size = rest[1] if rest else 0
        assert isinstance(size, int)
        word = pointer(rest[0]).load(builder, size, when) if action == "write" else 0
        result: Value = 0
        for fifo, index, chosen in self._fifos(pointer(stream)):
            used = values.both(when, chosen)
            if action == "capacity":
                result = values.select(chosen, fifo.depth or frame.fifo_depth, result)
                continue
            if action == "write":
                builder.effect("push", fifo, used, index, values.wrap(word, fifo.bits, False))
                continue
            kind, bits = _STREAM_QUESTIONS.get(action) or ("pop", fifo.bits)
            answer = builder.effect(kind, fifo, used, index, bits=bits)
            if kind == "pop":
                answer = values.wrap(answer, fifo.bits, fifo.signed)
            answer = values.not_(answer) if kind.startswith("can") else answer
            result = values.select(chosen, answer, result)
        if action == "read":
            pointer(rest[0]).store(builder, size, result, when)
        return result


def _note_access(address: Pointer, size: int, is_volatile: bool) -> None:
    for variable in address.targets:
        cast_bytes = size if size > variable.word_size else 0
        for memory in variable.memories.values() if cast_bytes or is_volatile else ():
            memory.cast_bytes = max(memory.cast_bytes, cast_bytes)
            memory.is_volatile |= is_volatile


def _is_member(gep: Instruction) -> bool:
    """A fixed step forwards, as from an element to a part of it."""
    steps = [operand.value for operand in gep.operands[1:]]
    return gep.opcode == "getelementptr" and all(isinstance(n, int) and n >= 0 for n in steps)


def _readable(symbol: str) -> str:
    """The plain name in a mangled one: the last of its leading length-prefixed words."""
    rest, name = symbol.removeprefix("_Z").lstrip("NKLSt"), symbol
    while symbol.startswith("_Z") and rest[:1].isdigit():
        digits = len(rest) - len(rest.lstrip("0123456789"))
        end = digits + int(rest[:digits])
        name, rest = rest[digits:end], rest[end:] if symbol.startswith("_ZN") else ""
    return name

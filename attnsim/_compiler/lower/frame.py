"""The state of one lowering: what each LLVM name stands for, and which scopes are open."""

from __future__ import annotations

from collections.abc import Container, Iterator
from dataclasses import dataclass, field, replace

from attnsim._compiler.frontend.calls import ARGUMENT
from attnsim._compiler.frontend.debug import CType, DebugInfo, from_llvm
from attnsim._compiler.frontend.kernel import Kernel
from attnsim._compiler.frontend.link import ENTRY
from attnsim._compiler.frontend.llvm import Function, Instruction, Module, Operand, Type
from attnsim._compiler.ir.builder import Builder
from attnsim._compiler.ir.ops import Value
from attnsim._compiler.ir.regions import Call, Loop, Node, Region
from attnsim._compiler.ir.storage import Memory
from attnsim._compiler.ir.values import Values
from attnsim._compiler.lower.arithmetic import Arithmetic, Item, number
from attnsim._compiler.lower.blocks import mark_blocks
from attnsim._compiler.lower.interface import new_memory
from attnsim._compiler.lower.variables import Pointer, Variable, unsupported
from attnsim._core import Diagnostic

_DERIVING = ("getelementptr", "select", "phi", "freeze", "parameter")


@dataclass
class Scope:
    """A function's or a loop's body. `opened` are the nodes that end with it, innermost last."""

    owner: Call | Loop
    opened: list[tuple[Region, list[Node]]] = field(default_factory=list)
    #: By LLVM name, the registers through which a function's result leaves.
    results: dict[str, Slot] = field(default_factory=dict)


class Program:
    """A kernel's inlined LLVM IR, which is parsed once however often it is lowered."""

    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel
        self.module = Module(kernel.inlined_text)
        self.debug = DebugInfo(kernel.inlined_text, kernel.places)
        self.function = self.module.function(ENTRY)
        #: The calls that mark an argument, and the instructions that read each, by its name.
        self.markers: dict[str, Instruction] = {}
        self.users: dict[str, list[Instruction]] = {}
        code = [each for block in self.function.blocks.values() for each in block]
        for call in code:
            if call.opcode == "call" and call.words[0].startswith(f"@{ARGUMENT}") and call.name:
                self.markers[call.name], self.users[call.name] = call, []
        for instruction in code if self.markers else ():
            for operand in instruction.operands:
                if isinstance(operand.value, str) and operand.value in self.users:
                    self.users[operand.value].append(instruction)


def _with_arguments(program: Program, hidden: Container[str]) -> Function:
    """Each marker becomes a `parameter`, or an `argument` that nothing reads any more."""
    markers = program.markers
    passed = {name: call.operands[0] for name, call in markers.items() if name not in hidden}

    def source(operand: Operand) -> Operand:
        while isinstance(operand.value, str) and operand.value in passed:
            operand = passed[operand.value]
        return operand

    def rewired(instruction: Instruction) -> Instruction:
        operands, opcode = [*map(source, instruction.operands)], instruction.opcode
        if instruction.name in markers:
            opcode = "argument" if instruction.name in passed else "parameter"
        return replace(instruction, opcode=opcode, operands=operands)

    changed = {*markers.values(), *(user for name in passed for user in program.users[name])}
    blocks = {
        name: [rewired(each) if each in changed else each for each in code]
        for name, code in program.function.blocks.items()
    }
    return Function(program.function.parameters, blocks)


class Frame:
    """All that the parts of one lowering share."""

    def __init__(self, program: Program, hidden: Container[str], fifo_depth: int) -> None:
        """`hidden` names the arguments that become parameters. A body sees through the rest."""
        self.kernel, self.fifo_depth = program.kernel, fifo_depth
        self.module, self.debug = program.module, program.debug
        self.function = _with_arguments(program, hidden)
        self.values = Values()
        self.builder = Builder(self.values)
        self.maths = Arithmetic(self.values)
        self.notes: list[Diagnostic] = []
        self.items: dict[str, Item] = {}
        self.scopes: list[Scope] = []
        self.definitions: dict[str, Instruction] = {}
        self.users: dict[str, list[Instruction]] = {}
        self._origins: dict[tuple[str, int], tuple[Variable, ...]] = {}
        self._declarations: dict[str, list[str]] = {}
        for instruction in self.instructions():
            if instruction.name:
                self.definitions[instruction.name] = instruction
            for operand in instruction.operands:
                if not isinstance(operand.value, str) or instruction.opcode == "argument":
                    continue
                if instruction.opcode[0] != "#":
                    self.users.setdefault(operand.value, []).append(instruction)
                elif instruction.opcode == "#dbg_declare" and len(instruction.words) == 1:
                    self._declarations.setdefault(operand.value, []).append(instruction.words[0])

    def instructions(self) -> Iterator[Instruction]:
        for code in self.function.blocks.values():
            yield from code

    @property
    def calls(self) -> tuple[Call, ...]:
        return tuple(dict.fromkeys(s.owner for s in self.scopes if isinstance(s.owner, Call)))

    def own(self, memory: Memory) -> Memory:
        """Declare a memory in the open scopes."""
        for scope in self.scopes:
            if isinstance(scope.owner, Loop):
                scope.owner.locals.append(memory)
        memory.declared_in = self.calls
        return memory

    def register(self, name: str, bits: int, signed: bool = False) -> Memory:
        return self.own(Memory(name, "local", (), bits, self.values.where, signed))

    def item(self, operand: Operand) -> Item:
        value, type_ = operand.value, operand.type
        if isinstance(value, str):
            if value not in self.items:
                self.items[value] = self._allocate(value)
            return self.items[value]
        if isinstance(value, Instruction):
            return self.maths.compute(value, [self.item(inner) for inner in value.operands])
        if isinstance(value, list):
            return tuple(self.item(member) for member in value)
        if isinstance(value, bytes):
            return tuple(value)
        if type_.members or type_.kind == "struct":
            return tuple(self.item(Operand(part, value)) for _, part in type_.parts())
        if type_.kind == "ptr":
            return Pointer((), 0, value or 0)
        # All ones is csim's poison too.
        return self.values.wrap(-1, type_.bits, False) if value is None else value

    def number(self, operand: Operand) -> Value:
        return number(self.item(operand))

    def _allocate(self, name: str) -> Pointer:
        if name[0] == "@":
            return self._allocate_global(name)
        alloca = self.definitions[name]
        assert alloca.opcode == "alloca", name
        declarations = [*alloca.words, *self._declarations.get(name, [])]
        layout = alloca.element
        if alloca.operands:  # in C, a size that is read from a table of constants
            count = self.number(alloca.operands[0])
            layout = Type("array", members=(layout,), count=count if isinstance(count, int) else 1)
        users = [u for u in self.users.get(name, []) if "lifetime" not in "".join(u.words)]
        is_whole = all(
            u.opcode in ("load", "store") and u.operands[-1].value == name for u in users
        )
        if (
            is_whole
            and layout.kind == "array"
            and layout.members[0].bits == 8
            and layout.size <= 512
        ):
            # SROA leaves an odd-width integer in an array of bytes, which is really one register.
            layout = Type("int", 8 * max([layout.size, *(user.type.size for user in users)]))
        return Pointer.to(self._variable(name, layout, declarations))

    def _variable(self, name: str, layout: Type, declarations: list[str]) -> Variable:
        type_, where = from_llvm(layout), self.values.where
        shown = name.strip('%@"').partition(".")[0] or "temporary"
        for node in declarations:
            declared = self.debug.type(self.debug.fields(node).get("type"))
            if declared.size == layout.size:
                type_, shown = declared, self.debug.fields(node).get("name", shown)
                where = self.debug.declared_at(node) if self.debug.is_users(node) else where
                break

        def make(name: str, shape: tuple[int, ...], leaf: CType) -> Memory:
            memory = new_memory(name, shape, leaf)
            memory.where = where
            return memory

        return mark_blocks(Variable(shown, type_, make))

    def _allocate_global(self, name: str) -> Pointer:
        found = self.module.variable(name)
        if found is None:
            return Pointer((), 0, 0)
        node = self.debug.fields(found.debug).get("var")
        variable = self._variable(name, found.type, [node] if node else [])
        for memory in variable.memories.values():
            if memory.kind == "local":
                memory.kind, memory.is_constant = "static", found.is_constant
        self.items[name] = Pointer.to(variable)
        if found.initial is not None:
            self._initialise(variable, found.initial, 0)
        elif name.startswith("@_ZT"):
            hint = "Use a template instead. Keep files and strings under `#ifndef __SYNTHESIS__`."
            raise unsupported("virtual functions have no hardware", self.values.where, hint)
        elif name not in ("@stdout", "@stderr", "@_ZSt4cout", "@_ZSt4cerr"):
            raise unsupported(f"`{variable.name}` is declared but never defined", self.values.where)
        return Pointer.to(variable)

    def _initialise(self, variable: Variable, operand: Operand, offset: int) -> None:
        if isinstance(operand.value, list):
            for member, (at, _) in zip(operand.value, operand.type.parts(), strict=True):
                self._initialise(variable, member, offset + at)
        elif isinstance(operand.value, bytes):
            whole = int.from_bytes(operand.value, "little")
            variable.initialise(self.values, offset, len(operand.value), whole)
        elif operand.value:
            item = self.item(operand)
            if isinstance(item, Pointer):
                self.escape(item.targets)
            bits = self.maths.pack(item, operand.type)
            assert isinstance(bits, int)
            variable.initialise(self.values, offset, operand.type.size, bits)

    def escape(self, variables: tuple[Variable, ...]) -> None:
        self.maths.escaped = tuple(dict.fromkeys(self.maths.escaped + variables))

    def _lineage(self, operand: Operand) -> Iterator[Operand | Instruction]:
        """The instructions that a pointer is derived by, and the addresses that they start from."""
        pending, seen = [operand], set()
        while pending:
            operand = pending.pop()
            value = operand.value
            made = self.definitions.get(value) if isinstance(value, str) else None
            if made is None or made.opcode == "alloca":
                yield operand
            elif made not in seen:
                seen.add(made)
                yield made
                if made.opcode in _DERIVING:
                    pending += [inner for inner in made.operands if inner.type.kind == "ptr"]

    def origins(self, operand: Operand) -> tuple[Variable, ...]:
        """Every variable that a pointer may lead to, whether or not it is computed yet."""
        if not isinstance(operand.value, str):
            return self._find_origins(operand)
        if (key := (operand.value, len(self.maths.escaped))) not in self._origins:
            self._origins[key] = self._find_origins(operand)
        return self._origins[key]

    def _find_origins(self, operand: Operand) -> tuple[Variable, ...]:
        found: list[Variable] = []
        for step in self._lineage(operand):
            if isinstance(step, Operand):
                item = self.item(step)
                found += item.targets if isinstance(item, Pointer) else ()
            elif step.opcode not in _DERIVING:
                found += self.maths.escaped
        return tuple(dict.fromkeys(found))

    def counts_bytes(self, operand: Operand) -> bool:
        """Whether a pointer was ever moved as a `char*`."""
        steps = (step for step in self._lineage(operand) if isinstance(step, Instruction))
        return any(step.opcode == "getelementptr" and step.element.size == 1 for step in steps)


class Slot:
    """Registers that carry one LLVM value into a loop's next iteration, or out of the loop."""

    def __init__(self, frame: Frame, name: str, operand: Operand) -> None:
        self._frame, self._type = frame, operand.type
        shown = name.strip('%"').partition(".")[0]
        self._targets = frame.origins(operand) if self._type.kind == "ptr" else ()
        self._counts_bytes = self._type.kind == "ptr" and frame.counts_bytes(operand)
        bits = self._type.bits or 8 * self._type.size
        self._register = frame.register(shown, bits, signed=self._type.kind == "int" and bits > 1)

    def store(self, item: Item, when: Value) -> None:
        bits = self._frame.maths.pack(item, self._type)
        self._frame.builder.store(self._register, 0, bits, when)

    def load(self, when: Value) -> Item:
        bits = self._frame.builder.load(self._register, 0, when)
        if self._type.kind == "ptr":
            found = Pointer.from_bits(self._frame.values, bits, self._targets)
            return replace(found, counts_bytes=self._counts_bytes)
        return self._frame.maths.unpack(bits, self._type)

"""Read printed LLVM IR: llvmlite's own API shows no debug locations, GEP types or predicates."""

from __future__ import annotations

import re
import struct
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from attnsim._toolchain import check_cancelled

_TOKEN = re.compile(r' *+([%@!#$c]?"[^"]*"|[%@!#$]?[-\w.$+]+|\S)', re.ASCII)
#: The lines of a function, up to its closing brace.
BODY = r"(?:(?!}).*\n)*"
#: The metadata that names an alloca's variable.
VARIABLE = "!attnsim.variable"
_FLOAT_BITS = {"half": 16, "bfloat": 16, "float": 32, "double": 64, "x86_fp80": 128, "fp128": 128}
CASTS = frozenset(
    {"trunc", "zext", "sext", "fptrunc", "fpext", "fptoui", "fptosi", "uitofp", "sitofp"}
    | {"ptrtoint", "inttoptr", "bitcast"}
)
_CONSTANT_WORDS = {"true", "false", "null", "undef", "poison", "zeroinitializer", "splat"}
_CONSTANT_WORDS |= {"getelementptr", "add", "sub", "xor", *CASTS}


@dataclass(frozen=True, eq=False)
class Type:
    """`kind` is int, float, ptr, void, array, vector or struct."""

    kind: str
    bits: int = 0
    count: int = 0
    members: tuple[Type, ...] = ()
    packed: bool = False

    @cached_property
    def alignment(self) -> int:
        if self.kind in ("array", "struct"):
            return 1 if self.packed else max((m.alignment for m in self.members), default=1)
        bits = self.count * self.members[0].bits if self.kind == "vector" else self.bits
        natural = 1 << max(0, (bits + 7) // 8 - 1).bit_length()
        return natural if self.kind == "vector" else min(natural, 16)

    @cached_property
    def offsets(self) -> tuple[int, ...]:
        """Of each member of a struct, and last of its end."""
        offsets, end = [], 0
        for member in self.members:
            offsets.append(end if self.packed else _round_up(end, member.alignment))
            end = offsets[-1] + member.size
        return (*offsets, end)

    @cached_property
    def size(self) -> int:
        if self.kind == "struct":
            return _round_up(self.offsets[-1], self.alignment)
        used = self.count * self.members[0].size if self.members else (self.bits + 7) // 8
        return _round_up(used, self.alignment)

    @property
    def accessed_bytes(self) -> int:
        """What a load or a store touches. The rest of `size` may belong to a neighbour."""
        if self.kind == "vector":
            return -(-self.count * self.members[0].bits // 8)
        return -(-self.bits // 8) if self.kind == "int" else self.size

    def parts(self) -> list[tuple[int, Type]]:
        """An aggregate's members, each with its offset."""
        if self.kind == "struct":
            return list(zip(self.offsets, self.members, strict=False))
        return [(i * self.members[0].size, self.members[0]) for i in range(self.count)]


def _round_up(size: int, alignment: int) -> int:
    return -(-size // alignment) * alignment


@lru_cache(maxsize=1024)
def _row_of(kind: str, count: int, element: Type) -> Type:
    """One object for each such type, so that its layout is worked out once."""
    return Type(kind, count=count, members=(element,))


VOID, POINTER = Type("void"), Type("ptr", 64)


@dataclass(slots=True)
class Operand:
    """`value` is a name with its sigil, a number's bits, an aggregate's members, a string's bytes,
    a constant expression, or None for an undefined value. Zero also stands for all zeros."""

    type: Type
    value: str | int | bytes | list[Operand] | Instruction | None


@dataclass(slots=True, eq=False)
class Instruction:
    """One LLVM instruction, or one debug record."""

    opcode: str
    type: Type = VOID
    operands: list[Operand] = field(default_factory=list)
    name: str | None = None
    #: Flags, a comparison's predicate, a callee's name, or the metadata of a debug record.
    words: tuple[str, ...] = ()
    #: Successors, or a phi's predecessors.
    labels: tuple[str, ...] = ()
    #: What a GEP steps through, or an alloca holds.
    element: Type = VOID
    debug: str | None = None
    loop: str | None = None


@dataclass
class Global:
    """A global variable."""

    type: Type
    initial: Operand | None
    is_constant: bool
    debug: str | None


@dataclass
class Function:
    """A function's parameters by name, and its blocks by label."""

    parameters: list[str]
    blocks: dict[str, list[Instruction]]


class Module:
    """Printed LLVM IR, whose parts are parsed as they are asked for."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._type_texts = dict(re.findall(r'\n(%(?:"[^"]*"|\S+)) = type (.*)', text))
        self._global_texts = dict(re.findall(r'\n(@(?:"[^"]*"|\S+)) = (.*)', text))
        self._types: dict[str, Type] = {"void": VOID, "ptr": POINTER}

    def named_type(self, name: str) -> Type | None:
        if name not in self._types:
            if name in _FLOAT_BITS:
                self._types[name] = Type("float", _FLOAT_BITS[name])
            elif name[0] == "i" and name[1:].isdigit():
                self._types[name] = Type("int", int(name[1:]))
            elif name in self._type_texts:
                text = self._type_texts[name]
                self._types[name] = _Line(self, "{}" if text == "opaque" else text).type()
        return self._types.get(name)

    def parse_type(self, text: str) -> Type:
        return _Line(self, text).type()

    def variable(self, name: str) -> Global | None:
        """A global variable, or None if the name is a function's."""
        if name not in self._global_texts:
            return None
        line = _Line(self, self._global_texts[name])
        while (word := line.take()) not in ("global", "constant"):
            pass
        type_ = line.type()
        initial = None if line.peek() in (",", "") else line.value(type_)
        return Global(type_, initial, word == "constant", line.attachment("!dbg"))

    def function(self, name: str) -> Function:
        found = re.search(rf"\ndefine [^\n]*@{name}\((.*)\n({BODY})}}", self._text)
        assert found is not None
        blocks: dict[str, list[Instruction]] = {}
        current: list[Instruction] = []
        body = re.sub(r"\[\n(?s:.*?)\n  \]", lambda cases: cases[0].replace("\n", " "), found[2])
        for text in filter(None, body.split("\n")):
            if text[0] != " ":
                current = blocks["%" + _TOKEN.findall(text)[0]] = []
                check_cancelled()
            elif "#dbg_label" not in text and "noalias.scope.decl(" not in text:
                current.append(_Line(self, text).instruction())
        return Function(re.findall(r"%[\w.]+", found[1]), blocks)


class _Line:
    """A cursor over one line's tokens."""

    def __init__(self, module: Module, text: str) -> None:
        self._module = module
        self._tokens: list[str] = [*_TOKEN.findall(text), ""]
        self._next = 0

    def peek(self) -> str:
        return self._tokens[self._next]

    def take(self) -> str:
        self._next += 1
        return self._tokens[self._next - 1]

    def _accept(self, token: str) -> bool:
        found = self._tokens[self._next] == token
        self._next += found
        return found

    def attachment(self, kind: str) -> str | None:
        return self._tokens[self._tokens.index(kind) + 1] if kind in self._tokens else None

    def _skip_word(self) -> str:
        word = self.take()
        if word == "align":
            self.take()
        elif self._accept("("):
            depth = 1
            while depth:
                token = self.take()
                depth += (token == "(") - (token == ")")
        return word

    def _words(self) -> tuple[str, ...]:
        """Flags and attributes, up to the next type."""
        found = []
        while self.peek() not in "[{<(" and not self._module.named_type(self.peek()):
            found.append(
                self._skip_word() if self._tokens[self._next + 1] != "(" else self._call_word()
            )
        return tuple(found)

    def _call_word(self) -> str:
        is_flag = self.peek() in ("inbounds", "nuw", "nusw", "nsw")
        return self.take() if is_flag else self._skip_word()

    def type(self) -> Type:
        if named := self._module.named_type(token := self.take()):
            return named
        if token == "{" or (token == "<" and self._accept("{")):
            members = []
            while not self._accept("}"):
                members.append(self.type())
                self._accept(",")
            return Type("struct", members=tuple(members), packed=token == "<" and self._accept(">"))
        assert token in "[<", token
        count, _, element, _ = int(self.take()), self.take(), self.type(), self.take()
        return _row_of("array" if token == "[" else "vector", count, element)

    def operand(self) -> Operand:
        return self.value(self.type())

    def _operands(self, closer: str) -> list[Operand]:
        operands = []
        while not self._accept(closer):
            operands.append(self.operand())
            self._accept(",")
        return operands

    def value(self, type_: Type) -> Operand:
        if (token := self._tokens[self._next])[0] in "%@":
            self._next += 1
            return Operand(type_, token)
        while self.peek()[0].isalpha() and self.peek() not in _CONSTANT_WORDS:
            if self.peek().startswith('c"'):
                return Operand(type_, unescape(self.take()[2:-1]))
            self._skip_word()
        token = self.take()
        if token[0] in "%@":
            return Operand(type_, token)
        if token in ("undef", "poison"):
            return Operand(type_, None)
        if token in ("true", "false", "null", "zeroinitializer"):
            return Operand(type_, int(token == "true"))
        if token in "[{<":
            packed = token == "<" and self._accept("{")
            members = self._operands("}" if packed else {"[": "]", "{": "}", "<": ">"}[token])
            self._next += packed
            return Operand(type_, members)
        if token == "splat":
            self.take()
            return Operand(type_, self._operands(")") * type_.count)
        if token in _CONSTANT_WORDS:
            return Operand(type_, self._constant_expression(token, type_))
        return Operand(
            type_, _float_bits(token, type_.bits) if type_.kind == "float" else int(token)
        )

    def _constant_expression(self, opcode: str, type_: Type) -> Instruction:
        expression = Instruction(opcode, type_, words=self._words())
        self.take()
        if opcode == "getelementptr":
            expression.element = self.type()
            self.take()
        if opcode in CASTS:
            expression.operands = [self.operand()]
            self.take(), self.type(), self.take()
        else:
            expression.operands = self._operands(")")
        return expression

    def instruction(self) -> Instruction:
        name = None
        if self._tokens[1] == "=":
            name, self._next = self._tokens[0], 2
        while self.peek() in ("tail", "musttail", "notail"):
            self.take()
        made = Instruction(self.take(), name=name, debug=self.attachment("!dbg"))
        if made.opcode[0] == "#":
            self._debug_record(made)
        elif made.opcode in ("br", "switch", "ret", "unreachable"):
            self._terminator(made)
        elif made.opcode not in ("fence", "indirectbr", "callbr", "invoke", "resume", "va_arg"):
            made.words = self._words()
            self._operation(made)
        return made

    def _debug_record(self, made: Instruction) -> None:
        """Keeps a plain local value, the variable, and whether the value is only a piece of it."""
        self.take()
        made.debug = self._tokens[-3]
        variable = self._tokens[self._tokens.index("!DIExpression") - 2]
        made.words = (variable, "piece") if "DW_OP_LLVM_fragment" in self._tokens else (variable,)
        if self._tokens[self._next + 1][0] == "%" and self._tokens[self._next + 2] == ",":
            made.operands = [self.operand()]

    def _terminator(self, made: Instruction) -> None:
        made.loop = self.attachment("!llvm.loop")
        labels = []
        while made.opcode in ("br", "switch") and self.peek()[:1] not in ("", "!"):
            if self._accept("label"):
                labels.append(self.take())
            elif self.peek() in ",[]":
                self.take()
            else:
                made.operands.append(self.operand())
        made.labels = tuple(labels)

    def _operation(self, made: Instruction) -> None:
        opcode, made.type = made.opcode, self.type()
        if opcode == "call":
            while self.peek()[0] not in "@%" and self.peek() != "asm":
                self.take()
            made.words = (self.take(),)
            made.operands = self._operands(")") if self._accept("(") else []
        elif opcode == "phi":
            while self._accept("["):
                made.operands.append(self.value(made.type))
                _, label, _, _ = self.take(), self.take(), self.take(), self._accept(",")
                made.labels += (label,)
        elif opcode in ("alloca", "getelementptr", "load"):
            made.element = made.type
            if variable := self.attachment(VARIABLE):
                made.words = (variable,)
            made.type = made.type if opcode == "load" else POINTER
            self._more_operands(made)
        else:
            made.operands = [self.value(made.type)]
            self._more_operands(made)
            if self._accept("to"):
                made.type = self.type()
            elif opcode == "select":
                made.type = made.operands[1].type

    def _more_operands(self, made: Instruction) -> None:
        while self._accept(",") and self.peek()[0] != "!" and self.peek() != "align":
            if made.opcode in _SAME_TYPED:
                made.operands.append(self.value(made.type))
            elif self.peek().isdigit():
                made.operands.append(Operand(Type("int", 32), int(self.take())))
            else:
                made.operands.append(self.operand())


_SAME_TYPED = frozenset(
    {"add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "xor"}
    | {"fadd", "fsub", "fmul", "fdiv", "frem", "icmp", "fcmp"}
)


def unescape(text: str) -> bytes:
    """The bytes of a string as LLVM prints it."""
    return re.sub(
        rb"\\(\\|..)", lambda m: b"\\" if m[1] == b"\\" else bytes([int(m[1], 16)]), text.encode()
    )


def _float_bits(token: str, bits: int) -> int:
    """LLVM prints a float as the double of equal value, and other formats as lettered hex."""
    if token.startswith("0x") and token[2] in "HKLMR":
        return int(token[3:], 16)
    double = (
        int(token, 16).to_bytes(8, "big")
        if token.startswith("0x")
        else struct.pack(">d", float(token))
    )
    narrowed = double if bits == 64 else struct.pack(">f", struct.unpack(">d", double)[0])
    return int.from_bytes(narrowed, "big")

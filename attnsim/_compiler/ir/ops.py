"""Operations. A value is a mathematical integer with a known range; a float is its bit pattern.

Pure operations float free of any block, and equal ones are one object. Nothing overflows unless a
`wrap` says so, which lets ranges narrow the hardware and keeps addresses linear.

| Kind | Arguments | `detail` |
|---|---|---|
| add, sub, mul, div, rem, shl, shr, and, or, xor, eq, lt | two; div and rem round to zero | |
| select | condition, then, else | |
| wrap | one | a `Wrap` |
| within | one, promised to lie in the range | the range |
| concat | fields, lowest first | their widths |
| core | bit patterns | the operator's name |
| exit | what decides which block runs next; only a schedule has it | |
| counter, lane, input | none | for an input, the argument's name |
| parameter | what the call passes, which the function's body cannot see through | its marker |

Effects stand in a block, in program order. Each has a `target`, and first a predicate.

| Kind | After the predicate | Does |
|---|---|---|
| load, store | index[, value] | Accesses a cell. Banking makes these get, set, read and write |
| get, set | bank[, value] | Accesses a register |
| read, write | bank, address[, value] | Accesses a RAM |
| pop, push, can_pop, can_push, level | index[, value] | Uses a stream |
| read_request, write_request | byte offset, words | Starts an m_axi burst |
| read_data, write_data, write_response | [[strobe, ]value] | Moves its words, and awaits its end |
| output | value | Drives a scalar result |
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import count
from operator import attrgetter
from typing import TYPE_CHECKING, Literal, NamedTuple

from attnsim._compiler.frontend.places import Location

if TYPE_CHECKING:
    from attnsim._compiler.ir.affine import Affine
    from attnsim._compiler.ir.facts import Facts
    from attnsim._compiler.ir.storage import Memory

#: The `detail` of a token's pop or push, which no other effect in its block may pass.
FENCE = "fence"
#: When a lane's number is born: before even the inputs, since each lane has it as a constant.
LANE_BORN = -2
#: Values that a register holds while their loop or call runs.
HELD = ("counter", "parameter")
#: The kinds that start an m_axi transfer.
REQUESTS = ("read_request", "write_request")
_serials = count()


class Binding(NamedTuple):
    """What a BIND_OP pragma asks for."""

    impl: str | None
    latency: int | None


class Wrap(NamedTuple):
    """A cut to so many bits. It is `promised` where C++ says that it changes nothing."""

    bits: int
    signed: bool
    promised: bool


@dataclass(eq=False)
class Transfer:
    """The `detail` that a request shares with its data and its response."""

    word_bytes: int
    #: The bytes that one pass through the block moves.
    run_bytes: int
    #: The loops that one request covers, outermost first.
    spans: tuple[str, ...] = ()
    #: Why the request stays inside the innermost loop, if there is one.
    obstacle: str | None = None
    #: The constant part of its address.
    first_byte: int = 0
    #: It is of an `hls::burst_maxi`, whose requests, words and responses each have their own.
    is_manual: bool = False


Kind = Literal[
    "add", "sub", "mul", "div", "rem", "shl", "shr", "and", "or", "xor", "eq", "lt", "select",
    "wrap", "within", "concat", "core", "counter", "lane", "input", "parameter", "exit",
    "load", "store", "get", "set", "read", "write", "pop", "push", "can_pop", "can_push", "level",
    "read_request", "write_request", "read_data", "write_data", "write_response", "output",
]  # fmt: skip
#: What a kind needs besides its arguments. `Op` has a typed property for each form.
Detail = Wrap | Transfer | tuple[int, ...] | str | int | None


class Op:
    """One operation, or one in each of several lanes. Its result lies from `lo` to `hi`."""

    __slots__ = (
        *("args", "bank_step", "banks", "binding", "born", "detail", "facts", "forms", "hi"),
        *("index", "is_pure", "kind", "lanes", "lo", "memory", "name", "rotation", "serial"),
        *("target", "where"),
    )
    #: The `target` of an effect. No other operation has it.
    memory: Memory

    def __init__(
        self,
        kind: Kind,
        args: tuple[Value, ...] = (),
        lo: int = 0,
        hi: int = 0,
        *,
        detail: Detail = None,
        target: Memory | None = None,
        where: Location | None = None,
    ) -> None:
        self.kind, self.args, self.lo, self.hi = kind, args, lo, hi
        self.detail, self.target, self.where = detail, target, where
        if target is not None:
            self.memory = target
        #: Whether the result is computed from the arguments alone.
        self.is_pure = target is None and bool(args) and kind != "parameter"
        self.serial = next(_serials)
        born, lanes = LANE_BORN, hi + 1 if kind == "lane" else 1
        for argument in args:
            if isinstance(argument, Op):
                if argument.born > born:
                    born = argument.born
                if argument.lanes > lanes:
                    lanes = argument.lanes
        if lanes == 1 and born == LANE_BORN:
            born = -1
        #: The serial of the newest counter or effect that this depends on. A loop's counter is
        #: older than all of its body, so a value born before the counter is invariant in the loop.
        self.born: int = born if target is None and kind not in HELD else self.serial
        #: How many like operations it stands for: see `passes/lanes.py`.
        self.lanes: int = lanes
        #: The C++ variable that holds it, if known.
        self.name: str | None = None
        self.binding: Binding | None = None
        #: For an access, the cell's index before banking. This and the banks are the first lane's.
        self.index: Affine | None = None
        #: After banking, the banks that it may reach, and how far on the next lane's are.
        self.banks: tuple[int, ...] = ()
        self.bank_step = 0
        #: Where cyclic banks rotate under it: by dimension, a shared bank and its offset from that.
        self.rotation: tuple[tuple[Value, int], ...] = ()
        self.forms: dict[int, Affine] | None = None
        self.facts: Facts | None = None

    @property
    def wrap(self) -> Wrap:
        assert isinstance(self.detail, Wrap)
        return self.detail

    @property
    def widths(self) -> tuple[int, ...]:
        """Of a `concat`'s fields."""
        assert isinstance(self.detail, tuple)
        return self.detail

    @property
    def label(self) -> str:
        """A core's operator, an input's argument or a parameter's marker."""
        assert isinstance(self.detail, str)
        return self.detail

    @property
    def transfer(self) -> Transfer:
        assert isinstance(self.detail, Transfer)
        return self.detail

    @property
    def is_read(self) -> bool:
        """Of an m_axi access: whether it uses its bundle's reader, and not its writer."""
        return self.kind == "load" or self.kind.startswith("read")

    @property
    def predicate(self) -> Value:
        return self.args[0]

    @property
    def lane_banks(self) -> list[int]:
        """Each bank that each lane may reach."""
        return [bank + lane * self.bank_step for bank in self.banks for lane in range(self.lanes)]

    @property
    def bank_mask(self) -> int:
        """A bit for each bank that any lane may reach."""
        return _mask(self.banks or (0,), self.lanes, self.bank_step)

    def __repr__(self) -> str:
        return f"{self.kind}{self.serial}"


Value = Op | int


@lru_cache(maxsize=4096)
def _mask(banks: tuple[int, ...], lanes: int, step: int) -> int:
    return sum(1 << bank for bank in banks) * sum(1 << lane * step for lane in range(lanes))


def bounds(value: Value) -> tuple[int, int]:
    """The least and the greatest that the value can be."""
    return (value, value) if isinstance(value, int) else (value.lo, value.hi)


@cache
def range_of(bits: int, signed: bool) -> tuple[int, int]:
    """The least and the greatest value of an integer type."""
    return (-(1 << bits - 1), (1 << bits - 1) - 1) if signed else (0, (1 << bits) - 1)


def bits_for(lo: int, hi: int) -> int:
    """The width that holds a range, in two's complement if it reaches below zero."""
    if lo >= 0:
        return max(1, hi.bit_length())
    return 1 + max((~lo).bit_length(), max(hi, 0).bit_length())


def born(value: Value) -> int:
    """When the value can first be known, as `Op.born`. A constant has -1."""
    return -1 if isinstance(value, int) else value.born


def in_other_banks(a: Op, b: Op) -> bool:
    """Whether two accesses of one iteration always miss each other, wherever the banks rotate."""
    pairs = zip(a.rotation, b.rotation, strict=False)
    return any(x[0] == y[0] and x[1] != y[1] for x, y in pairs)


def lanes_of(value: Value) -> int:
    """How many lanes the value differs across; 1 if all share it."""
    return 1 if isinstance(value, int) else value.lanes


def is_lane_number(value: Value) -> bool:
    """In each lane it is a constant."""
    return isinstance(value, Op) and value.born == LANE_BORN


is_pure: Callable[[Op], bool] = attrgetter("is_pure")


def is_wiring(op: Op) -> bool:
    """At most inverters, so it is never scheduled or registered: each reader repeats it."""
    if op.born == LANE_BORN:
        return True
    if op.kind in ("shl", "shr", "xor"):
        return isinstance(op.args[1], int)
    return op.kind in ("wrap", "within", "concat")


def sources(values: Iterable[Value]) -> list[Op]:
    """The operations that values are wired to."""
    found: dict[Op, None] = {}
    for value in values:
        if isinstance(value, int):
            continue
        if is_wiring(value):
            found |= {op: None for op in walk([value], enter=is_wiring) if not is_wiring(op)}
        else:
            found[value] = None
    return list(found)


def walk(
    roots: Iterable[Value], known: Container[object] = (), enter: Callable[[Op], bool] = is_pure
) -> Iterator[Op]:
    """Operations not yet `known`, each after its arguments. Unrolled chains forbid recursion."""
    seen: set[Op] = set()
    stack: list[tuple[Op, Iterator[Value]]] = []
    for root in roots:
        if isinstance(root, int) or root in seen or root in known:
            continue
        seen.add(root)
        op, arguments = root, iter(root.args if enter(root) else ())
        while True:
            for argument in arguments:
                if isinstance(argument, Op) and argument not in seen and argument not in known:
                    seen.add(argument)
                    if enter(argument):
                        stack.append((op, arguments))
                        op, arguments = argument, iter(argument.args)
                        break
                    yield argument
            else:
                yield op
                if not stack:
                    break
                op, arguments = stack.pop()

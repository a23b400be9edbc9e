"""The signed range of each integer, so that an access that cannot stray needs no check.

LLVM would remove many of those checks too, but slowly, and too late to vectorise their loops.
Nothing here relies on a promise of the source: what may overflow may have any value.
"""

from collections.abc import Iterable
from typing import NamedTuple

from attnsim._compiler import Instruction, Operand
from attnsim._simulate.csim.flow import Flow

#: Values are met in order, so only a loop's step or bound needs a look ahead.
_DEEPEST = 24
#: By the test that keeps a counter in its loop: which way it counts, and how short it stays.
_TESTS = {
    **{"slt": (1, 1), "ult": (1, 1), "sle": (1, 0), "ule": (1, 0)},
    **{"sgt": (-1, 1), "sge": (-1, 0)},
}


class Range(NamedTuple):
    """The integers from `lo` to `hi`, both included."""

    lo: int
    hi: int

    def plus(self, other: "Range") -> "Range":
        return Range(self.lo + other.lo, self.hi + other.hi)

    def times(self, other: "Range") -> "Range":
        corners = [x * y for x in self for y in other]
        return Range(min(corners), max(corners))

    def scaled(self, factor: int) -> "Range":
        return self.times(Range(factor, factor))

    def holds(self, other: "Range") -> bool:
        return self.lo <= other.lo and other.hi <= self.hi


def any_of(bits: int) -> Range:
    """Every value of a signed integer."""
    return Range(-(1 << bits - 1), (1 << bits - 1) - 1)


def _covering(ranges: Iterable[Range]) -> Range:
    los, his = zip(*ranges, strict=True)
    return Range(min(los), max(his))


class Ranges:
    """The ranges of one function's integers."""

    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        # A cycle that can be entered in its middle has the function's first block in its "body".
        self._bodies = {h: b for h, b in flow.loop_bodies().items() if flow.order[0] not in b}
        self.definitions = {
            line.instruction.name: (line.instruction, line.label) for line in flow.lines()
        }
        self._known: dict[str, Range] = {}
        #: A counter's header, and its range in the rest of the loop, once it has passed the test.
        self._counters: dict[str, tuple[str, Range]] = {}
        self._depth = 0
        for name, (made, label) in self.definitions.items():
            if name and made.type.kind == "int" and made.opcode not in ("icmp", "fcmp"):
                self.of(Operand(made.type, name), label)

    def of(self, operand: Operand, label: str) -> Range:
        """Of an integer, where the block `label` uses it."""
        name, whole = operand.value, any_of(operand.type.bits)
        if operand.type.bits == 1:
            return whole
        if isinstance(name, int):
            return Range(name, name)
        if not isinstance(name, str) or name not in self.definitions or self._depth > _DEEPEST:
            return whole
        if name not in self._known:
            self._known[name] = whole  # for whatever depends on itself
            self._depth += 1
            found = self._compute(*self.definitions[name])
            self._depth -= 1
            if found and whole.holds(found):
                self._known[name] = found
        if name in self._counters:
            header, inside = self._counters[name]
            if label != header and label in self._bodies[header]:
                return inside
        return self._known[name]

    def _compute(self, made: Instruction, label: str) -> Range | None:
        opcode, operands = made.opcode, made.operands
        if opcode == "phi" and label in self._bodies:
            return self._counter(made, label)
        if opcode == "phi":
            return _covering(map(self.of, operands, made.labels))
        if opcode == "select":
            return _covering(self.of(operand, label) for operand in operands[1:])
        if not operands or any(operand.type.kind != "int" for operand in operands):
            return None
        a, *others = (self.of(operand, label) for operand in operands)
        if opcode in ("sext", "trunc") or (opcode == "zext" and a.lo >= 0):
            return a
        if opcode == "zext":
            return Range(0, (1 << operands[0].type.bits) - 1)
        return _arithmetic(opcode, a, others[0], made.type.bits) if len(others) == 1 else None

    def _counter(self, phi: Instruction, header: str) -> Range | None:
        """It moves one way only, and its header lets it into the loop only short of a bound."""
        body, edges = self._bodies[header], list(zip(phi.operands, phi.labels, strict=True))
        steps = [self._step(phi, value) for value, label in edges if label in body]
        test = self._test(phi, header)
        if test is None or None in steps:
            return None
        start = _covering(self.of(value, label) for value, label in edges if label not in body)
        bound, (way, gap) = self.of(test.operands[1], header), _TESTS[test.words[-1]]
        if test.words[-1][0] == "u" and min(start.lo, bound.lo) < 0:
            return None

        # A counter that falls is the mirror image of one that rises.
        step = _covering(filter(None, steps))
        start, step, bound = (each.scaled(way) for each in (start, step, bound))
        last = max(start.lo, bound.hi - gap)
        if start.lo == start.hi and step.lo == step.hi > 0:
            last -= (last - start.lo) % step.lo
        whole = Range(start.lo, max(start.hi, last + step.hi)).scaled(way)
        if step.lo < 0 or not any_of(phi.type.bits).holds(whole):
            return None
        assert phi.name is not None
        self._counters[phi.name] = header, Range(start.lo, last).scaled(way)
        return whole

    def _test(self, phi: Instruction, header: str) -> Instruction | None:
        jump, body = self._flow.blocks[header][-1].instruction, self._bodies[header]
        if jump.opcode != "br" or [label in body for label in jump.labels] != [True, False]:
            return None
        test = self._maker(jump.operands[0])
        if test is None or test.opcode != "icmp" or test.words[-1] not in _TESTS:
            return None
        tested = self._maker(test.operands[0])
        if tested and tested.opcode == "sext":
            tested = self._maker(tested.operands[0])
        return test if tested is phi else None

    def _step(self, phi: Instruction, following: Operand) -> Range | None:
        made = self._maker(following)
        if made is None or made.opcode not in ("add", "sub") or made.operands[0].value != phi.name:
            return None
        step = self.of(made.operands[1], self.definitions[made.name][1])
        return step if made.opcode == "add" else step.scaled(-1)

    def _maker(self, operand: Operand) -> Instruction | None:
        found = self.definitions.get(operand.value) if isinstance(operand.value, str) else None
        return found[0] if found else None


def _arithmetic(opcode: str, a: Range, b: Range, bits: int) -> Range | None:
    if opcode in ("add", "sub"):
        return a.plus(b if opcode == "add" else b.scaled(-1))
    if opcode == "mul":
        return a.times(b)
    if opcode == "and" and max(a.lo, b.lo) >= 0:
        return Range(0, min(each.hi for each in (a, b) if each.lo >= 0))
    if opcode in ("shl", "lshr", "ashr") and Range(0, bits - 1).holds(b):
        scale = Range(1 << b.lo, 1 << b.hi)
        return a.times(scale) if opcode == "shl" else _arithmetic("sdiv", a, scale, bits)
    if b.lo > 0 and (opcode == "urem" or (opcode == "srem" and a.lo >= 0)):
        return Range(0, b.hi - 1)
    if b.lo > 0 and a.lo >= 0 and opcode in ("sdiv", "udiv"):
        return Range(a.lo // b.hi, a.hi // b.lo)
    return None

"""What a predicate is known to say, so that one can be seen to imply or exclude another.

A predicate is a conjunction of literals. The last arm of a long else-if chain has one for every arm
before it, so no question here visits them one by one.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from attnsim._compiler.ir.ops import Op, Value, walk

#: A set of operations: for each page of serial numbers, a bit for each member.
_Bits = dict[int, int]
_PAGE = 2048
#: How far back to look for a contradiction that it does no harm to miss.
FEW_CHOICES = 16
#: A rope of operations, newest first, so that joining two copies neither.
_Rope = tuple["_Rope", "_Rope"] | Op | None


@dataclass(eq=False, slots=True)
class Facts:
    """All that holds when a predicate does."""

    literals: _Bits
    #: The operations that are 0, and those that equal a constant.
    denied: _Bits
    pins: Mapping[Value, int]
    #: The literals that leave a choice: an `or`, or a negated conjunction.
    choices: _Rope
    #: How many literals it has.
    size: int

    def joined(self, other: Facts) -> Facts:
        choices = self.choices or other.choices
        if self.choices and other.choices:
            small, large = (self, other) if self.size < other.size else (other, self)
            choices = (small.choices, large.choices)
        literals = _union(self.literals, other.literals)
        size = self.size + other.size
        if self.meets(other):
            size = sum(bits.bit_count() for bits in literals.values())
        pins = {**self.pins, **other.pins} if other.pins else self.pins
        return Facts(literals, _union(self.denied, other.denied), pins, choices, size)

    def covers(self, other: Facts) -> bool:
        """Whether it has every literal of the other."""
        if other.size > self.size:
            return False
        mine = self.literals
        for page, bits in reversed(other.literals.items()):
            if mine.get(page, 0) & bits != bits:
                return False
        return True

    def meets(self, other: Facts) -> bool:
        """Whether they have a literal in common."""
        return _meet(self.literals, other.literals)


NO_FACTS = Facts({}, {}, {}, None, 0)


def _only(op: Op) -> _Bits:
    return {op.serial // _PAGE: 1 << op.serial % _PAGE}


def _union(a: _Bits, b: _Bits) -> _Bits:
    few, many = (a, b) if len(a) < len(b) else (b, a)
    return many | {page: bits | many.get(page, 0) for page, bits in few.items()} if few else many


def _meet(a: _Bits, b: _Bits) -> bool:
    few, many = (a, b) if len(a) < len(b) else (b, a)
    return bool(few) and any(bits & many.get(page, 0) for page, bits in few.items())


def is_flag(value: Value) -> bool:
    """Whether it can only be 0 or 1."""
    return 0 <= value <= 1 if isinstance(value, int) else value.lo >= 0 and value.hi <= 1


def is_conjunction(value: Value) -> bool:
    """Whether it is the `and` of two flags."""
    return isinstance(value, Op) and value.kind == "and" and all(map(is_flag, value.args))


def facts(predicate: Value) -> Facts:
    """They are worked out once for each operation."""
    if isinstance(predicate, int):
        return NO_FACTS
    if predicate.facts is None:
        for op in walk([predicate], enter=lambda op: op.facts is None and is_conjunction(op)):
            if op.facts is None:
                is_joined = is_conjunction(op)
                op.facts = facts(op.args[0]).joined(facts(op.args[1])) if is_joined else _of(op)
    assert predicate.facts is not None
    return predicate.facts


def _of(literal: Op) -> Facts:
    found = Facts(_only(literal), NO_FACTS.denied, NO_FACTS.pins, None, 1)
    if literal.kind == "or":
        found.choices = literal
    elif literal.kind == "eq" and isinstance(literal.args[1], int):
        found.pins = {literal.args[0]: literal.args[1]}
    elif literal.kind == "counter":
        found.pins = {literal: 1}
    elif literal.kind == "xor" and literal.args[1] == 1:
        negated = literal.args[0]
        assert isinstance(negated, Op)
        if is_conjunction(negated):
            found.choices = literal
        else:
            found.denied = _only(negated)
        if negated.kind == "counter":
            found.pins = {negated: 0}
    return found


def pinned(predicate: Value) -> dict[Value, int]:
    """The loop counters that equal a constant whenever the predicate holds."""
    pins = facts(predicate).pins.items()
    return {value: at for value, at in pins if isinstance(value, Op) and value.kind == "counter"}


def implies(a: Value, b: Value) -> bool:
    """Whether `b` can be seen to hold whenever `a` does."""
    return a == 0 or a is b or (b != 0 and facts(a).covers(facts(b)))


def excludes(a: Value, b: Value, most_choices: int = -1, depth: int = 4) -> bool:
    """Whether two predicates can be seen never to hold together.

    `most_choices` makes it quick, by trying only the newest literals that leave a choice.
    """
    if isinstance(a, int) or isinstance(b, int):
        return False
    of_a, of_b = facts(a), facts(b)
    if _meet(of_a.denied, of_b.literals) or _meet(of_b.denied, of_a.literals):
        return True
    if of_a.pins and any(of_a.pins.get(value, at) != at for value, at in of_b.pins.items()):
        return True
    for rope, other in ((of_a.choices, b), (of_b.choices, a)):
        for tried, choice in enumerate(_strands(rope) if rope else ()):
            if tried == most_choices:
                break
            if choice.kind == "xor":
                if implies(other, choice.args[0]):
                    return True
            elif depth and all(excludes(x, other, most_choices, depth - 1) for x in choice.args):
                return True
    return False


def _strands(rope: _Rope) -> Iterator[Op]:
    pending, seen = [rope], set()
    while pending:
        if id(rope := pending.pop()) not in seen:
            seen.add(id(rope))
            if isinstance(rope, Op):
                yield rope
            elif rope:
                pending += rope[::-1]


class Alternatives:
    """A growing list of predicates, which tells quickly whether another excludes them all."""

    def __init__(self) -> None:
        self._members: list[Value] = []
        #: The values that every member pins, as a switch's cases do, and to what.
        self._cases: dict[Value, set[int]] = {}
        #: A predicate that excludes the first so many, as an `else` does the arms before it.
        self._witness: tuple[Value, int] = (1, 0)

    def add(self, predicate: Value) -> None:
        pins = facts(predicate).pins
        cases = self._cases if self._members else {value: set() for value in pins}
        self._cases = {value: taken for value, taken in cases.items() if value in pins}
        for value, taken in self._cases.items():
            taken.add(pins[value])
        self._members.append(predicate)

    def are_excluded_by(self, predicate: Value) -> bool:
        pins = facts(predicate).pins
        if any(value in pins and pins[value] not in taken for value, taken in self._cases.items()):
            return True
        witness, known = self._witness if implies(predicate, self._witness[0]) else (1, 0)
        rest = range(len(self._members) - 1, known - 1, -1)

        def will_do(candidate: Value, most_choices: int = -1) -> bool:
            others = (excludes(candidate, self._members[each], most_choices) for each in rest)
            return implies(candidate, witness) and all(others)

        if not will_do(predicate):
            return False
        while rest and isinstance(predicate, Op) and is_conjunction(predicate):
            weaker = max(predicate.args, key=lambda part: facts(part).size)
            if not will_do(weaker, FEW_CHOICES):
                break
            predicate = weaker
        if rest:
            self._witness = (predicate, len(self._members))
        return True

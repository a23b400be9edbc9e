"""Predicates. Each is known as a set of literals, so that one can be seen to imply another."""

from __future__ import annotations

from attnsim._compiler.frontend.places import Location, place_of
from attnsim._compiler.ir.ops import Detail, Kind, Op, Value, bounds, walk
from attnsim._core import KernelError

MAX_OPERATIONS = 1_500_000


def is_flag(value: Value) -> bool:
    """Whether the value is always 0 or 1."""
    lo, hi = bounds(value)
    return lo >= 0 and hi <= 1


def _is_conjunction(op: Op) -> bool:
    return op.kind == "and" and op.literals is None and all(map(is_flag, op.args))


def literals(predicate: Value) -> frozenset[Op]:
    """The conditions that all hold when the predicate does."""
    if isinstance(predicate, int):
        return frozenset()
    if predicate.literals is None:
        for op in walk([predicate], enter=_is_conjunction):
            if _is_conjunction(op):
                op.literals = literals(op.args[0]) | literals(op.args[1])
            elif op.literals is None:
                op.literals = frozenset([op])
    assert predicate.literals is not None
    return predicate.literals


def implies(a: Value, b: Value) -> bool:
    """Whether `b` is known to hold wherever `a` does."""
    return a == 0 or (b != 0 and literals(b) <= literals(a))


def excludes(a: Value, b: Value, depth: int = 4) -> bool:
    """Whether two predicates can be seen never to hold together."""
    if isinstance(a, int) or isinstance(b, int):
        return False
    for one, other, whole in ((literals(a), literals(b), b), (literals(b), literals(a), a)):
        for literal in one:
            if (
                literal.kind == "xor"
                and literal.args[1] == 1
                and literals(literal.args[0]) <= other
            ):
                return True
            if (
                literal.kind == "or"
                and depth
                and all(excludes(x, whole, depth - 1) for x in literal.args)
            ):
                return True
    equalities = {x.args[0]: x.args[1] for x in literals(a) if _pins(x)}
    return any(_pins(x) and equalities.get(x.args[0], x.args[1]) != x.args[1] for x in literals(b))


def pinned(predicate: Value) -> dict[Value, int]:
    """The values that equal a constant whenever the predicate holds."""
    found = {}
    for literal in literals(predicate):
        if literal.kind == "eq" and isinstance(literal.args[1], int):
            found[literal.args[0]] = literal.args[1]
        elif literal.kind == "xor" and literal.args[1] == 1:
            found[literal.args[0]] = 0
        else:
            found[literal] = 1
    return found


def _pins(literal: Op) -> bool:
    return literal.kind == "eq" and isinstance(literal.args[1], int)


class Logic:
    """Holds the one copy of each pure operation."""

    def __init__(self) -> None:
        #: Given to the operations made next.
        self.where: Location | None = None
        self._made: dict[tuple[str, tuple[Value, ...], Detail], Op] = {}

    def make(
        self, kind: Kind, args: tuple[Value, ...], lo: int, hi: int, detail: Detail = None
    ) -> Value:
        if lo == hi:
            return lo
        key = (kind, args, detail)
        op = self._made.get(key)
        if op is None:
            op = self._made[key] = Op(kind, args, lo, hi, detail=detail, where=self.where)
            if len(self._made) > MAX_OPERATIONS:
                file, line = place_of(self.where)
                message = f"the design grows past {MAX_OPERATIONS:,} operations here"
                raise KernelError("limit", message, file=file, line=line, hint="Unroll less.")
        return op

    def lane(self, lanes: int) -> Value:
        """The number of each of so many lanes."""
        return self.make("lane", (), 0, lanes - 1, lanes)

    def not_(self, flag: Value) -> Value:
        if isinstance(flag, int):
            return 1 - flag
        if flag.kind == "xor" and flag.args[1] == 1:
            return flag.args[0]
        return self.make("xor", (flag, 1), 0, 1)

    def both(self, a: Value, b: Value) -> Value:
        if isinstance(a, int):
            return b if a else 0
        if isinstance(b, int):
            return a if b else 0
        if implies(a, b) or implies(b, a):
            return a if implies(a, b) else b
        if excludes(a, b):
            return 0
        return self.make("and", (a, b) if a.serial < b.serial else (b, a), 0, 1)

    def either(self, a: Value, b: Value) -> Value:
        if isinstance(a, int):
            return 1 if a else b
        if isinstance(b, int):
            return 1 if b else a
        if implies(a, b) or implies(b, a):
            return b if implies(a, b) else a
        common = literals(a) & literals(b)
        only_a, only_b = self.all_of(literals(a) - common), self.all_of(literals(b) - common)
        assert isinstance(only_a, Op) and isinstance(only_b, Op)
        if self._are_opposite(only_a, only_b) or self._are_opposite(only_b, only_a):
            return self.all_of(common)
        pair = (only_a, only_b) if only_a.serial < only_b.serial else (only_b, only_a)
        return self.both(self.all_of(common), self.make("or", pair, 0, 1))

    def all_of(self, conditions: frozenset[Op]) -> Value:
        total: Value = 1
        for condition in sorted(conditions, key=lambda op: op.serial):
            total = self.both(total, condition)
        return total

    @staticmethod
    def _are_opposite(a: Op, b: Op) -> bool:
        return a.kind == "xor" and a.args[1] == 1 and literals(a.args[0]) == literals(b)

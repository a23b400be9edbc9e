"""Build predicates, and leave out of one what another already says."""

from __future__ import annotations

from collections.abc import Iterable

from attnsim._compiler.frontend.places import Location, place_of
from attnsim._compiler.ir.facts import FEW_CHOICES, Facts, excludes, facts, implies, is_conjunction
from attnsim._compiler.ir.ops import Detail, Kind, Op, Value, walk
from attnsim._core import KernelError
from attnsim._toolchain import check_cancelled

MAX_OPERATIONS = 1_500_000
#: So many literals are put in order, which makes equal predicates one operation.
_FEW_LITERALS = 32
_OPERATIONS_A_CHECK = 4096


def literals(predicate: Value) -> frozenset[Op]:
    """The conditions that all hold when the predicate does."""
    return frozenset(op for op in walk([predicate], enter=is_conjunction) if not is_conjunction(op))


class Logic:
    """Holds the one copy of each pure operation."""

    def __init__(self) -> None:
        #: Given to the operations made next.
        self.where: Location | None = None
        #: The effects that builders have made with these values.
        self.effects_made = 0
        self._made: dict[tuple[str, tuple[Value, ...], Detail], Op] = {}
        self._parts: dict[tuple[Op, Facts, bool], Value] = {}

    @property
    def operations_made(self) -> int:
        return len(self._made) + self.effects_made

    def make(
        self, kind: Kind, args: tuple[Value, ...], lo: int, hi: int, detail: Detail = None
    ) -> Value:
        if lo == hi:
            return lo
        key = (kind, args, detail)
        op = self._made.get(key)
        if op is None:
            op = self._made[key] = Op(kind, args, lo, hi, detail=detail, where=self.where)
            if len(self._made) % _OPERATIONS_A_CHECK == 0:
                check_cancelled()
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
        if (is_stronger := implies(a, b)) or implies(b, a):
            return a if is_stronger else b
        if excludes(a, b, FEW_CHOICES):
            return 0
        return self.make("and", (a, b) if a.serial < b.serial else (b, a), 0, 1)

    def either(self, a: Value, b: Value) -> Value:
        if isinstance(a, int):
            return 1 if a else b
        if isinstance(b, int):
            return 1 if b else a
        if (is_stronger := implies(a, b)) or implies(b, a):
            return b if is_stronger else a
        only_a, only_b = self.without(a, facts(b)), self.without(b, facts(a))
        common = self._part(a, facts(b), shared=True)
        if isinstance(only_a, int) or isinstance(only_b, int):  # one contradicts itself
            return self.both(common, self.either(only_a, only_b))
        if self._are_opposite(only_a, only_b) or self._are_opposite(only_b, only_a):
            return common
        pair = (only_a, only_b) if only_a.serial < only_b.serial else (only_b, only_a)
        return self.both(common, self.make("or", pair, 0, 1))

    def all_of(self, conditions: Iterable[Op]) -> Value:
        total: Value = 1
        for condition in sorted(conditions, key=lambda op: op.serial):
            total = self.both(total, condition)
        return total

    def without(self, predicate: Value, known: Facts) -> Value:
        """A predicate, less the literals that are known to hold."""
        return predicate if isinstance(predicate, int) else self._part(predicate, known, False)

    def _part(self, predicate: Op, other: Facts, shared: bool) -> Value:
        """The literals that are among the other's, or those that are not."""

        def at_once(op: Op) -> Value | None:
            own = facts(op)
            if not own.meets(other):
                if shared or own.size == 1 or own.size > _FEW_LITERALS:
                    return 1 if shared else op
            elif other.covers(own) and (not shared or own.size > _FEW_LITERALS):
                return op if shared else 1
            if own.size <= _FEW_LITERALS:
                return self.all_of(x for x in literals(op) if other.meets(facts(x)) == shared)
            return self._parts.get((op, other, shared))

        if (found := at_once(predicate)) is not None:
            return found
        for op in walk([predicate], enter=lambda op: at_once(op) is None):
            if (found := at_once(op)) is None:
                halves = (
                    self._parts[half, other, shared] for half in op.args if isinstance(half, Op)
                )
                found = self.both(*halves)
            self._parts[op, other, shared] = found
        return self._parts[predicate, other, shared]

    @staticmethod
    def _are_opposite(a: Op, b: Op) -> bool:
        is_negation = a.kind == "xor" and a.args[1] == 1
        return is_negation and implies(a.args[0], b) and implies(b, a.args[0])

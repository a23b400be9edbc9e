"""Find a loop's induction variables and its trip count, by computing ahead in its body."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from attnsim._compiler.frontend.llvm import Instruction, Operand
from attnsim._compiler.ir.affine import Affine, Trust, affine
from attnsim._compiler.ir.ops import Op, Value, born, bounds, range_of
from attnsim._compiler.lower.arithmetic import PURE, Item, number, pointer
from attnsim._compiler.lower.cfg import Region
from attnsim._compiler.lower.frame import Frame
from attnsim._compiler.lower.intrinsics import call_intrinsic, intrinsic_name
from attnsim._compiler.lower.variables import Pointer, Variable

_OPPOSITE = {"lt": "ge", "ge": "lt", "gt": "le", "le": "gt", "eq": "ne", "ne": "eq"}
_MAX_CHAIN = 64
_MAX_RUN = 64


class _UnknownError(Exception):
    """The value depends on what the loop reads or carries."""


@dataclass
class Induction:
    """A variable that equals `start + step * iteration`, wrapped to `bits`."""

    start: Item
    step: Value
    bits: int
    signed: bool
    never_wraps: bool


class Analysis:
    """What computing ahead finds of one loop's induction variables and trip count."""

    def __init__(self, frame: Frame, loop: Region, starts: Mapping[str, Item], when: Value) -> None:
        self._frame, self._values, self._when = frame, frame.values, when
        code = [i for block in loop.blocks for i in frame.function.blocks[block]]
        self._inside = {i.name: i for i in code if i.name}
        self._code, self._loop, self._latch, self._starts = code, loop, loop.latch, starts
        self._written: set[Variable] | None = None
        self.inductions: dict[str, Induction] = {}
        for name, start in starts.items():
            try:
                self.inductions[name] = self._induction(self._inside[name], start)
            except _UnknownError:
                continue

    def at(self, iteration: Value) -> dict[str, Item]:
        """The induction variables in an iteration."""
        values, found = self._values, dict[str, Item]()
        for name, variable in self.inductions.items():
            distance = values.mul(variable.step, iteration)
            if isinstance(variable.start, Pointer):
                found[name] = variable.start.moved(values, distance)
            else:
                start = values.wrap(number(variable.start), variable.bits, variable.signed)
                total = values.add(start, distance)
                found[name] = values.wrap(
                    total, variable.bits, variable.signed, variable.never_wraps
                )
        return found

    def _ahead(self, operand: Operand, known: dict[str, Item], depth: int = 0) -> Item:
        name = operand.value
        if not isinstance(name, str) or name not in self._inside:
            return self._frame.item(operand)
        if name not in known:
            if depth > _MAX_CHAIN:
                raise _UnknownError
            known[name] = self._compute(
                self._inside[name], lambda o: self._ahead(o, known, depth + 1)
            )
        return known[name]

    def _compute(self, made: Instruction, item_of: Callable[[Operand], Item]) -> Item:
        maths = self._frame.maths
        if made.opcode in PURE:
            return maths.compute(made, [item_of(operand) for operand in made.operands])
        if made.opcode == "call" and (name := intrinsic_name(made.words[0])):
            arguments = [number(item_of(operand)) for operand in made.operands]
            return call_intrinsic(maths, name, [o.type for o in made.operands], arguments)
        if made.opcode == "load" and made.name in self._passed_on:
            return item_of(self._passed_on[made.name])
        if made.opcode == "load" and made.type.kind == "int":
            source = pointer(self._ahead(made.operands[0], {}))
            memories = [m for target in source.targets for m in target.memories.values()]
            is_plain = all(memory.kind != "stream" for memory in memories)
            if is_plain and self._stored_to().isdisjoint(source.targets):
                return maths.unpack(
                    source.load(self._frame.builder, made.type.accessed_bytes, self._when),
                    made.type,
                )
        raise _UnknownError

    @cached_property
    def _passed_on(self) -> dict[str | None, Operand]:
        return _passed_through_memory(self._frame, self._loop)

    def _stored_to(self) -> set[Variable]:
        if self._written is None:
            pointers = [i.operands[1] for i in self._code if i.opcode == "store"]
            calls = [i for i in self._code if i.opcode == "call"]
            pointers += [o for i in calls for o in i.operands if o.type.kind == "ptr"]
            self._written = {target for p in pointers for target in self._frame.origins(p)}
        return self._written

    def _induction(self, phi: Instruction, start: Item) -> Induction:
        assert phi.name is not None and self._latch is not None
        following = phi.operands[phi.labels.index(self._latch)]
        if isinstance(start, tuple) or phi.type.kind == "float" or phi.type.bits == 1:
            raise _UnknownError
        bits = phi.type.bits
        current = Op("counter", (), *range_of(bits, True))
        if isinstance(start, Pointer):
            after = pointer(
                self._ahead(following, {phi.name: Pointer(start.targets, start.which, current)})
            )
            if after.which != start.which:
                raise _UnknownError
            start = replace(start, counts_bytes=self._frame.counts_bytes(following))
            return Induction(start, self._step(after.offset, current, 0), bits, True, True)
        value = number(self._ahead(following, {phi.name: current}))
        if isinstance(value, int) or value.kind != "wrap":
            raise _UnknownError
        width, signed, promised = value.wrap
        step = self._step(value.args[0], current, width)
        if isinstance(step, int):
            step = self._values.wrap(step, width, True)
        update = self._inside.get(following.value) if isinstance(following.value, str) else None
        is_promised = promised and update is not None and "nsw" in update.words
        if width == bits and not is_promised:
            signed = bounds(start)[0] < 0
        elif width < bits and self._values.wrap(start, width, signed) != start:
            raise _UnknownError
        return Induction(start, step, width, signed, is_promised)

    def _step(self, value: Value, current: Op, bits: int) -> Value:
        """What is added to `current`, through wraps that keep at least `bits` bits."""

        def form(value: Value) -> Affine:
            total = Affine((), affine(value, Trust.NONE).constant)
            for atom, coefficient in affine(value, Trust.NONE).terms:
                opens = atom.kind == "wrap" and atom.born == current.born and atom.wrap.bits >= bits
                total = total.plus(
                    form(atom.args[0]) if opens else Affine(((atom, 1),)), coefficient
                )
            return total

        rest = form(value).plus(Affine(((current, 1),)), -1)
        if any(_depends_on(atom, current) for atom, _ in rest.terms):
            raise _UnknownError
        return self._values.linear(rest)

    def repeats(self, condition: Operand, stays_if: bool) -> tuple[Value | None, bool]:
        """How often a test lets the loop go on, or a bound on that; and whether it is exact."""
        made = self._inside.get(condition.value) if isinstance(condition.value, str) else None
        if made is None:
            return None, False
        constants = [operand.value for operand in made.operands]
        if made.opcode == "xor" and constants[1] == 1:
            return self.repeats(made.operands[0], not stays_if)
        if made.opcode == "icmp":
            try:
                return self._solve(made, stays_if), True
            except _UnknownError:
                count = self._count_by_running(condition, stays_if)
                return count, count is not None
        parts = []
        if made.opcode == ("and" if stays_if else "or"):
            parts = made.operands
        elif made.opcode == "select" and constants[2 if stays_if else 1] == int(not stays_if):
            parts = [made.operands[0], made.operands[1 if stays_if else 2]]
        found = (self.repeats(part, stays_if)[0] for part in parts)
        return next((count for count in found if count is not None), None), False

    def _count_by_running(self, condition: Operand, stays_if: bool) -> int | None:
        """For a short loop over constants that is not linear, such as a halving stride."""
        assert self._latch is not None
        state: dict[str, Item] = {k: v for k, v in self._starts.items() if isinstance(v, int)}
        for count in range(_MAX_RUN + 1):
            known = dict(state)
            try:
                outcome = self._ahead(condition, known)
            except _UnknownError:
                return None
            if not isinstance(outcome, int) or bool(outcome) != stays_if:
                return count if isinstance(outcome, int) else None
            for name in list(state):
                phi = self._inside[name]
                try:
                    state[name] = self._ahead(phi.operands[phi.labels.index(self._latch)], known)
                except _UnknownError:
                    del state[name]
        return None

    def _gap(self, compare: Instruction, variables: dict[str, Item]) -> Value:
        items = [self._ahead(operand, variables) for operand in compare.operands]
        left, right = self._frame.maths.comparands(compare, items)
        return self._values.sub(right, left)

    def _solve(self, compare: Instruction, stays_if: bool) -> Value:
        values = self._values
        relation = compare.words[-1][-2:]
        relation = relation if stays_if else _OPPOSITE[relation]
        gap = self._gap(compare, self.at(0))
        probe = Op("counter", (), 0, (1 << 64) - 1)
        form = affine(self._gap(compare, self.at(probe)), Trust.ALL)
        closing = -form.coefficient(probe)
        others = [atom for atom, _ in form.terms if atom is not probe]
        if closing == 0 or relation == "eq" or any(_depends_on(atom, probe) for atom in others):
            raise _UnknownError
        direction = 1 if relation in ("lt", "le") or (relation == "ne" and closing > 0) else -1
        pace = closing * direction
        if pace < 0:
            raise _UnknownError
        distance = values.add(values.mul(gap, direction), int(relation in ("le", "ge")))
        if relation == "ne" and isinstance(distance, Op):
            # Equality is tested on bit patterns, in which a negative end lies far above the start.
            distance = values.wrap(distance, compare.type.bits, True)
        count = values.add(distance, pace - 1)
        if pace > 1:
            count = values.div(values.at_least(count, 0), pace)
        moving = list(self.inductions.values())
        if isinstance(count, int):
            # Had anything wrapped on the way, the gap would be off by a power of two.
            count = max(count, 0)
            final = self._gap(compare, self.at(count))
            if final != values.sub(gap, closing * count) or (relation == "ne" and final != 0):
                raise _UnknownError
            return count
        could_miss = relation == "ne" and not all(variable.never_wraps for variable in moving)
        could_wrap = pace > 1 and any(variable.bits < 32 for variable in moving)
        if could_miss or could_wrap:
            raise _UnknownError
        return count


def _passed_through_memory(frame: Frame, loop: Region) -> dict[str | None, Operand]:
    """By load, what its block has just stored. LLVM leaves a wide ap_int's temporaries so."""
    found: dict[str | None, Operand] = {}
    for block in loop.blocks:
        stored: dict[object, Operand] = {}
        for made in frame.function.blocks[block]:
            if made.opcode == "store" and _is_temporary(frame, made.operands[1].value):
                stored[made.operands[1].value] = made.operands[0]
            elif made.opcode == "load" and (value := stored.get(made.operands[0].value)):
                found |= {made.name: value} if value.type == made.type else {}
    return found


def _is_temporary(frame: Frame, address: object) -> bool:
    """Whether it is a local that is stored to once, and that nothing else points into."""
    made = frame.definitions.get(address) if isinstance(address, str) else None
    if made is None or made.opcode != "alloca" or made.name is None:
        return False
    others = (
        user
        for user in frame.users[made.name]
        if user.opcode != "load"
        and not (user.opcode == "call" and "llvm.lifetime" in user.words[0])
    )
    return len(list(islice(others, 2))) == 1


def _depends_on(value: Value, atom: Op) -> bool:
    """Loads made while looking ahead are newer than the atom, but do not depend on it."""
    if isinstance(value, int) or born(value) < atom.serial:
        return False
    return value is atom or (value.target is None and any(_depends_on(a, atom) for a in value.args))
